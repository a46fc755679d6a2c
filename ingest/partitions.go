package ingest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"ladle/internal/batch"
	"ladle/internal/dataset"
	"ladle/metastore"
)

// DefaultMaxPartitions is ten times Hive's own limit for a statement, and still stops a slip such as partitioning by an id.
const DefaultMaxPartitions = 10_000

type partition struct {
	dataset.Partition
	files atomic.Int64 // begun so far
}

// filled numbers the partitions that a move has rows for. It is safe for concurrent use.
type filled struct {
	order *Order

	mu      sync.Mutex
	all     []*partition
	numbers map[string]int
}

func (f *filled) at(number int) *partition {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.all[number]
}

// number finds the partitions of these names, or else places new ones.
func (f *filled) number(ctx context.Context, names []string) ([]int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.numbers == nil {
		f.numbers = map[string]int{}
	}
	unknown := slices.DeleteFunc(slices.Clone(names), func(name string) bool { _, ok := f.numbers[name]; return ok })
	unknown = slices.Compact(slices.Sorted(slices.Values(unknown)))
	if len(f.all)+len(unknown) > f.order.MaxPartitions {
		return nil, f.order.tooManyPartitions(slices.AppendSeq(unknown, maps.Keys(f.numbers)))
	}
	var existing map[string]dataset.Partition
	if len(unknown) > 0 && len(f.order.Destination.Keys) > 0 {
		var err error
		if existing, err = f.order.partitions(ctx, unknown); err != nil {
			return nil, err
		}
	}
	for _, name := range unknown {
		p, ok := existing[name]
		if !ok {
			p = f.order.Destination.NewPartition(name)
		}
		f.numbers[name], f.all = len(f.all), append(f.all, &partition{Partition: p})
	}
	numbers := make([]int, len(names))
	for i, name := range names {
		numbers[i] = f.numbers[name]
	}
	return numbers, nil
}

// tooManyPartitions blames the column with the most values.
func (p *Plan) tooManyPartitions(names []string) error {
	var column string
	most := 0
	for k, key := range p.Destination.Keys {
		distinct := map[string]bool{}
		for _, name := range names {
			distinct[metastore.PartitionValues(name)[k]] = true
		}
		if len(distinct) > most {
			column, most = key.Name, len(distinct)
		}
	}
	return fmt.Errorf("%s would fill more than %d partitions of %s: column %q has at least %d values; partition by a coarser one, or raise --max-partitions",
		p.Source(), p.MaxPartitions, p.Destination.Name(), column, most)
}

// A finder tells one worker the partition of each row.
type finder struct {
	*move
	varying []int          // the partition columns that come from the source, among all Columns
	known   map[string]int // by identity
	key     []byte
}

func newFinder(m *move) *finder {
	f := &finder{move: m, known: map[string]int{}}
	for c := len(m.Destination.Schema); c < len(m.Sources); c++ {
		if m.Sources[c] >= 0 {
			f.varying = append(f.varying, c)
		}
	}
	return f
}

// find returns the number of each row's partition, in the buffer of into.
func (f *finder) find(ctx context.Context, b *batch.Batch, into []int) ([]int, error) {
	// Rows of new partitions are numbered -1, -2... until those are all looked up together.
	var keys, names []string
	into = into[:0]
	for row := range b.Rows {
		if row > 0 && f.likePrevious(b, row) {
			into = append(into, into[row-1])
			continue
		}
		number, ok := f.known[string(f.identity(b, row))]
		if !ok {
			name, err := f.name(b, row)
			if err != nil {
				return nil, f.explain(err, f.Destination.Columns(), b)
			}
			keys, names = append(keys, string(f.key)), append(names, name)
			number = -len(names)
			f.known[string(f.key)] = number
		}
		into = append(into, number)
	}
	if names == nil {
		return into, nil
	}
	numbers, err := f.filled.number(ctx, names)
	if err != nil {
		return nil, err
	}
	for i, key := range keys {
		f.known[key] = numbers[i]
	}
	for row, number := range into {
		if number < 0 {
			into[row] = numbers[-number-1]
		}
	}
	return into, nil
}

func (f *finder) likePrevious(b *batch.Batch, row int) bool {
	for _, c := range f.varying {
		// Compare takes -0.0 for 0.0, but they are two partitions.
		if v := b.Columns[c]; v.Type.Kind.IsFloat() || v.Compare(row, v, row-1) != 0 {
			return false
		}
	}
	return true
}

// identity is cheaper to make than a name, and as distinct.
func (f *finder) identity(b *batch.Batch, row int) []byte {
	f.key = f.key[:0]
	for _, c := range f.varying {
		f.key = b.Columns[c].AppendIdentity(f.key, row)
	}
	return f.key
}

func (f *finder) name(b *batch.Batch, row int) (string, error) {
	d := &f.Destination
	values := make([]string, len(d.Keys))
	for k, key := range d.Keys {
		c := len(d.Schema) + k
		if values[k] = key.Static; f.Sources[c] < 0 {
			continue
		}
		value, err := dataset.PartitionValue(key.Name, b.Columns[c], row)
		if err == nil && key.Static != "" && value != key.Static {
			err = fmt.Errorf("it is %q, but the partition named is %q; choose that partition's rows with --where, or leave the column out with --columns",
				value, key.Static)
		}
		if values[k] = value; err != nil {
			return "", &batch.ValueError{Column: c, Row: row, Err: err}
		}
	}
	return d.PartitionName(values), nil
}
