// Package formattest is the one suite that every file format passes, with the
// helpers that a format's own tests need.
package formattest

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
	"ladle/internal/format"
)

// A Subject describes a format under test.
type Subject struct {
	Format format.Format
	// Layouts lists the ways to write it, usually one for each codec. The first
	// gets the most tests.
	Layouts []format.Layout
	// Stanza declares a Hive table whose files have those layouts: "STORED AS ORC".
	Stanza string
	// Lacks lists the kinds that it cannot hold. No column contains them.
	Lacks []batch.Kind
	// Precision is the finest step of its times. Zero means a nanosecond.
	Precision time.Duration
	// Adjust, if set, replaces in place the random values that it rightly refuses.
	Adjust func(*batch.Batch)
}

// allColumns has every kind, alone and nested. The id numbers the rows.
const allColumns = "id:bigint,bo:boolean,ti:tinyint,si:smallint,i:int,bi:bigint,f:float,d:double," +
	"d5:decimal(5,0),d15:decimal(15,2),d21:decimal(21,4),d38:decimal(38,18)," +
	"s:string,vc:varchar(7),ch:char(5),bin:binary,dt:date,ts:timestamp,tz:timestamp with local time zone," +
	"ai:array<int>,ad:array<decimal(9,3)>,aa:array<array<string>>,m:map<string,bigint>," +
	"st:struct<x:double,y:string,z:date>,deep:map<int,array<struct<t:timestamp,b:boolean>>>," +
	"u:uniontype<int,string>"

// Schema returns a column of every kind that s holds, after the bigint id.
func (s Subject) Schema(t testing.TB) batch.Schema {
	t.Helper()
	return slices.DeleteFunc(batchtest.Schema(t, allColumns), func(f batch.Field) bool { return s.lacks(f.Type) })
}

func (s Subject) lacks(t batch.Type) bool {
	return slices.Contains(s.Lacks, t.Kind) ||
		slices.ContainsFunc(t.Fields, func(f batch.Field) bool { return s.lacks(f.Type) })
}

// Random makes a batch of each size, with the given share of NULLs. The first
// column of schema must be an integer, and numbers the rows from zero.
func (s Subject) Random(seed uint64, schema batch.Schema, nulls float64, sizes ...int) []*batch.Batch {
	r := rand.New(rand.NewPCG(seed, 1))
	batches, id := make([]*batch.Batch, len(sizes)), int64(0)
	for i, size := range sizes {
		b := batchtest.Random(r, schema, size, nulls)
		for _, v := range b.Columns {
			s.fitTimes(r, v)
		}
		if s.Adjust != nil {
			s.Adjust(b)
		}
		b.Columns[0].Reset()
		for range size {
			b.Columns[0].Ints = append(b.Columns[0].Ints, id)
			id++
		}
		batches[i] = b
	}
	return batches
}

// fitTimes gives the times of v all the digits that s holds, and no more.
func (s Subject) fitTimes(r *rand.Rand, v *batch.Vector) {
	step := int32(max(s.Precision, 1))
	for i, at := range v.Times {
		if at.Nanos%1e6 != 0 {
			at.Nanos += r.Int32N(1e3)
		}
		v.Times[i].Nanos = at.Nanos - at.Nanos%step
	}
	for _, c := range v.Children {
		s.fitTimes(r, c)
	}
}
