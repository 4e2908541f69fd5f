package infer

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/cisave/cisave/internal/testenv"
)

func built(action Action, failed bool, forecast Forecast) Observation {
	return Observation{Action: action, Failed: failed, Memo: Memo{Forecast: forecast}}
}

func TestLedgerWorkedByHand(t *testing.T) {
	const keep = 1 - 1.0/2000
	for name, c := range map[string]struct {
		builds       []Observation
		seen, missed float64
	}{
		"a skip costs its risk":                 {[]Observation{built(Skip, false, Forecast{true, 0.03, true})}, 0, 0.03},
		"a failure is seen, and then fades":     {[]Observation{built(Run, true, Forecast{Counts: true}), built(Run, false, Forecast{Counts: true})}, keep, 0},
		"so is one in a partial run":            {[]Observation{built(Partial, true, Forecast{true, 0.05, false})}, 1, 0},
		"the default branch buys nothing":       {[]Observation{built(Run, true, Forecast{})}, 0, 0},
		"an observed skip that failed is known": {[]Observation{built(Run, true, Forecast{true, 0.2, true})}, 0, 1},
		"a failed audit raises earlier risks": {
			[]Observation{built(Skip, false, Forecast{true, 0.03, true}), built(Run, true, Forecast{true, 0.02, false})}, 1, 0.03 * keep * 11 / 10.02,
		},
		"a passed audit does not lower them": {[]Observation{built(Skip, false, Forecast{true, 0.03, true}), built(Run, false, Forecast{true, 0.02, false})}, 0, 0.03 * keep},
		"a stored risk is no credit":         {[]Observation{built(Skip, false, Forecast{true, -5, true})}, 0, 0},
	} {
		var l ledger
		for _, build := range c.builds {
			l.observe(build)
		}
		if math.Abs(l.long.seen-c.seen) > 1e-12 || math.Abs(l.long.missed()-c.missed) > 1e-12 {
			t.Errorf("%s: seen %v and missed %v, want %v and %v", name, l.long.seen, l.long.missed(), c.seen, c.missed)
		}
	}
	// 0.35 × √(0.01 × 4.6 / 40)
	if got := fmt.Sprintf("%.5f %v", account{}.threshold(0.01), account{}.threshold(0)); got != "0.01187 0" {
		t.Errorf("a new suite's thresholds are %s", got)
	}
}

func TestAHigherRecallNeverRaisesTheThreshold(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		amount := rapid.Float64Range(0, 500)
		l := account{2000, amount.Draw(t, "seen"), amount.Draw(t, "risk"), amount.Draw(t, "known"), amount.Draw(t, "checked"), amount.Draw(t, "failed")}
		loose := rapid.Float64Range(0, 1).Draw(t, "loose")
		strict := rapid.Float64Range(0, loose).Draw(t, "strict")
		if !(l.threshold(strict) <= l.threshold(loose)*(1+1e-12) && l.threshold(loose) < 1) {
			t.Fatalf("got %v and %v", l.threshold(strict), l.threshold(loose))
		}
	})
}

// threshold is for a recall of 0.95.
func threshold(l ledger) float64 {
	threshold, _ := l.threshold(0.05)
	return threshold
}

func TestOldMissesAreOwedButOldFailuresBuyNothing(t *testing.T) {
	after := func(past Observation) (l ledger) {
		for i := range 2500 {
			if i < 500 && i%2 == 0 {
				l.observe(past)
			} else {
				l.observe(built(Run, false, Forecast{Counts: true}))
			}
		}
		return l
	}
	quiet := after(built(Run, false, Forecast{Counts: true}))
	troubled := after(built(Run, true, Forecast{Counts: true}))
	careless := after(built(Skip, false, Forecast{true, 0.1, true}))
	if threshold(troubled) > 1.1*quiet.recent.threshold(0.075) || threshold(troubled) > troubled.long.threshold(0.05)/2 || threshold(careless) > threshold(quiet)/2 {
		t.Errorf("the threshold is %v after a quiet past, %v after failures, and %v after misses", threshold(quiet), threshold(troubled), threshold(careless))
	}
}

// In these invented suites the model's risks are right, or four times too low.
func TestAuditsKeepTheRecallOfASuiteThatTheModelMisjudges(t *testing.T) {
	for _, factor := range []float64{1, 4} {
		var l ledger
		var failures, missed, missedAtFixed, skips float64
		random := rand.New(rand.NewPCG(1, 0))
		for range 20000 {
			risk := min(0.24, 0.04*math.Exp(1.2*random.NormFloat64()))
			failed := random.Float64() < risk*factor
			audit := random.IntN(20) == 0
			if failed {
				failures++
				if !audit && risk < 0.03 {
					missedAtFixed++
				}
			}
			if audit || risk >= threshold(l) {
				l.observe(built(Run, failed, Forecast{true, risk, false}))
				continue
			}
			l.observe(built(Skip, false, Forecast{true, risk, true}))
			skips++
			if failed {
				missed++
			}
		}
		if missed/failures > 0.06 || skips < 2000 || missedAtFixed/failures < 0.07 {
			t.Errorf("risks %v times too low: %v skips missed %v of %v failures, and a fixed threshold %v", factor, skips, missed, failures, missedAtFixed)
		}
	}
}
