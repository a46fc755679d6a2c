package orc

import (
	"bytes"
	"errors"

	"ladle/internal/batch"
)

func (r *stripeReader) readDirect(c *columnReader, stored *storedColumn, kind batch.Kind) {
	lengths := stored.ints(lengthStream, false)
	c.weigh, c.values = weighLengths(lengths, 1), r.readTexts(stored, dataStream, lengths, kind)
}

// readTexts reads values that lie end to end in a stream.
func (r *stripeReader) readTexts(stored *storedColumn, stream int, lengths *intReader, kind batch.Kind) readFunc {
	data := stored.stream(stream)
	return func(v *batch.Vector, n int) error {
		size, err := r.appendOffsets(v, lengths, n, 1)
		if err == nil {
			v.Data, err = data.AppendTo(v.Data, size)
		}
		if err == nil && kind == batch.Char {
			trimLast(v, n)
		}
		return err
	}
}

// trimLast takes the padding off the last n values of v.
func trimLast(v *batch.Vector, n int) {
	offsets := v.Offsets[len(v.Offsets)-1-n:]
	data, start := v.Data[:offsets[0]], offsets[0]
	for i, end := range offsets[1:] {
		data = append(data, bytes.TrimRight(v.Data[start:end], " ")...)
		start, offsets[i+1] = end, len(data)
	}
	v.Data = data
}

func (r *stripeReader) readDictionary(c *columnReader, stored *storedColumn, kind batch.Kind) error {
	const offsetSize = 8
	if err := r.spend(int64(stored.dictionarySize), offsetSize); err != nil {
		return err
	}
	words := batch.NewVector(batch.Type{Kind: batch.String})
	entries := columnReader{values: r.readTexts(stored, dictionaryStream, stored.ints(lengthStream, false), kind)}
	if err := entries.read(words, int(stored.dictionarySize)); err != nil {
		return err
	}
	ids := stored.ints(dataStream, false)
	c.weigh = func(sizes []int) {
		for i, id := range ids.peek(len(sizes)) {
			if uint64(id) < stored.dictionarySize {
				sizes[i] += words.Offsets[id+1] - words.Offsets[id]
			}
		}
	}
	c.values = func(v *batch.Vector, n int) error {
		values, err := ids.next(n)
		for _, id := range values {
			if uint64(id) >= stored.dictionarySize {
				return errors.New("a value is not in its dictionary")
			}
			word := words.Bytes(int(id))
			if r.room -= len(word); r.room < 0 {
				return errTooLarge
			}
			v.AppendBytes(word)
		}
		return err
	}
	return nil
}
