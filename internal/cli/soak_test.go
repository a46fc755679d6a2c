//go:build servers && cluster && soak

package cli

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

// The seed fixes each moment as a share of an undisturbed run's time.
func TestFaultsAtRandomMoments(t *testing.T) {
	const moments = 200
	for i, j := range kindsOfRun {
		t.Run(j.name, func(t *testing.T) {
			t.Parallel()
			tr, random := newTrial(t, j), rand.New(rand.NewPCG(7, uint64(i)))
			var usual time.Duration
			outcomes := map[bool]int{}
			for moment := -3; moment < moments; moment++ {
				run, fault := tr.next("ladle-sabotaged"), []string{"kill", "cut", "full"}[random.IntN(3)]
				after := time.Duration(random.Float64() * float64(usual))
				if moment >= 0 {
					run.Env = append(run.Env, "FAULT="+fault, "STEP=-1", "AFTER="+after.String())
				} else {
					run.Env = append(run.Env, "STEP=-1")
				}
				start := time.Now()
				_ = run.Run() // judge looks at the exit status
				took := time.Since(start)
				if committed := tr.judge(run, fmt.Sprintf("%s after %v", fault, after)); moment >= 0 {
					outcomes[committed]++
				} else {
					usual = took
				}
			}
			t.Logf("%d runs were undone and %d committed", outcomes[false], outcomes[true])
		})
	}
}
