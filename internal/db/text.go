package db

import (
	"encoding/binary"
	"fmt"
	"unicode/utf8"

	"ladle/internal/batch"
)

// AppendText adds the value that text spells, or else a Misfit.
func AppendText(v *batch.Vector, text []byte) {
	if !v.AppendParsed(text) {
		v.AppendMisfit(string(text))
	}
}

// ErrChanged reports a result that does not have the columns that were described.
func ErrChanged(column string) error {
	return fmt.Errorf("column %q changed its type while the import was starting: run it again", column)
}

// rejectInvalidText turns the values that are not UTF-8 into Misfits. Checking a
// whole vector at once is far cheaper than checking each short value.
func rejectInvalidText(v *batch.Vector) {
	if isASCII(v.Data) || utf8.Valid(v.Data) && startOnRunes(v) {
		return
	}
	checked, misfits := batch.NewVector(v.Type), v.Misfits
	for i := range v.Len() {
		switch {
		case len(misfits) > 0 && misfits[0].Row == i:
			checked.AppendMisfit(misfits[0].Text)
			misfits = misfits[1:]
		case utf8.Valid(v.Bytes(i)):
			checked.AppendRow(v, i)
		default:
			checked.AppendMisfit(string(v.Bytes(i)))
		}
	}
	*v = *checked
}

func isASCII(text []byte) bool {
	var bits uint64
	for ; len(text) >= 16; text = text[16:] {
		bits |= binary.LittleEndian.Uint64(text) | binary.LittleEndian.Uint64(text[8:])
	}
	for _, c := range text {
		bits |= uint64(c)
	}
	return bits&0x8080808080808080 == 0
}

func startOnRunes(v *batch.Vector) bool {
	for _, at := range v.Offsets {
		if at < len(v.Data) && !utf8.RuneStart(v.Data[at]) {
			return false
		}
	}
	return true
}
