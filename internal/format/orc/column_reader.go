package orc

import (
	"errors"
	"fmt"

	"ladle/internal/batch"
	"ladle/internal/format/orc/rle"
)

// A readFunc appends n values that are not NULL, where n is at most batch.MaxRows.
type readFunc func(v *batch.Vector, n int) error

type columnReader struct {
	present *intReader
	values  readFunc
	// weigh adds the bytes of the next values, beyond their slots, to sizes. Where
	// there are NULLs the values come later than it says, which errs on the safe side.
	weigh func(sizes []int)
}

func (c *columnReader) read(v *batch.Vector, n int) error {
	for ; n > 0; n -= batch.MaxRows {
		if err := eachRun(c.present, min(n, batch.MaxRows), func(n int) error { return c.values(v, n) }, v.AppendNull); err != nil {
			return err
		}
	}
	return nil
}

// newColumn opens column id, of type t, and those within it.
func (r *stripeReader) newColumn(t batch.Type, id int) (c *columnReader, err error) {
	stored := &r.stored[id]
	hasDictionary := stored.encoding == dictionaryV1 || stored.encoding == dictionaryV2
	if stored.encoding > dictionaryV2 || hasDictionary && !t.Kind.IsText() {
		return nil, fmt.Errorf("a %s cannot have encoding %d", t.Kind, stored.encoding)
	}
	children := make([]*columnReader, len(t.Fields))
	for i, next := 0, id+1; i < len(children); i++ {
		if children[i], err = r.newColumn(t.Fields[i].Type, next); err != nil {
			return nil, err
		}
		next += countColumns(t.Fields[i].Type)
	}
	c = &columnReader{present: newPresence(stored), weigh: func(sizes []int) {
		for _, child := range children {
			child.weigh(sizes)
		}
	}}
	switch t.Kind {
	case batch.Boolean:
		c.values = readInts(&intReader{stream: stored.stream(dataStream), decode: rle.DecodeBits})
	case batch.TinyInt:
		c.values = readInts(&intReader{stream: stored.stream(dataStream), decode: rle.DecodeBytes})
	case batch.SmallInt, batch.Int, batch.BigInt:
		c.values = readInts(stored.ints(dataStream, true))
	case batch.Date:
		c.values = readDates(stored.ints(dataStream, true), r.file.hybrid)
	case batch.Float, batch.Double:
		c.values = readFloats(stored.stream(dataStream), t.Kind.Bits()/8)
	case batch.Decimal:
		c.values = readDecimals(stored.stream(dataStream), stored.ints(secondaryStream, true), t)
	case batch.Timestamp, batch.Instant:
		c.values, err = r.readTimes(stored, t.Kind)
	case batch.String, batch.Varchar, batch.Char, batch.Binary:
		if hasDictionary {
			return c, r.readDictionary(c, stored, t.Kind)
		}
		r.readDirect(c, stored, t.Kind)
	case batch.Array, batch.Map:
		r.readLists(c, stored.ints(lengthStream, false), children, countColumns(t)-1)
	case batch.Struct:
		c.values = func(v *batch.Vector, n int) error { return readChildren(v, children, n) }
	case batch.Union:
		c.values = readUnions(&intReader{stream: stored.stream(dataStream), decode: rle.DecodeBytes}, children)
	}
	return c, err
}

func readChildren(v *batch.Vector, children []*columnReader, n int) error {
	for i, child := range children {
		if err := child.read(v.Children[i], n); err != nil {
			return err
		}
	}
	return nil
}

// weighLengths adds the next lengths to sizes, in units of the given size.
func weighLengths(lengths *intReader, unit int) func(sizes []int) {
	return func(sizes []int) {
		for i, length := range lengths.peek(len(sizes)) {
			sizes[i] += int(min(uint64(length), maxBatchBytes)) * unit
		}
	}
}

// appendOffsets ends n rows of v at the next lengths, and returns their sum.
func (r *stripeReader) appendOffsets(v *batch.Vector, lengths *intReader, n, unit int) (int, error) {
	values, err := lengths.next(n)
	if err != nil {
		return 0, err
	}
	start := v.Offsets[len(v.Offsets)-1]
	end := start
	for _, length := range values {
		end += int(min(uint64(length), maxBatchBytes+1))
		v.Offsets = append(v.Offsets, end)
	}
	return end - start, r.spend(int64(end-start), unit)
}

func (r *stripeReader) readLists(c *columnReader, lengths *intReader, children []*columnReader, columnsWithin int) {
	unit := 16 * columnsWithin
	c.weigh = weighLengths(lengths, unit)
	c.values = func(v *batch.Vector, n int) error {
		items, err := r.appendOffsets(v, lengths, n, unit)
		if err != nil {
			return err
		}
		return readChildren(v, children, items)
	}
}

func readUnions(tags *intReader, children []*columnReader) readFunc {
	return func(v *batch.Vector, n int) error {
		values, err := tags.next(n)
		for _, tag := range values {
			if tag < 0 || int(tag) >= len(children) {
				return errors.New("a union names an alternative that it lacks")
			}
			v.Ints = append(v.Ints, tag)
			for i, child := range v.Children {
				if i != int(tag) {
					child.AppendNull()
				} else if err := children[i].read(child, 1); err != nil {
					return err
				}
			}
		}
		return err
	}
}
