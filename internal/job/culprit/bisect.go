package culprit

// This file chooses the next commit to test, from what the tests so far have shown. It trusts no single run.

import (
	"math"
	"slices"
)

// suspect is one commit of a chain, and what has become of one test there.
type suspect struct {
	// weight is in proportion to the chance that this commit broke the test.
	weight           float64
	passes, failures int
	// untestable means that the test could not be run at all.
	untestable bool
}

// lead is how many more times the test has failed than passed.
func (s suspect) lead() int { return s.failures - s.passes }

func (s suspect) isTied() bool { return s.passes > 0 && s.lead() == 0 && !s.untestable }

func (s suspect) isUntried() bool { return s.passes+s.failures == 0 && !s.untestable }

// step is what a bisection needs next: another run, or none.
type step struct {
	// verdict is empty while the commit at the place probe is to be run.
	verdict Verdict
	probe   int
	// For the verdict Commit, the test passes at the place good and fails at the place bad.
	// Any commits between those are untestable.
	good, bad int
}

const (
	// leastLead is the lead in failures at the culprit, and in passes at its parent, that blames it.
	// A test that flakes one time in ten misleads twice in a row one time in a hundred.
	leastLead = 2
	// mostLead is the lead that is asked for once the test has been seen to flake several times.
	mostLead = 4
	// A test is flaky once this many runs, and one run in oneFlakeIn, have gone against others of the same commit.
	leastFlakes, oneFlakeIn = 5, 4
)

// nextStep takes a chain whose first commit is thought to pass, and whose last has been run.
// current is the place of the commit that is checked out, which is the cheapest to run again.
func nextStep(chain []suspect, current int) step {
	runs, flakes := 0, 0
	for _, commit := range chain {
		runs += commit.passes + commit.failures
		flakes += min(commit.passes, commit.failures)
	}
	if flakes >= leastFlakes && flakes*oneFlakeIn >= runs {
		return step{verdict: Flaky}
	}
	if tied := slices.IndexFunc(chain, suspect.isTied); tied >= 0 {
		return step{probe: tied}
	}

	// If a test was broken, mended and broken again, the last breakage is the one that still holds.
	good := lastIndex(chain, func(commit suspect) bool { return commit.lead() < 0 })
	wantedLead := min(leastLead+flakes+countFailing(chain[:max(good, 0)]), mostLead)
	if good == len(chain)-1 {
		return confirm(chain, wantedLead, step{verdict: Flaky}, good)
	}
	bad := good + 1 + slices.IndexFunc(chain[good+1:], func(commit suspect) bool { return commit.lead() > 0 })
	if bad == 0 {
		return confirm(chain, wantedLead, step{verdict: Before}, bad)
	}

	good = max(good, 0)
	if probe, found := splitByWeight(chain, good, bad); found {
		return step{probe: probe}
	}
	blame := step{verdict: Commit, good: good, bad: bad}
	if current == good {
		return confirm(chain, wantedLead, blame, good, bad)
	}
	return confirm(chain, wantedLead, blame, bad, good)
}

// confirm returns the conclusion once the runs at each of some places agree by a lead.
func confirm(chain []suspect, lead int, conclusion step, places ...int) step {
	for _, place := range places {
		commit := chain[place]
		if !commit.untestable && max(commit.lead(), -commit.lead()) < lead {
			return step{probe: place}
		}
	}
	return conclusion
}

// splitByWeight returns the untried commit between good and bad whose run rules out nearest to half of the weight.
func splitByWeight(chain []suspect, good, bad int) (probe int, found bool) {
	total := 0.0
	for _, commit := range chain[good+1 : bad+1] {
		total += commit.weight
	}
	upToHere := 0.0
	leastImbalance := math.Inf(1)
	for i := good + 1; i < bad; i++ {
		upToHere += chain[i].weight
		imbalance := math.Abs(2*upToHere - total)
		if chain[i].isUntried() && imbalance < leastImbalance {
			probe, found = i, true
			leastImbalance = imbalance
		}
	}
	return probe, found
}

func lastIndex(chain []suspect, matches func(suspect) bool) int {
	for i, commit := range slices.Backward(chain) {
		if matches(commit) {
			return i
		}
	}
	return -1
}

func countFailing(chain []suspect) (count int) {
	for _, commit := range chain {
		if commit.lead() > 0 {
			count++
		}
	}
	return count
}
