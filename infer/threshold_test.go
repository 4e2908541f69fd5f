package infer

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/internal/testenv"
)

func ranAtRisk(risk float64, failed bool) features.Run {
	forecast := features.Forecast{Counts: true, Risk: risk}
	return features.Run{Failed: failed, Prediction: features.Prediction{Forecast: forecast}}
}

func skippedAtRisk(risk float64) features.Run {
	forecast := features.Forecast{Counts: true, Risk: risk, Skips: true}
	return features.Run{Skipped: true, Prediction: features.Prediction{Forecast: forecast}}
}

// thresholdAt95 is the threshold for a recall of 0.95.
func thresholdAt95(misses *features.Misses) float64 {
	threshold, _ := thresholdForMisses(misses, 0.05)
	return threshold
}

func TestThresholdOfANewSuite(t *testing.T) {
	// That is 0.6 × √(0.01 × 4.6 / 40).
	if got := fmt.Sprintf("%.5f", thresholdOfAccount(&features.MissAccount{}, 0.01)); got != "0.02035" {
		t.Errorf("at a recall of 0.99, got %s", got)
	}
	if got := thresholdOfAccount(&features.MissAccount{}, 0); got != 0 {
		t.Errorf("at a recall of 1, got %v", got)
	}
}

func TestAHigherRecallNeverRaisesTheThreshold(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		amount := rapid.Float64Range(0, 500)
		account := &features.MissAccount{
			Builds:          2000,
			Seen:            amount.Draw(t, "seen"),
			SkippedRisk:     amount.Draw(t, "risk"),
			KnownMisses:     amount.Draw(t, "known"),
			CheckedRisk:     amount.Draw(t, "checked"),
			CheckedFailures: amount.Draw(t, "failed"),
		}
		manyMisses := rapid.Float64Range(0, 1).Draw(t, "many")
		fewMisses := rapid.Float64Range(0, manyMisses).Draw(t, "few")
		loose := thresholdOfAccount(account, manyMisses)
		strict := thresholdOfAccount(account, fewMisses)
		if math.IsNaN(strict+loose) || strict > loose*(1+1e-12) || loose >= 1 {
			t.Fatalf("got %v and %v", strict, loose)
		}
	})
}

func TestOldMissesAreOwedButOldFailuresBuyNothing(t *testing.T) {
	// Half of the first 500 builds are like the given one, and the next 2000 pass.
	longAfter := func(old features.Run) *features.Misses {
		var history features.History
		for i := range 2500 {
			if i < 500 && i%2 == 0 {
				history.Observe(old)
			} else {
				history.Observe(ranAtRisk(0, false))
			}
		}
		return history.Misses()
	}
	quiet := longAfter(ranAtRisk(0, false))
	failures := longAfter(ranAtRisk(0, true))
	misses := longAfter(skippedAtRisk(0.1))

	afterFailures := thresholdAt95(failures)
	if afterFailures > 1.1*thresholdOfAccount(&quiet.Recent, 0.075) {
		t.Errorf("old failures raise the threshold to %v", afterFailures)
	}
	if afterFailures > thresholdOfAccount(&failures.Long, 0.05)/2 {
		t.Errorf("the recent account does not hold down a threshold of %v", afterFailures)
	}
	if thresholdAt95(misses) > thresholdAt95(quiet)/2 {
		t.Errorf("the threshold is %v after old misses, and %v without", thresholdAt95(misses), thresholdAt95(quiet))
	}
}

// In these synthetic suites the model's risks are right, or four times too low.
func TestAuditsKeepTheRecallOfASuiteThatTheModelMisjudges(t *testing.T) {
	const fixedThreshold = 0.03
	for _, factor := range []float64{1, 4} {
		var history features.History
		var failures, missed, missedAtFixed, skips float64
		random := rand.New(rand.NewPCG(1, 0))
		for range 20000 {
			risk := min(0.24, 0.04*math.Exp(1.2*random.NormFloat64()))
			failed := random.Float64() < risk*factor
			audit := random.IntN(20) == 0
			failures += features.Bit(failed)
			missedAtFixed += features.Bit(failed && !audit && risk < fixedThreshold)
			if audit || risk >= thresholdAt95(history.Misses()) {
				history.Observe(ranAtRisk(risk, failed))
				continue
			}
			history.Observe(skippedAtRisk(risk))
			skips++
			missed += features.Bit(failed)
		}
		if missed/failures > 0.06 || skips < 2000 || missedAtFixed/failures < 0.07 {
			const text = "risks %v times too low: %v skips missed %v of %v failures, and a fixed threshold %v"
			t.Errorf(text, factor, skips, missed, failures, missedAtFixed)
		}
	}
}
