package parallel_test

import (
	"runtime"
	"slices"
	"testing"

	"github.com/cisave/cisave/internal/parallel"
)

func TestEveryJobRunsOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	team := parallel.NewTeam()
	defer team.Close()
	var noTeam *parallel.Team
	for name, each := range map[string]func(int, func(int)){
		"Each":       parallel.Each,
		"a team":     team.Each,
		"a nil team": noTeam.Each,
	} {
		for _, count := range []int{0, 1, 3, 1000} {
			runs := make([]int, count)
			each(count, func(job int) { runs[job]++ })
			if !slices.Equal(runs, slices.Repeat([]int{1}, count)) {
				t.Errorf("%s ran %d jobs %v times", name, count, runs)
			}
		}
	}
}

// The race detector would find two threads that shared a worker.
func TestEachThreadHasItsOwnWorker(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	sums := make(chan *int, 4)
	parallel.Workers(100, func() func(int) {
		sum := new(int)
		sums <- sum
		return func(job int) { *sum += job }
	})
	close(sums)
	total := 0
	for sum := range sums {
		total += *sum
	}
	if total != 99*100/2 {
		t.Errorf("the jobs add up to %d", total)
	}
}
