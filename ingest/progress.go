package ingest

import "sync/atomic"

// Counts is how far a transfer has come.
type Counts struct {
	Rows      int64 `json:"rows"`
	Bytes     int64 `json:"bytes"` // written to files
	Files     int64 `json:"files"`
	ZeroDates int64 `json:"zero_dates"` // that became NULL
}

// A meter is Counts while workers add to them.
type meter struct{ rows, bytes, files, zeroDates, chunksDone atomic.Int64 }

// Counts reports on plan i. It may be called while the job runs.
func (j *Job) Counts(i int) Counts {
	m := &j.meters[i]
	return Counts{m.rows.Load(), m.bytes.Load(), m.files.Load(), m.zeroDates.Load()}
}

// Progress sums the counts of all plans, and estimates the share of the work that is done.
func (j *Job) Progress() (total Counts, fraction float64) {
	var done, all float64
	for i, plan := range j.Plans {
		c := j.Counts(i)
		total = Counts{total.Rows + c.Rows, total.Bytes + c.Bytes, total.Files + c.Files, total.ZeroDates + c.ZeroDates}
		// The server's estimate may be far off, so it only fills in between finished chunks.
		chunks, finished := float64(max(len(plan.Chunks), 1)), float64(j.meters[i].chunksDone.Load())
		share, weight := finished/chunks, float64(max(plan.Relation.EstimatedRows, 1))
		if plan.Relation.EstimatedRows > 0 {
			share = max(share, min(float64(c.Rows)/weight, (finished+float64(j.Workers))/chunks, 0.99))
		}
		done, all = done+share*weight, all+weight
	}
	return total, done / all
}
