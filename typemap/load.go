package typemap

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"ladle/internal/batch"
)

var stringType = batch.Type{Kind: batch.String}

// Innermost is the kind of t, or of the elements if it is an array.
func Innermost(t batch.Type) batch.Kind {
	for t.Kind == batch.Array {
		t = t.Fields[0].Type
	}
	return t.Kind
}

// LoadAs returns the type in which a database should be handed a column of type t: its Exact type,
// or String for text that may hold what that cannot, such as an array of arrays or, if verbatim, infinity.
func (t SQLType) LoadAs(fromText, verbatim bool) batch.Type {
	if fromText && (t.Class == Array || verbatim && (t.Class == Decimal || t.Class >= Date)) {
		return stringType
	}
	return t.Exact()
}

// NewLoadConverter converts for a database's column of type to, which is handed over in a type from LoadAs.
func NewLoadConverter(from batch.Type, to SQLType, as batch.Type, rules Rules) (*Converter, error) {
	var value cell
	var err error
	switch exact := to.Exact(); {
	case to.IsClock() && (from.Kind == batch.BigInt || from.Kind == batch.Timestamp):
		value = via(rules.temporal(from, timestampType), timestampType, timestampToClock)
	case !as.Equal(exact) && to.Class == Array:
		value, err = rules.toArrayLiteral(from, to)
	case !as.Equal(exact):
		value, err = rules.toVerbatim(from, exact)
	case from.Kind.IsText() && (isNumeric(as.Kind) || isTemporal(as.Kind)):
		value, err = rules.value(from, as)
		value = orTidied(value)
	default:
		return NewConverter(from, as, rules)
	}
	return &Converter{cell: orNull(value, as), out: batch.NewVector(as)}, err
}

// Tidy respells text that can mean only one value of a kind: with spaces around it, 7.0 for
// an integer, 2020/01/31 or midnight for a date, and true, as Sqoop writes MySQL's tinyint(1).
func Tidy(text []byte, kind batch.Kind) []byte {
	small := kind == batch.TinyInt || kind == batch.SmallInt
	switch text = bytes.TrimSpace(text); {
	case small && bytes.EqualFold(text, []byte("true")):
		return digits[1:]
	case small && bytes.EqualFold(text, []byte("false")):
		return digits[:1]
	case kind.IsInteger():
		return bytes.TrimSuffix(text, []byte(".0"))
	case isTemporal(kind):
		if bytes.IndexByte(text, '/') >= 0 {
			text = bytes.Replace(text, []byte("/"), []byte("-"), 2)
		}
		if t, ok := batch.ParseTime(text); ok && t.Seconds%batch.SecondsPerDay == 0 && t.Nanos == 0 {
			return text[:len(text)-len(bytes.TrimLeft(text, "0123456789-"))]
		}
	}
	return text
}

var digits = []byte("01")

// orTidied gives text that does not convert a second try, as Tidy spells it.
func orTidied(convert cell) cell {
	tidied := batch.NewVector(stringType)
	return func(dst, src *batch.Vector, i int) error {
		err := convert(dst, src, i)
		if err != nil {
			tidied.Reset()
			if tidied.AppendBytes(Tidy(src.Bytes(i), dst.Type.Kind)); convert(dst, tidied, 0) == nil {
				return nil
			}
		}
		return err
	}
}

// timestampToClock undoes clockToTimestamp.
func timestampToClock(dst, src *batch.Vector, i int) error {
	if day, _ := src.Times[i].Split(); day != 0 {
		return fmt.Errorf("%q is no time of day, since it does not lie on 1970-01-01; check --time-zone", src.Spell(nil, i))
	}
	var text [32]byte
	dst.AppendBytes(bytes.TrimSuffix(src.Spell(text[:0], i)[len("1970-01-01 "):], []byte(".0")))
	return nil
}

// beyondHive matches what a database may hold in a date, time or decimal column, and Hive cannot.
var beyondHive = regexp.MustCompile(`(?i)^([+-]?infinity|nan|\d+-\d\d-\d\d.* BC|(\d{5,}-\d\d-\d\d|0000-\d\d-\d\d|\d{4}-(00-\d\d|\d\d-00|02-(29|3\d)|(04|06|09|11)-31))( .*)?)$`)

// ExplainLoad adds the way out to the error of a converter from NewLoadConverter.
func ExplainLoad(err error, column string, from batch.Type) error {
	unfit, ok := errors.AsType[*UnfitError](err)
	switch {
	case !ok:
		return err
	case from.Kind.IsText() && (isTemporal(unfit.Type.Kind) || unfit.Type.Kind == batch.Decimal) && beyondHive.MatchString(unfit.Value):
		return fmt.Errorf("%w; if the database can, let it read the text with --map-column-java %s=String", err, column)
	case from.Kind == batch.BigInt && unfit.Type.Kind == batch.Date:
		return fmt.Errorf("%w; name the zone in which the milliseconds were counted with --time-zone", err)
	}
	return fmt.Errorf("%w; correct the value, or change the column's type in the database", err)
}

// toVerbatim checks and spells every value that the exact type holds, and passes on those beyond Hive.
func (r Rules) toVerbatim(from, exact batch.Type) (cell, error) {
	convert, err := r.value(from, exact)
	checked := via(convert, exact, func(dst, src *batch.Vector, i int) error {
		dst.Data = spellForServer(dst.Data, src, i)
		dst.EndBytes()
		return nil
	})
	return func(dst, src *batch.Vector, i int) error {
		err := checked(dst, src, i)
		if unfit, ok := errors.AsType[*UnfitError](err); ok {
			if unfit.Type = exact; from.Kind.IsText() && beyondHive.Match(src.Bytes(i)) {
				return copyCell(dst, src, i)
			}
		}
		return err
	}, err
}

// spellForServer spells a moment in UTC, which is how a database is told to take it.
func spellForServer(dst []byte, v *batch.Vector, i int) []byte {
	if v.Type.Kind == batch.Binary {
		return hex.AppendEncode(append(dst, `\x`...), v.Bytes(i))
	}
	return v.Spell(dst, i)
}

// toArrayLiteral passes on text that is an array as PostgreSQL spells it, and turns JSON or an array into that.
func (r Rules) toArrayLiteral(from batch.Type, to SQLType) (cell, error) {
	exact, delimiter := to.Exact(), byte(',')
	if strings.HasPrefix(to.Name, "box[") {
		delimiter = ';'
	}
	spell := spellArray(delimiter)
	if !from.Kind.IsText() {
		convert, err := r.value(from, exact)
		return via(convert, exact, spell), err
	}
	texts := batch.ArrayOf(stringType)
	if to.Element.Class == Binary {
		texts = exact
	}
	convert, err := r.value(texts, exact)
	fromJSON := via(via(parseJSONArray, texts, convert), exact, spell)
	return func(dst, src *batch.Vector, i int) error {
		if text := src.Bytes(i); bytes.HasPrefix(text, []byte{'['}) && bytes.HasSuffix(text, []byte{']'}) {
			return fromJSON(dst, src, i)
		}
		return copyCell(dst, src, i)
	}, err
}

// parseJSONArray is the inverse of SpellJSON for an array of text or binary. Other elements keep their JSON.
func parseJSONArray(dst, src *batch.Vector, i int) error {
	var elements []json.RawMessage
	err, out := json.Unmarshal(src.Bytes(i), &elements), dst.Children[0]
	for ; len(elements) > 0 && err == nil; elements = elements[1:] {
		switch text := []byte(elements[0]); {
		case string(text) == "null":
			out.AppendNull()
		case out.Type.Kind == batch.Binary:
			var decoded []byte
			err = json.Unmarshal(text, &decoded)
			out.AppendBytes(decoded)
		case text[0] == '"':
			var decoded string
			err = json.Unmarshal(text, &decoded)
			out.AppendBytes([]byte(decoded))
		default:
			out.AppendBytes(text)
		}
	}
	if err != nil {
		return fmt.Errorf("%.60q is not a JSON array: %w", src.Bytes(i), err)
	}
	dst.EndList()
	return nil
}

func spellArray(delimiter byte) cell {
	var element []byte
	return func(dst, src *batch.Vector, i int) error {
		dst.Data = append(dst.Data, '{')
		for j := src.Offsets[i]; j < src.Offsets[i+1]; j++ {
			if j > src.Offsets[i] {
				dst.Data = append(dst.Data, delimiter)
			}
			if src.Children[0].IsNull(j) {
				dst.Data = append(dst.Data, "NULL"...)
				continue
			}
			dst.Data, element = append(dst.Data, '"'), spellForServer(element[:0], src.Children[0], j)
			if src.Children[0].Type.Kind == batch.Instant {
				element = append(element, "+00"...)
			}
			for _, c := range element {
				if c == '"' || c == '\\' {
					dst.Data = append(dst.Data, '\\')
				}
				dst.Data = append(dst.Data, c)
			}
			dst.Data = append(dst.Data, '"')
		}
		dst.Data = append(dst.Data, '}')
		dst.EndBytes()
		return nil
	}
}
