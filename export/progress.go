package export

import (
	"sync"
	"sync/atomic"

	"ladle/internal/dataset"
)

// Counts is how far an export has come.
type Counts struct {
	Rows  int64 `json:"rows"`  // handed to the database
	Bytes int64 `json:"bytes"` // of the files, that are behind it
}

// A meter is Counts while workers add to them.
type meter struct {
	rows  atomic.Int64
	total int64 // bytes

	mu        sync.Mutex
	done      int64                 // bytes of the files that are closed
	partsDone map[*dataset.Rows]int // of each open file
}

func (m *meter) begin(file *dataset.Rows) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.partsDone == nil {
		m.partsDone = map[*dataset.Rows]int{}
	}
	m.partsDone[file] = 0
}

func (m *meter) endPart(file *dataset.Rows) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.partsDone[file]++
}

func (m *meter) end(file *dataset.Rows) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.partsDone, file)
	m.done += file.Size()
}

// Progress may be called while the job runs. It also estimates the share of the work that is done.
func (j *Job) Progress() (Counts, float64) {
	m := &j.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	bytes := m.done
	for file, parts := range m.partsDone {
		// The columns that are not needed are never read, so bytes alone would fall short.
		bytes += max(file.BytesRead(), file.Size()/int64(max(file.Parts(), 1))*int64(parts))
	}
	// The server has work left after the last row.
	return Counts{m.rows.Load(), bytes}, min(float64(bytes)/float64(max(m.total, 1)), 0.99)
}
