package batch

import (
	"encoding/base64"
	"encoding/json"
	"math"
	"strconv"
)

// SpellJSON appends row i as JSON. Numbers keep every digit, binary is base64, a
// map is an object, and a union is an object keyed by the alternative's index.
func (v *Vector) SpellJSON(dst []byte, i int) []byte {
	if v.IsNull(i) {
		return append(dst, "null"...)
	}
	switch v.Type.Kind {
	case Boolean, TinyInt, SmallInt, Int, BigInt, Decimal:
		return v.Spell(dst, i)
	case Float, Double:
		if f := v.Floats[i]; !math.IsNaN(f) && !math.IsInf(f, 0) {
			return v.Spell(dst, i)
		}
	case Array:
		return spellList(dst, "[]", v.Offsets[i], v.Offsets[i+1], v.Children[0].SpellJSON)
	case Map:
		return spellList(dst, "{}", v.Offsets[i], v.Offsets[i+1], func(dst []byte, j int) []byte {
			return v.Children[1].SpellJSON(append(v.Children[0].spellJSONString(dst, j), ':'), j)
		})
	case Struct:
		return spellList(dst, "{}", 0, len(v.Children), func(dst []byte, c int) []byte {
			return v.Children[c].SpellJSON(spellKey(dst, v.Type.Fields[c].Name), i)
		})
	case Union:
		tag := int(v.Ints[i])
		return append(v.Children[tag].SpellJSON(spellKey(append(dst, '{'), strconv.Itoa(tag)), i), '}')
	}
	return v.spellJSONString(dst, i)
}

// SpellJSON appends row i as a JSON object with the names of schema.
func (b *Batch) SpellJSON(dst []byte, schema Schema, i int) []byte {
	row := Vector{Type: Type{Kind: Struct, Fields: schema}, Children: b.Columns}
	return row.SpellJSON(dst, i)
}

func (v *Vector) spellJSONString(dst []byte, i int) []byte {
	if v.Type.Kind == Binary {
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v.Bytes(i)), '"')
	}
	return spellString(dst, string(v.Spell(nil, i)))
}

func spellList(dst []byte, brackets string, from, to int, item func(dst []byte, i int) []byte) []byte {
	dst = append(dst, brackets[0])
	for i := from; i < to; i++ {
		if i > from {
			dst = append(dst, ',')
		}
		dst = item(dst, i)
	}
	return append(dst, brackets[1])
}

func spellKey(dst []byte, key string) []byte { return append(spellString(dst, key), ':') }

func spellString(dst []byte, s string) []byte {
	quoted, _ := json.Marshal(s) // a string always encodes
	return append(dst, quoted...)
}
