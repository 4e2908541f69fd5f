package infer

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
)

func applyCut(s *suite) {
	// A test that no run has reported may not be the command's at all. Under the
	// guards it runs, and neither uses up a budget nor passes for the one test that must.
	known := slices.DeleteFunc(slices.Clone(s.tests), func(c *candidate) bool { return s.guardsNew && c.Runs == 0 })
	running := slices.DeleteFunc(slices.Clone(known), func(c *candidate) bool { return c.leftOut != "" })
	switch cut := s.setting.Cut; cut.Kind {
	case NoCut:
	case ByRecall:
		cutByRisk(running, riskToLeave(cut.Value, s.history.tests.OnsetSizes()))
	case ByTime:
		// Seconds mean nothing for tests that have never been timed.
		if slices.ContainsFunc(known, func(c *candidate) bool { return !math.IsNaN(c.Seconds) }) {
			cutByTime(running, known, cut.Value, fmt.Sprintf("does not fit in %.4g s", cut.Value))
		}
	case ByPercent:
		total := 0.0
		for _, c := range known {
			total += c.cost
		}
		cutByTime(running, known, total*cut.Value/100, fmt.Sprintf("does not fit in %.4g%% of the suite's time", cut.Value))
	}
}

// riskToLeave returns the largest share of the risk that can be left out at a
// recall. A build is missed only if all of its newly failing tests are, so a
// suite whose tests have tended to break together can leave more. Three lone
// failures are assumed besides, which with no history gives 1 - recall.
func riskToLeave(recall float64, onsetSizes []int) float64 {
	const assumed = 3
	missed := func(share float64) float64 {
		sum := assumed * share
		for _, size := range onsetSizes {
			sum += math.Pow(share, float64(size))
		}
		return sum / float64(assumed+len(onsetSizes))
	}
	low := 1 - recall
	high := 1.0
	for range 20 {
		if middle := (low + high) / 2; missed(middle) <= 1-recall {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

// cutByRisk drops the end of the order, up to a share of the risk. Tests that
// are failing or have never run always stay, and their risk, which would hide
// that of a new failure, is not counted. The first of the others stays too.
func cutByRisk(tests []*candidate, share float64) {
	tests = slices.DeleteFunc(tests, func(c *candidate) bool { return c.guarded || c.Failing || c.open || c.Runs == 0 })
	allowance := 0.0
	for _, c := range tests {
		allowance += share * c.risk
	}
	for i := len(tests) - 1; i > 0; i-- {
		allowance -= tests[i].risk
		if allowance < 0 {
			return
		}
		tests[i].leaveOut("has too little risk for its time at this recall")
	}
}

// Unit returns what a runner can leave out: a file or, in Go, a package.
func Unit(test string) string {
	if strings.HasSuffix(test, "_test.go") {
		return path.Dir(test) + "/"
	}
	return test
}

// cutByTime takes each unit of tests in turn if it still fits. Guarded tests
// are paid for first, and one unit always runs. all holds the tests that are out already, too.
func cutByTime(tests, all []*candidate, seconds float64, reason string) {
	seconds *= 1 + 1e-9 // A sum's rounding must not cost the last test its place.
	costs := make(map[string]float64, len(all))
	taken := map[string]bool{}
	for _, c := range all {
		costs[Unit(c.id)] += c.cost
	}
	take := func(c *candidate) {
		if name := Unit(c.id); !taken[name] {
			seconds = seconds - costs[name]
			taken[name] = true
		}
	}
	for _, c := range tests {
		if c.guarded {
			take(c)
		}
	}
	for _, c := range tests {
		if costs[Unit(c.id)] <= seconds {
			take(c)
		}
	}
	if len(taken) == 0 && len(tests) > 0 {
		take(tests[0])
	}
	for _, c := range tests {
		if !taken[Unit(c.id)] {
			c.leaveOut(reason)
		}
	}
}
