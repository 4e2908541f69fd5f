package eval

import (
	"slices"
	"testing"

	"github.com/cisave/cisave/infer"
)

func TestSweepHasThePapersThresholds(t *testing.T) {
	sweep := Sweep(infer.GateHybridCISave)
	last := len(sweep) - 1
	for i, want := range map[int]string{
		0:    "hybridcisave@0",
		48:   "hybridcisave@0.048",
		100:  "hybridcisave@0.1",
		last: "hybridcisave@1",
	} {
		if got := sweep[i].String(); got != want {
			t.Errorf("setting %d is %s, want %s", i, got, want)
		}
	}
}

func TestSweepOfRecallsHasTheUsualOnes(t *testing.T) {
	sweep := Sweep(infer.GateCISave)
	if !slices.Contains(sweep, infer.AtRecall(0.99)) || !slices.Contains(sweep, infer.AtRecall(0.95)) {
		t.Errorf("0.99 or 0.95 is missing from %v", sweep)
	}
	if sweep[0].String() != "cisave@1" || sweep[len(sweep)-1].String() != "cisave@0.5" {
		t.Errorf("the ends of %v are not 1 and 0.5", sweep)
	}
}

func TestFeaturedSetting(t *testing.T) {
	// Each is featured only if those after it are missing.
	settings := []infer.GateSetting{
		{Gate: infer.GateGligoric15, Threshold: 0.048},
		{Gate: infer.GateHybridCISave, Threshold: 0.1},
		{Gate: infer.GateHybridCISave, Threshold: 0.05},
		infer.AtRecall(0.8),
		infer.AtRecall(0.94),
		infer.AtRecall(0.99),
		infer.AtRecall(0.97),
	}
	for i, want := range settings {
		if got := Featured(settings[:i+1], 0.95); got != want {
			t.Errorf("of %v, %v is featured", settings[:i+1], got)
		}
	}
}
