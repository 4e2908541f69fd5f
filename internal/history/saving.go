package history

import (
	"maps"
	"math"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
)

// baseline holds a suite's last few full passes, from which the time that a reduced build saved is estimated.
type baseline struct{ passes []fullPass }

type fullPass struct {
	seconds float64
	// fileSeconds is empty if the pass reported no test.
	fileSeconds map[string]float64
}

func (b *baseline) add(seconds float64, results []datasets.TestResult) {
	const kept = 5
	pass := fullPass{seconds: seconds, fileSeconds: map[string]float64{}}
	total := 0.0
	for _, result := range results {
		pass.fileSeconds[result.Test] = 0
		if !math.IsNaN(result.Seconds) { // A pass from the runner's cache has no time, and costs none.
			pass.fileSeconds[result.Test] = result.Seconds
			total += result.Seconds
		}
	}
	// Tests that ran side by side add up to more than the run took.
	if total > seconds {
		for file := range pass.fileSeconds {
			pass.fileSeconds[file] *= seconds / total
		}
	}
	b.passes = append(b.passes[max(0, len(b.passes)+1-kept):], pass)
}

// saving returns the time that a reduced build saved, by the pass that makes it least.
//
// A full pass may have been slower only because it compiled more, so the difference between the two times is
// only a limit. What counts is the time that the tests which were left out took, wherever that is known.
func (b *baseline) saving(action infer.Action, seconds float64, leftOut []string) float64 {
	if len(b.passes) == 0 {
		return 0
	}
	least := math.Inf(1)
	for _, pass := range b.passes {
		least = min(least, pass.seconds-seconds)
		switch {
		case len(pass.fileSeconds) == 0:
		case action == infer.Skip:
			least = min(least, pass.secondsOfAll())
		default:
			least = min(least, pass.secondsOf(leftOut))
		}
	}
	return max(0, least)
}

func (p fullPass) secondsOf(files []string) (total float64) {
	for _, file := range files {
		total += p.fileSeconds[file]
	}
	return total
}

func (p fullPass) secondsOfAll() float64 {
	return p.secondsOf(slices.Sorted(maps.Keys(p.fileSeconds)))
}
