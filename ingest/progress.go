package ingest

import "sync/atomic"

// Counts is how far a transfer has come.
type Counts struct {
	Rows       int64 `json:"rows"`
	Bytes      int64 `json:"bytes"` // written to files
	Chunks     int64 `json:"chunks,omitempty"`
	Files      int64 `json:"files"`
	Partitions int64 `json:"partitions,omitempty"`
	ZeroDates  int64 `json:"zero_dates"` // that became NULL
}

// Add sums two counts.
func (c *Counts) Add(d Counts) {
	*c = Counts{c.Rows + d.Rows, c.Bytes + d.Bytes, c.Chunks + d.Chunks, c.Files + d.Files, c.Partitions + d.Partitions, c.ZeroDates + d.ZeroDates}
}

// A meter has the counts that workers add to as they go.
type meter struct{ rows, bytes, chunks atomic.Int64 }

func (m *meter) counts() Counts {
	return Counts{Rows: m.rows.Load(), Bytes: m.bytes.Load(), Chunks: m.chunks.Load()}
}

func (m *meter) set(c Counts) {
	m.rows.Store(c.Rows)
	m.bytes.Store(c.Bytes)
	m.chunks.Store(c.Chunks)
}

// Counts reports on plan i, once it is committed.
func (j *Job) Counts(i int) Counts { return j.counts[i] }

// Progress sums the counts of all plans, and estimates the share of the work that is done. It may be called while the job runs.
func (j *Job) Progress() (total Counts, fraction float64) {
	var chunks, rows float64
	for i, plan := range j.Plans {
		total.Add(j.meters[i].counts())
		chunks, rows = chunks+float64(len(plan.Chunks)), rows+float64(plan.Relation.EstimatedRows)
	}
	// The server's estimate may be far off, so it only fills in between finished chunks.
	if fraction = float64(total.Chunks) / max(chunks, 1); rows > 0 {
		fraction = max(fraction, min(float64(total.Rows)/rows, float64(total.Chunks+int64(j.Workers))/max(chunks, 1), 0.99))
	}
	return total, fraction
}
