package increment

import (
	"fmt"
	"os"
)

// A spool deals entries into passes, on local disk, so that each side is read only once.
type spool struct {
	file    *os.File
	size    int64
	pending [][]byte  // by pass
	blocks  [][]int64 // by pass, the offsets of those that are in the file
	err     error
}

const blockBytes = 1024 * entryBytes

// deal reads all of a witness, and gives one for each pass. They last until done is called.
func deal(all witness, passes int) (shares []witness, done func(), err error) {
	if passes == 1 {
		return []witness{all}, func() {}, nil
	}
	s := &spool{pending: make([][]byte, passes), blocks: make([][]int64, passes)}
	if s.file, err = os.CreateTemp("", "ladle-window-"); err != nil {
		return nil, nil, err
	}
	_ = os.Remove(s.file.Name()) // so that it goes with the process
	if err = all(s.add); err == nil && s.err != nil {
		err = fmt.Errorf("%w; set TMPDIR to a disk with more room", s.err)
	}
	if err != nil {
		s.file.Close()
		return nil, nil, err
	}
	for pass := range passes {
		shares = append(shares, func(visit func(entry)) error { return s.read(pass, visit) })
	}
	return shares, func() { s.file.Close() }, nil
}

func (s *spool) add(e entry) {
	pass := e.group % uint64(len(s.pending))
	if s.pending[pass] = e.appendTo(s.pending[pass]); len(s.pending[pass]) < blockBytes {
		return
	}
	if s.err == nil {
		_, s.err = s.file.Write(s.pending[pass])
	}
	s.pending[pass], s.blocks[pass], s.size = s.pending[pass][:0], append(s.blocks[pass], s.size), s.size+blockBytes
}

func (s *spool) read(pass int, visit func(entry)) error {
	block := make([]byte, blockBytes)
	for _, offset := range s.blocks[pass] {
		if _, err := s.file.ReadAt(block, offset); err != nil {
			return err
		}
		eachListed(block, visit)
	}
	eachListed(s.pending[pass], visit)
	return nil
}
