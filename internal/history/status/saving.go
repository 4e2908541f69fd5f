package status

import (
	"maps"
	"math"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
)

// baseline holds a suite's last few full passes, from which the time that a reduced build saved is estimated.
type baseline struct {
	passes []fullPass
}

func (b *baseline) add(build *history.Build, results []datasets.TestResult) {
	if len(b.passes) == history.BaselinePasses {
		b.passes = b.passes[1:]
	}
	b.passes = append(b.passes, newFullPass(build, results))
}

// spared returns the time that a reduced build has spared, compared with the pass that gives the smallest estimate.
func (b *baseline) spared(build *history.Build, leftOutFiles []string) float64 {
	if len(b.passes) == 0 {
		return 0
	}
	least := math.Inf(1)
	for _, pass := range b.passes {
		// Only a trace knows the times of single cases.
		leftOut := build.First().Plan.LeftOutSeconds
		switch {
		case leftOut > 0:
		case len(pass.fileSeconds) == 0:
			leftOut = math.Inf(1)
		case build.Action() == infer.Skip:
			leftOut = pass.secondsOfAll()
		default:
			leftOut = pass.secondsOf(leftOutFiles)
		}
		least = min(least, history.SparedSeconds(pass.seconds, build.PlainSeconds(), leftOut))
	}
	return least
}

// fullPass is the time of a pass of the whole suite, and the part of it that each test file took.
type fullPass struct {
	seconds float64
	// fileSeconds is empty if the pass reported no test.
	fileSeconds map[string]float64
}

// newFullPass takes the time of tracing out of all times.
func newFullPass(build *history.Build, results []datasets.TestResult) fullPass {
	seconds := build.PlainSeconds()
	pass := fullPass{seconds: seconds, fileSeconds: map[string]float64{}}
	total := 0.0
	for _, result := range results {
		fileSeconds := result.Seconds * build.First().PlainShare()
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
