package metastore

import (
	"bytes"

	hms "github.com/beltran/gohive/hive_metastore"

	"ladle/internal/batch"
	"ladle/internal/stats"
)

// ColumnStatistics describes one column of a table or partition. Its type says which fields count.
type ColumnStatistics struct {
	Name string
	Type batch.Type // the zero Type if what is stored cannot be understood

	Nulls, Trues, Falses int64
	// Low and High have the form of a stats.Column's bounds. They are nil if there is no value.
	Low, High  *batch.Int128
	Longest    int64
	MeanLength float64 // with NULL counted as empty
	Distinct   int64
	// Sketch is Hive's bit vector. A server returns it only if hive.stats.fetch.bitvector is set.
	Sketch []byte
}

// through converts a bound that may be missing.
func through[From, To any](bound *From, convert func(From) To) *To {
	if bound == nil {
		return nil
	}
	return new(convert(*bound))
}

func statisticsToThrift(s ColumnStatistics) *hms.ColumnStatisticsObj {
	d := &hms.ColumnStatisticsData{}
	long := func(x batch.Int128) int64 { return int64(x.Lo) }
	switch kind := s.Type.Kind; {
	case kind == batch.Boolean:
		d.BooleanStats = &hms.BooleanColumnStatsData{NumTrues: s.Trues, NumFalses: s.Falses, NumNulls: s.Nulls}
	case kind == batch.Binary:
		d.BinaryStats = &hms.BinaryColumnStatsData{MaxColLen: s.Longest, AvgColLen: s.MeanLength, NumNulls: s.Nulls}
	case kind.IsText():
		d.StringStats = &hms.StringColumnStatsData{MaxColLen: s.Longest, AvgColLen: s.MeanLength, NumNulls: s.Nulls, NumDVs: s.Distinct, BitVectors: s.Sketch}
	case kind.IsFloat():
		d.DoubleStats = &hms.DoubleColumnStatsData{
			LowValue: through(s.Low, stats.KeyFloat), HighValue: through(s.High, stats.KeyFloat), NumNulls: s.Nulls, NumDVs: s.Distinct, BitVectors: s.Sketch,
		}
	case kind == batch.Decimal:
		decimal := func(x batch.Int128) hms.Decimal {
			unscaled := x.BigEndian()
			return hms.Decimal{Unscaled: unscaled[:], Scale: int16(s.Type.Scale)}
		}
		d.DecimalStats = &hms.DecimalColumnStatsData{
			LowValue: through(s.Low, decimal), HighValue: through(s.High, decimal), NumNulls: s.Nulls, NumDVs: s.Distinct, BitVectors: s.Sketch,
		}
	case kind == batch.Date:
		date := func(x batch.Int128) hms.Date { return hms.Date{DaysSinceEpoch: long(x)} }
		d.DateStats = &hms.DateColumnStatsData{
			LowValue: through(s.Low, date), HighValue: through(s.High, date), NumNulls: s.Nulls, NumDVs: s.Distinct, BitVectors: s.Sketch,
		}
	default: // timestamps too: only Hive 4 has a struct for them, and it stores both alike
		d.LongStats = &hms.LongColumnStatsData{
			LowValue: through(s.Low, long), HighValue: through(s.High, long), NumNulls: s.Nulls, NumDVs: s.Distinct, BitVectors: s.Sketch,
		}
	}
	return &hms.ColumnStatisticsObj{ColName: s.Name, ColType: s.Type.String(), StatsData: d}
}

func statisticsFromThrift(o *hms.ColumnStatisticsObj) ColumnStatistics {
	t, err := batch.ParseType(o.ColType)
	s, understood := ColumnStatistics{Name: o.ColName, Type: t}, err == nil
	counts := func(d interface {
		GetNumNulls() int64
		GetNumDVs() int64
		GetBitVectors() []byte
	}) {
		s.Nulls, s.Distinct = d.GetNumNulls(), d.GetNumDVs()
		if vector := d.GetBitVectors(); len(vector) > 0 && !bytes.Equal(vector, []byte("HL")) { // which stands for none
			s.Sketch = vector
		}
	}
	switch d := o.StatsData; {
	case d.BooleanStats != nil:
		s.Nulls, s.Trues, s.Falses = d.BooleanStats.NumNulls, d.BooleanStats.NumTrues, d.BooleanStats.NumFalses
	case d.BinaryStats != nil:
		s.Nulls, s.Longest, s.MeanLength = d.BinaryStats.NumNulls, d.BinaryStats.MaxColLen, d.BinaryStats.AvgColLen
	case d.StringStats != nil:
		counts(d.StringStats)
		s.Longest, s.MeanLength = d.StringStats.MaxColLen, d.StringStats.AvgColLen
	case d.LongStats != nil:
		counts(d.LongStats)
		s.Low, s.High = through(d.LongStats.LowValue, batch.FromInt64), through(d.LongStats.HighValue, batch.FromInt64)
	case d.DoubleStats != nil:
		counts(d.DoubleStats)
		s.Low, s.High = through(d.DoubleStats.LowValue, stats.FloatKey), through(d.DoubleStats.HighValue, stats.FloatKey)
	case d.DateStats != nil:
		counts(d.DateStats)
		day := func(d hms.Date) batch.Int128 { return batch.FromInt64(d.DaysSinceEpoch) }
		s.Low, s.High = through(d.DateStats.LowValue, day), through(d.DateStats.HighValue, day)
	case d.TimestampStats != nil:
		counts(d.TimestampStats)
		seconds := func(t hms.Timestamp) batch.Int128 { return batch.FromInt64(t.SecondsSinceEpoch) }
		s.Low, s.High = through(d.TimestampStats.LowValue, seconds), through(d.TimestampStats.HighValue, seconds)
	case d.DecimalStats != nil:
		counts(d.DecimalStats)
		unscaled := func(d hms.Decimal) batch.Int128 {
			x, fits := batch.FromBigEndian(d.Unscaled)
			x, exact := x.Shift(t.Scale - int(d.Scale))
			understood = understood && fits && exact
			return x
		}
		s.Low, s.High = through(d.DecimalStats.LowValue, unscaled), through(d.DecimalStats.HighValue, unscaled)
	default:
		understood = false
	}
	if !understood {
		return ColumnStatistics{Name: o.ColName}
	}
	return s
}
