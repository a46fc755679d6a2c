package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/bits"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	pq "github.com/parquet-go/parquet-go/format"

	"ladle/internal/format/block"
)

const slabSize = 128 << 10

// pages is a run of finished pages with their headers, as pieces of a pager's slabs.
type pages struct {
	pieces           [][]byte
	stored, expanded int64
}

func (p pages) emptied() pages { return pages{pieces: p.pieces[:0]} }

// A pager assembles and compresses one page at a time for all the columns of a
// writer, and holds the results until the row group ends.
type pager struct {
	codec    pq.CompressionCodec
	pageSize int

	values           values
	page, run, small []byte
	thorough         bool
	header           pq.PageHeader
	encoded          bytes.Buffer
	encoder          *thrift.Encoder

	// The slabs serve every row group, so what columns need may shift at no cost.
	slabs [][]byte
	used  int
}

func newPager(codec pq.CompressionCodec, pageSize int) *pager {
	p := &pager{codec: codec, pageSize: pageSize}
	p.encoder = thrift.NewEncoder(compact.NewWriter(&p.encoded))
	return p
}

// begin starts a page. A thorough one is worth the slower kind of Snappy.
func (p *pager) begin(thorough bool) { p.page, p.thorough = p.page[:0], thorough }

func (p *pager) addLevels(levels []byte, highest uint8) {
	if highest == 0 {
		return
	}
	p.run, _ = (&rle.Encoding{BitWidth: bits.Len8(highest)}).EncodeLevels(p.run, levels) // only a wrong width fails
	p.page = append(binary.LittleEndian.AppendUint32(p.page, uint32(len(p.run))), p.run...)
}

func (p *pager) addIDs(ids []int32, width int) {
	p.run, _ = (&rle.Encoding{BitWidth: width}).EncodeInt32(p.run, ids) // only a wrong width fails
	p.page = append(append(p.page, byte(width)), p.run...)
}

func (p *pager) endDataPage(to *pages, header pq.DataPageHeader) error {
	p.header = pq.PageHeader{Type: pq.DataPage, DataPageHeader: thrift.New(header)}
	return p.end(to)
}

func (p *pager) endDictionaryPage(to *pages, entries int) error {
	header := pq.DictionaryPageHeader{NumValues: int32(entries), Encoding: plainDictionary}
	p.header = pq.PageHeader{Type: pq.DictionaryPage, DictionaryPageHeader: thrift.New(header)}
	return p.end(to)
}

func (p *pager) end(to *pages) (err error) {
	if len(p.page) > maxPageSize {
		return fmt.Errorf("a value of about %d MiB is too large for a Parquet page, which holds 1 GiB", len(p.page)>>20)
	}
	if p.codec == pq.Snappy && !p.thorough {
		p.small = block.QuickSnappy(p.small, p.page)
	} else if p.small, err = block.Compress(codecs[p.codec], p.small, p.page); err != nil {
		return err
	}
	p.header.UncompressedPageSize, p.header.CompressedPageSize = int32(len(p.page)), int32(len(p.small))
	p.header.CRC = int32(crc32.ChecksumIEEE(p.small))
	p.encoded.Reset()
	if err := p.encoder.Encode(&p.header); err != nil {
		return err
	}
	p.keep(to, p.encoded.Bytes())
	p.keep(to, p.small)
	to.stored += int64(p.encoded.Len() + len(p.small))
	to.expanded += int64(p.encoded.Len() + len(p.page))
	return nil
}

func (p *pager) keep(to *pages, data []byte) {
	for len(data) > 0 {
		if p.used == len(p.slabs)*slabSize {
			p.slabs = append(p.slabs, make([]byte, slabSize))
		}
		room := p.slabs[p.used/slabSize][p.used%slabSize:]
		n := copy(room, data)
		to.pieces = append(to.pieces, room[:n])
		data, p.used = data[n:], p.used+n
	}
}
