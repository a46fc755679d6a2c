package orc

import (
	"slices"
	"unicode/utf8"

	"ladle/internal/batch"
)

// Each stripe tries a dictionary on its first values, up to this many or until
// the dictionary holds this much.
const (
	trialValues = 10000
	trialBytes  = 4 << 20
	// A trial that fails on fewer values says too little about the stripes to come.
	minVerdictValues = 1000
)

type textMode int

const (
	onTrial textMode = iota
	withDictionary
	direct
)

// A textWriter writes text and binary columns.
type textWriter struct {
	ws        *workspace
	threshold float64
	mode      textMode
	settled   bool // on direct, for the rest of the file
	group     int32

	data    stream    // the values, or the dictionary's
	lengths intStream // of those
	ids     intStream

	dictionary  textDictionary
	trial       []int32 // the ids so far
	trialGroups []int   // where in trial each row group starts
	entries     int     // in the dictionary of the finished stripe, if it has one
}

func newTextWriter(ws *workspace, threshold float64) *textWriter {
	w := &textWriter{
		ws: ws, threshold: threshold, dictionary: textDictionary{ws: ws}, data: ws.newStream(dataStream),
		lengths: intStream{stream: ws.newStream(lengthStream)}, ids: intStream{stream: ws.newStream(dataStream)},
	}
	w.startFile()
	return w
}

func (w *textWriter) startFile() {
	w.mode, w.settled, w.group = onTrial, false, 0
	if w.threshold == 0 {
		w.mode, w.settled = direct, true
	}
}

func (w *textWriter) write(rows span, stats *statistics) bool {
	data, offsets := slices.Clip(rows.Data), denseOffsets(w.ws, rows)
	if t := stats.of; t.Kind == batch.Char || t.Kind == batch.Varchar {
		for i, end := range offsets[1:] {
			if end-offsets[i] > t.Length && !fitsLength(data[offsets[i]:end], t.Length) {
				return false
			}
		}
		if t.Kind == batch.Char {
			data, offsets = w.ws.pad(data, offsets, t.Length)
		}
	}
	stats.bytes += offsets[len(offsets)-1] - offsets[0]
	if w.mode == direct {
		w.data.Append(data[offsets[0]:offsets[len(offsets)-1]])
		w.lengths.write(w.ws.lengths(offsets))
		if stats.of.Kind != batch.Binary {
			stats.addTexts(data, offsets)
		}
		return true
	}
	ids := w.dictionary.number(data, offsets, w.group, stats)
	if w.mode == withDictionary {
		w.replay(ids)
		return true
	}
	keep(w.ws, &w.trial, ids...)
	if len(w.trial) >= trialValues || w.dictionary.size() >= trialBytes {
		w.endTrial()
	}
	return true
}

// pad returns the values filled with spaces to length characters, as ORC stores a char.
func (ws *workspace) pad(data []byte, offsets []int, length int) (padded []byte, bounds []int) {
	start, whole := offsets[0], data[offsets[0]:offsets[len(offsets)-1]]
	ascii := utf8.RuneCount(whole) == len(whole)
	if ascii && len(whole) == length*(len(offsets)-1) {
		return data, offsets
	}
	padded, bounds = ws.padded[:0], sized(&ws.offsets, len(offsets)) // bounds may be offsets itself
	for i, end := range offsets[1:] {
		characters := end - start
		if !ascii {
			characters = utf8.RuneCount(data[start:end])
		}
		padded = append(append(padded, data[start:end]...), spaces[characters:length]...)
		start, bounds[i+1] = end, len(padded)
	}
	ws.padded, bounds[0] = padded, 0
	return padded, bounds
}

// endTrial picks the encoding, and writes the values so far in it.
func (w *textWriter) endTrial() {
	w.mode = withDictionary
	if float64(w.dictionary.Len()) > w.threshold*float64(len(w.trial)) {
		w.mode, w.settled = direct, len(w.trial) >= minVerdictValues || w.dictionary.size() >= trialBytes
	}
	done := 0
	for _, start := range w.trialGroups {
		w.replay(w.trial[done:start])
		w.markGroup()
		done = start
	}
	w.replay(w.trial[done:])
	w.trial, w.trialGroups = w.trial[:0], w.trialGroups[:0]
	if w.settled {
		w.dictionary.free()
		drop(w.ws, &w.trial)
	} else if w.mode == direct {
		w.dictionary.reset()
	}
}

// replay writes numbered values in the encoding that was picked.
func (w *textWriter) replay(trial []int32) {
	for ids := range slices.Chunk(trial, batch.MaxRows) {
		numbers := sized(&w.ws.ints, len(ids))
		if w.mode == withDictionary {
			for i, id := range ids {
				numbers[i] = int64(id)
			}
			w.ids.write(numbers)
			continue
		}
		for i, id := range ids {
			value := w.dictionary.Bytes(id)
			w.data.Append(value)
			numbers[i] = int64(len(value))
		}
		w.lengths.write(numbers)
	}
}

func (w *textWriter) startGroup() {
	w.group++
	w.markGroup()
}

func (w *textWriter) markGroup() {
	switch w.mode {
	case onTrial:
		keep(w.ws, &w.trialGroups, len(w.trial))
	case withDictionary:
		w.ids.startGroup()
	default:
		w.data.mark()
		w.lengths.startGroup()
	}
}

func (w *textWriter) finish(streams []*stream) []*stream {
	if w.mode == onTrial {
		w.endTrial()
	}
	mode := w.mode
	if !w.settled {
		w.mode = onTrial
	}
	if mode == direct {
		w.data.kind = dataStream
		return append(streams, &w.data, w.lengths.finish())
	}
	_, offsets, data := w.dictionary.Entries()
	w.data.kind, w.entries = dictionaryStream, w.dictionary.Len()
	for from := 0; from < w.entries; from += batch.MaxRows {
		w.lengths.write(w.ws.lengths(offsets[from : min(from+batch.MaxRows, w.entries)+1]))
	}
	w.data.Append(data)
	w.dictionary.reset()
	return append(streams, w.ids.finish(), w.lengths.finish(), &w.data)
}

func (w *textWriter) appendEncoding(m message) message {
	if w.data.kind == dataStream {
		return m.count(encodingKind, directV2)
	}
	return m.count(encodingKind, dictionaryV2).count(encodingDictionarySize, w.entries)
}
