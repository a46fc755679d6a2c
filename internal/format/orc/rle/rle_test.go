package rle

import (
	"encoding/hex"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"ladle/internal/format/orc/rle/rletest"
)

type decoder func(dst []int64, src []byte, signed bool) ([]int64, []byte, error)

func decodeBytes(dst []int64, src []byte, _ bool) ([]int64, []byte, error) {
	return DecodeBytes(dst, src)
}
func decodeBits(dst []int64, src []byte, _ bool) ([]int64, []byte, error) {
	return DecodeBits(dst, src)
}

func decodeAll(decode decoder, src []byte, signed bool) (values []int64, err error) {
	for len(src) > 0 && err == nil {
		values, src, err = decode(values, src, signed)
	}
	return values, err
}

func TestDecode(t *testing.T) {
	for _, test := range []struct {
		name   string
		decode decoder
		run    string
		signed bool
		want   []int64
	}{
		{"repeated bytes", decodeBytes, "01fe", false, []int64{-2, -2, -2, -2}},
		{"literal bytes", decodeBytes, "fe7f80", false, []int64{127, -128}},
		{"bits", decodeBits, "ffa1", false, []int64{1, 0, 1, 0, 0, 0, 0, 1}},
		{"version 1 series", DecodeV1, "01fe05", true, []int64{-3, -5, -7, -9}},
		{"version 1 literals", DecodeV1, "fe05ac02", false, []int64{5, 300}},
		{"short repeat", DecodeV2, "080101", true, []int64{-129, -129, -129}},
		{"direct, three bits", DecodeV2, "4402e680", false, []int64{7, 1, 5}},
		{"fixed delta", DecodeV2, "c0020a03", false, []int64{10, 8, 6}},
		{"falling delta", DecodeV2, "c2030a01c0", false, []int64{10, 9, 6, 6}},
		{"patched, negative base", DecodeV2, "8203" + "0321" + "85" + "1b" + "a4", true, []int64{-5, -4, 33, -2}},
	} {
		t.Run(test.name, func(t *testing.T) {
			run, _ := hex.DecodeString(test.run)
			if got, err := decodeAll(test.decode, run, test.signed); err != nil || !slices.Equal(got, test.want) {
				t.Errorf("got %v, %v; want %v", got, err, test.want)
			}
			for size := range run {
				if _, _, err := test.decode(nil, run[:size], test.signed); !errors.Is(err, ErrDamaged) {
					t.Errorf("cut to %d bytes: got %v", size, err)
				}
			}
		})
	}
}

func TestIntegersRoundTrip(t *testing.T) {
	var e Encoder
	for seed := range uint64(1000) {
		values, signed := rletest.Integers(rand.New(rand.NewPCG(seed, 1)), 1000), seed%2 == 0
		if got, err := decodeAll(DecodeV2, e.Append(nil, values, signed), signed); err != nil || !slices.Equal(got, values) {
			t.Fatalf("seed %d: the values differ; %v", seed, err)
		}
	}
}

func TestEachEncodingIsUsedWhereItPays(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, test := range []struct {
		name              string
		count, kind, size int
		value             func(i int64) int64
	}{
		{"a few alike", 7, shortRepeat, 3, func(int64) int64 { return 999 }},
		{"many alike", 512, delta, 5, func(int64) int64 { return 999 }},
		{"a sequence", 512, delta, 9, func(i int64) int64 { return 1e12 - i }},
		{"a rising key", 512, delta, 140, func(i int64) int64 { return 1e12 + (i+3)/4 }},
		{"few distinct", 512, direct, 258, func(int64) int64 { return r.Int64N(8) }},
		{"many distinct", 512, direct, 1218, func(int64) int64 { return r.Int64N(1<<19) - 1<<18 }},
		{"a narrow band", 512, patchedBase, 780, func(int64) int64 { return 1e12 + r.Int64N(4000) }},
		{"outliers far apart", 512, patchedBase, 300, func(i int64) int64 { return r.Int64N(16) + i/511*1e9 }},
	} {
		values := make([]int64, test.count)
		for i := range values {
			values[i] = test.value(int64(i))
		}
		encoded := new(Encoder).Append(nil, values, true)
		got, err := decodeAll(DecodeV2, encoded, true)
		if kind := int(encoded[0] >> 6); kind != test.kind || len(encoded) > test.size || !slices.Equal(got, values) {
			t.Errorf("%s: %d bytes of kind %d (%v), want at most %d of kind %d", test.name, len(encoded), kind, err, test.size, test.kind)
		}
	}
}

func TestBytesRoundTrip(t *testing.T) {
	var bytes []byte
	values := rletest.Integers(rand.New(rand.NewPCG(1, 1)), 50000)
	for i, v := range values {
		bytes, values[i] = append(bytes, byte(v)), int64(int8(v))
	}
	if got, err := decodeAll(decodeBytes, AppendBytes(nil, bytes), true); err != nil || !slices.Equal(got, values) {
		t.Fatalf("the values differ; %v", err)
	}
}

// FuzzDecode also encodes whatever it decodes, which must come back the same.
func FuzzDecode(f *testing.F) {
	for seed := range uint64(8) {
		f.Add(new(Encoder).Append(nil, rletest.Integers(rand.New(rand.NewPCG(seed, 1)), 20), true), true)
	}
	f.Fuzz(func(t *testing.T, src []byte, signed bool) {
		for _, decode := range []decoder{DecodeV1, DecodeV2, decodeBytes, decodeBits} {
			values, _ := decodeAll(decode, src, signed)
			if got, err := decodeAll(DecodeV2, new(Encoder).Append(nil, values, signed), signed); err != nil || !slices.Equal(got, values) {
				t.Fatalf("%v came back as %v; %v", values, got, err)
			}
		}
	})
}
