package status

import (
	"maps"
	"math"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
)

// baselinePasses is the number of full passes that a baseline keeps.
const baselinePasses = 5

// baseline holds a suite's last few full passes, from which the time that a reduced build saved is estimated.
type baseline struct {
	passes []fullPass
}

func (b *baseline) add(seconds float64, results []datasets.TestResult) {
	if len(b.passes) == baselinePasses {
		b.passes = b.passes[1:]
	}
	b.passes = append(b.passes, newFullPass(seconds, results))
}

// saving returns the time that a reduced build saved, compared with the pass that gives the smallest estimate.
//
// A full pass may have been slower only because it compiled more, so the difference between the two times is
// only an upper limit. What counts is the time that the tests which were left out took, wherever that is known.
func (b *baseline) saving(action infer.Action, seconds float64, leftOut []string) float64 {
	if len(b.passes) == 0 {
		return 0
	}
	least := math.Inf(1)
	for _, pass := range b.passes {
		least = min(least, pass.seconds-seconds)
		if len(pass.fileSeconds) == 0 {
			continue
		}
		if action == infer.Skip {
			least = min(least, pass.secondsOfAll())
		} else {
			least = min(least, pass.secondsOf(leftOut))
		}
	}
	return max(0, least)
}

// fullPass is the time of a pass of the whole suite, and the part of it that each test file took.
type fullPass struct {
	seconds float64
	// fileSeconds is empty if the pass reported no test.
	fileSeconds map[string]float64
}

func newFullPass(seconds float64, results []datasets.TestResult) fullPass {
	pass := fullPass{seconds: seconds, fileSeconds: map[string]float64{}}
	total := 0.0
	for _, result := range results {
		fileSeconds := result.Seconds
		if math.IsNaN(fileSeconds) {
			fileSeconds = 0 // A pass from the runner's cache has no time, and costs none.
		}
		pass.fileSeconds[result.Test] = fileSeconds
		total += fileSeconds
	}

	// Tests that ran side by side add up to more than the run took.
	if total > seconds {
		for file := range pass.fileSeconds {
			pass.fileSeconds[file] *= seconds / total
		}
	}
	return pass
}

func (p fullPass) secondsOf(files []string) float64 {
	total := 0.0
	for _, file := range files {
		total += p.fileSeconds[file]
	}
	return total
}

func (p fullPass) secondsOfAll() float64 {
	return p.secondsOf(slices.Sorted(maps.Keys(p.fileSeconds)))
}
