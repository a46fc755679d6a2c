package rcfile

import (
	"fmt"
	"math"

	"ladle/internal/batch"
	"ladle/internal/format/textrow"
	"ladle/internal/writable"
)

// A binaryDecoder is LazyBinaryColumnarSerDe's reader.
type binaryDecoder struct{ clock }

func (d *binaryDecoder) decodeField(v *batch.Vector, data []byte) error {
	switch {
	case len(data) == 0:
		v.AppendNull()
		return nil
	case len(data) == 1 && data[0] == emptyString && v.Type.Kind.IsText():
		v.EndBytes()
		return nil
	}
	return d.decodeAll(v, data)
}

// decodeAll adds the value that fills data.
func (d *binaryDecoder) decodeAll(v *batch.Vector, data []byte) error {
	c := writable.Cursor{Rest: data}
	err := d.decodeValue(v, &c)
	// A struct may have members that the table no longer declares.
	if err == nil && (c.Failed || len(c.Rest) > 0 && v.Type.Kind != batch.Struct) {
		return fmt.Errorf("the bytes %.20x are no %s: the file is damaged, or was written for another type", data, v.Type)
	}
	return err
}

func (d *binaryDecoder) decodeValue(v *batch.Vector, c *writable.Cursor) error {
	switch kind := v.Type.Kind; kind {
	case batch.Boolean:
		v.Ints = append(v.Ints, min(1, c.Int(1)&0xff))
	case batch.TinyInt, batch.SmallInt:
		v.Ints = append(v.Ints, c.Int(kind.Bits()/8))
	case batch.Int, batch.BigInt:
		n := c.VInt()
		c.Failed = c.Failed || kind == batch.Int && n != int64(int32(n))
		v.Ints = append(v.Ints, n)
	case batch.Float:
		v.Floats = append(v.Floats, float64(math.Float32frombits(uint32(c.Int(4)))))
	case batch.Double:
		v.Floats = append(v.Floats, math.Float64frombits(uint64(c.Int(8))))
	case batch.Decimal:
		return decodeDecimal(v, c)
	case batch.Date:
		day := c.VInt()
		c.Failed = c.Failed || day != int64(int32(day))
		v.Ints = append(v.Ints, d.restoreDay(int64(int32(day))))
	case batch.Timestamp:
		v.Times = append(v.Times, d.Restore(decodeTime(c)))
	case batch.Instant:
		v.Times = append(v.Times, decodeTime(c))
	case batch.Binary:
		v.AppendBytes(c.Bytes(int64(len(c.Rest))))
	case batch.Array, batch.Map:
		return d.decodeList(v, c)
	case batch.Struct:
		return d.decodeStruct(v, c)
	case batch.Union:
		return d.decodeUnion(v, c)
	default:
		return textrow.AppendAsHive(v, c.Bytes(int64(len(c.Rest))))
	}
	return nil
}

func (d *binaryDecoder) decodeMember(v *batch.Vector, c *writable.Cursor, present bool) error {
	switch kind := v.Type.Kind; {
	case !present:
		v.AppendNull()
		return nil
	case kind.IsText() || kind == batch.Binary:
		return d.decodeAll(v, c.Text())
	case kind.IsNested():
		return d.decodeAll(v, c.Bytes(c.Int(4)))
	}
	return d.decodeValue(v, c)
}

func (d *binaryDecoder) decodeList(v *batch.Vector, c *writable.Cursor) error {
	count, width := c.VInt(), int64(len(v.Children))
	if count < 0 || count > math.MaxInt32 {
		c.Failed = true
		return nil
	}
	present := c.Bytes((count*width + 7) / 8)
	for bit := int64(0); bit < count*width && !c.Failed; bit++ {
		if err := d.decodeMember(v.Children[bit%width], c, present[bit/8]>>(bit%8)&1 != 0); err != nil {
			return err
		}
	}
	v.EndList()
	return nil
}

// decodeStruct gives NULL for members that were added after the file was written.
func (d *binaryDecoder) decodeStruct(v *batch.Vector, c *writable.Cursor) error {
	var present int64
	for i, child := range v.Children {
		if i%8 == 0 {
			if present = 0; len(c.Rest) > 0 {
				present = c.Int(1)
			}
		}
		if err := d.decodeMember(child, c, present>>(i%8)&1 != 0); err != nil {
			return err
		}
	}
	return nil
}

func (d *binaryDecoder) decodeUnion(v *batch.Vector, c *writable.Cursor) error {
	tag := c.Int(1)
	c.Failed = c.Failed || tag < 0 || tag >= int64(len(v.Children))
	v.Ints = append(v.Ints, tag)
	for i, child := range v.Children {
		if err := d.decodeMember(child, c, int64(i) == tag && len(c.Rest) > 0); err != nil {
			return err
		}
	}
	return nil
}

func decodeDecimal(v *batch.Vector, c *writable.Cursor) error {
	scale := c.VInt()
	x, ok := batch.FromBigEndian(c.Text())
	if !ok || !x.Fits(batch.MaxPrecision) || scale < 0 || scale > batch.MaxPrecision {
		c.Failed = true
		return nil
	}
	if shifted, ok := x.Shift(v.Type.Scale - int(scale)); ok && shifted.Fits(v.Type.Precision) {
		v.Decimals = append(v.Decimals, shifted)
		return nil
	}
	return textrow.AppendAsHive(v, batch.SpellDecimal(nil, x, int(scale))) // the column was narrowed since
}

func decodeTime(c *writable.Cursor) batch.Time {
	first := c.Int(4)
	t := batch.Time{Seconds: first & lowSeconds}
	if first >= 0 {
		return t
	}
	reversed := c.VInt()
	if reversed < 0 {
		high := c.VInt()
		c.Failed = c.Failed || high != int64(int16(high))
		reversed, t.Seconds = ^reversed, t.Seconds|int64(int16(high))<<31
	}
	c.Failed = c.Failed || reversed >= 1e9
	t.Nanos = int32(reverseNanos(reversed))
	return t
}
