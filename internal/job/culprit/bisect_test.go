package culprit

import (
	"math/rand/v2"
	"testing"
)

// simulate bisects a synthetic chain, after a first run of its tip. It returns the last step, and the number of runs.
func simulate(chain []suspect, fails func(place int) bool) (step, int) {
	next := step{probe: len(chain) - 1}
	for runs := 0; ; runs++ {
		if next.verdict != "" {
			return next, runs
		}
		if fails(next.probe) {
			chain[next.probe].failures++
		} else {
			chain[next.probe].passes++
		}
		next = nextStep(chain, next.probe)
	}
}

func alike(commits int) []suspect {
	chain := make([]suspect, commits+1)
	for i := range chain {
		chain[i].weight = 1
	}
	return chain
}

func TestASteadyTestAlwaysNamesItsCulprit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		chain := alike(1 + random.IntN(16))
		// Weights that mislead may cost runs, but must not change the answer.
		for i := range chain {
			chain[i].weight = random.ExpFloat64() * random.ExpFloat64()
		}
		culprit := random.IntN(len(chain))
		want := step{verdict: Commit, good: culprit - 1, bad: culprit}
		if culprit == 0 {
			want = step{verdict: Before}
		}
		if got, _ := simulate(chain, func(place int) bool { return place >= culprit }); got != want {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	}
}

func TestTheRightSuspicionNeedsFiveRuns(t *testing.T) {
	chain := alike(16)
	chain[5].weight = 1000
	if got, runs := simulate(chain, func(place int) bool { return place >= 5 }); got.bad != 5 || runs != 5 {
		t.Errorf("got %+v after %d runs", got, runs)
	}
}

func TestAFlakyTestSeldomBlamesAnInnocentCommit(t *testing.T) {
	const trials = 20000
	for name, failsAfter := range map[string]float64{"never broken": 0.1, "broken": 1, "broken, and flaky too": 0.9} {
		random := rand.New(rand.NewPCG(1, 2))
		innocent, named := 0, 0
		for range trials {
			chain := alike(8 + random.IntN(9))
			culprit := 1 + random.IntN(len(chain)-1)
			got, _ := simulate(chain, func(place int) bool {
				if place >= culprit {
					return random.Float64() < failsAfter
				}
				return random.Float64() < 0.1
			})
			switch {
			case got.verdict == Commit && got.bad == culprit && failsAfter > 0.1:
				named++
			case got.verdict == Commit:
				innocent++
			}
		}
		t.Logf("%s: of %d trials, %d named the culprit and %d an innocent commit", name, trials, named, innocent)
		if innocent > trials*3/100 || (failsAfter > 0.1 && named < trials*9/10) {
			t.Fail()
		}
	}
}
