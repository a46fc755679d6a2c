package orc

import (
	"slices"

	"ladle/internal/batch"
)

// A valueWriter encodes the values of one kind of column that are not NULL.
type valueWriter interface {
	// write takes at most batch.MaxRows rows, and adds them to stats. It reports
	// false if the column cannot hold one of them.
	write(rows span, stats *statistics) bool
	startGroup()
	// finish ends a stripe, and appends its streams in the order of the row index.
	finish(streams []*stream) []*stream
	// appendEncoding describes the stripe that was last finished.
	appendEncoding(m message) message
}

// A span is some rows of a vector.
type span struct {
	*batch.Vector
	from, to int
	nulls    []bool // of these rows; like Vector.Nulls, it may end early
}

// dense returns the values of rows that are not NULL, in scratch if it must copy them.
func dense[T any](rows span, values []T, scratch *[]T) []T {
	values = values[rows.from:rows.to]
	if len(rows.nulls) == 0 {
		return values
	}
	out, n := sized(scratch, len(values)), 0
	for i, null := range rows.nulls {
		out[n] = values[i]
		if !null {
			n++
		}
	}
	return append(out[:n], values[len(rows.nulls):]...)
}

// sized returns scratch with length n, and whatever it held.
func sized[T any](scratch *[]T, n int) []T {
	*scratch = slices.Grow((*scratch)[:0], n)[:n]
	return *scratch
}

// A columnWriter handles what all columns have: NULLs, statistics and the row index.
type columnWriter struct {
	ws      *workspace
	values  valueWriter
	present bitStream
	bloom   *bloomWriter // nil for most
	streams []*stream    // of the finished stripe

	group, stripe statistics
	groupStats    []byte // each finished group's, encoded
	groupEnds     []int  // in groupStats
}

// newColumn adds the writers of t and of the types within it.
func (w *writer) newColumn(t batch.Type, threshold float64) *columnWriter {
	ws := w.workspace
	c := &columnWriter{ws: ws, group: statistics{of: &t}, stripe: statistics{of: &t}}
	c.present.stream = ws.newStream(presentStream)
	isTable := len(w.columns) == w.tableID()
	w.columns = append(w.columns, c)
	var children []*columnWriter
	for _, f := range t.Fields {
		if isTable {
			threshold = w.thresholdFor(f.Name)
		}
		child := w.newColumn(f.Type, threshold)
		if children = append(children, child); isTable && w.wantsBloom(f) {
			child.bloom = &bloomWriter{ws: ws, falsePositives: w.bloomError}
		}
	}
	switch t.Kind {
	case batch.Boolean:
		c.values = &booleanWriter{data: bitStream{byteStream: byteStream{stream: ws.newStream(dataStream)}}}
	case batch.TinyInt:
		c.values = &tinyIntWriter{data: byteStream{stream: ws.newStream(dataStream)}}
	case batch.SmallInt, batch.Int, batch.BigInt, batch.Date:
		c.values = &intWriter{data: intStream{stream: ws.newStream(dataStream), signed: true}}
	case batch.Float, batch.Double:
		c.values = &floatWriter{data: ws.newStream(dataStream)}
	case batch.Decimal:
		c.values = &decimalWriter{data: ws.newStream(dataStream), scales: intStream{stream: ws.newStream(secondaryStream), signed: true}}
	case batch.Timestamp, batch.Instant:
		c.values = &timeWriter{seconds: intStream{stream: ws.newStream(dataStream), signed: true}, nanos: intStream{stream: ws.newStream(secondaryStream)}}
	case batch.Binary:
		c.values = newTextWriter(ws, 0)
	case batch.String, batch.Varchar, batch.Char:
		c.values = newTextWriter(ws, threshold)
	case batch.Array, batch.Map:
		c.values = &listWriter{lengths: intStream{stream: ws.newStream(lengthStream)}, children: children}
	case batch.Struct:
		c.values = &structWriter{children: children}
	case batch.Union:
		c.values = &unionWriter{tags: byteStream{stream: ws.newStream(dataStream)}, children: children}
	}
	return c
}

// write reports false if the column cannot hold one of the rows.
func (c *columnWriter) write(v *batch.Vector, from, to int) bool {
	for ; from < to; from += batch.MaxRows {
		rows := span{Vector: v, from: from, to: min(to, from+batch.MaxRows)}
		rows.nulls = v.Nulls[min(from, len(v.Nulls)):min(rows.to, len(v.Nulls))]
		count := c.writePresence(rows)
		if count > 0 && !c.values.write(rows, &c.group) {
			return false
		}
		if c.group.count += count; c.bloom != nil {
			c.bloom.write(rows, c.group.of)
		}
	}
	return true
}

// writePresence returns how many of rows are not NULL.
func (c *columnWriter) writePresence(rows span) int {
	count := rows.to - rows.from - len(rows.nulls)
	if len(rows.nulls) == 0 {
		c.present.writeOnes(count)
		return count
	}
	bits, present := sized(&c.ws.ints, len(rows.nulls)), 0
	for i, null := range rows.nulls {
		bit := 1
		if null {
			bit = 0
		}
		bits[i], present = int64(bit), present+bit
	}
	c.present.write(bits)
	c.present.writeOnes(count)
	c.group.hasNull = c.group.hasNull || present < len(bits)
	return count + present
}

func (c *columnWriter) startGroup() {
	c.present.startGroup()
	c.values.startGroup()
}

func (c *columnWriter) endGroup(indexed bool) {
	if indexed {
		c.ws.bytes = c.group.append(c.ws.bytes[:0], ofGroup)
		keep(c.ws, &c.groupStats, c.ws.bytes...)
		keep(c.ws, &c.groupEnds, len(c.groupStats))
	}
	if c.bloom != nil {
		c.bloom.endGroup()
	}
	c.stripe.merge(&c.group)
	c.group.reset()
}

// finish completes the streams of a stripe. One without NULLs needs no record of them.
func (c *columnWriter) finish() {
	c.streams = c.streams[:0]
	if present := c.present.finish(); c.stripe.hasNull {
		c.streams = append(c.streams, present)
	}
	c.streams = c.values.finish(c.streams)
}

func (c *columnWriter) appendIndex(m message) message {
	const indexEntries, entryPositions, entryStatistics = 1, 1, 2
	start := 0
	for group, end := range c.groupEnds {
		positions := make([]uint64, 0, 16)
		for _, s := range c.streams {
			n := len(s.positions) / len(c.groupEnds)
			positions = append(positions, s.positions[group*n:][:n]...)
		}
		m = m.nest(indexEntries, func(m message) message {
			if len(positions) > 0 {
				m = m.packed(entryPositions, positions...)
			}
			return m.bytes(entryStatistics, c.groupStats[start:end])
		})
		start = end
	}
	return m
}

func (c *columnWriter) appendEncoding(m message) message {
	if m = c.values.appendEncoding(m); c.bloom != nil {
		const utf8AndUTC = 1
		m = m.count(encodingBloom, utf8AndUTC)
	}
	return m
}

// reset readies the column for the next stripe.
func (c *columnWriter) reset() {
	c.present.Reset()
	for _, s := range append(c.streams, &c.present.stream) {
		s.positions = s.positions[:0]
	}
	c.groupStats, c.groupEnds = c.groupStats[:0], c.groupEnds[:0]
	c.stripe.reset()
}

// plain and runLength give a valueWriter its encoding: without and with integer streams.
type (
	plain     struct{}
	runLength struct{}
)

func (plain) appendEncoding(m message) message     { return m.count(encodingKind, directV1) }
func (runLength) appendEncoding(m message) message { return m.count(encodingKind, directV2) }
