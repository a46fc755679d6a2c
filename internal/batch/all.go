package batch

import (
	"errors"
	"io"
	"iter"
)

// All yields each batch of r in one of the buffers, and stops after an error. With
// more than one buffer it reads ahead, on a goroutine that has ended once the loop has.
func All(r Reader, buffers ...*Batch) iter.Seq2[*Batch, error] {
	return func(yield func(*Batch, error) bool) {
		read := func(i int) error { return r.Read(buffers[i%len(buffers)]) }
		if len(buffers) > 1 {
			var stop func()
			read, stop = readAhead(read, len(buffers)-2) // one is being filled, and one used
			defer stop()
		}
		for i := 0; ; i++ {
			if err := read(i); errors.Is(err, io.EOF) || !yield(buffers[i%len(buffers)], err) || err != nil {
				return
			}
		}
	}
}

func readAhead(read func(int) error, waiting int) (next func(int) error, stop func()) {
	results, stopped, ended := make(chan error, waiting), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		for i, err := 0, error(nil); err == nil; i++ {
			err = read(i)
			select {
			case results <- err:
			case <-stopped:
				return
			}
		}
	}()
	return func(int) error { return <-results }, func() {
		close(stopped)
		<-ended
	}
}
