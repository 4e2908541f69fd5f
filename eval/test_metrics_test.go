package eval

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
)

func TestScoresOfOneOrder(t *testing.T) {
	// In the middle build, y has failed before, z passes later on the same commit, and only w's failure is both new
	// and true.
	project := &datasets.Project{Builds: []datasets.Build{
		{Commit: "1", Tests: []datasets.TestResult{{Test: "y", Seconds: 6, Failed: true}}},
		{Commit: "2", Tests: []datasets.TestResult{
			{Test: "x", Seconds: 24},
			{Test: "y", Seconds: 6, Failed: true},
			{Test: "z", Seconds: 60, Failed: true},
			{Test: "w", Seconds: 30, Failed: true},
		}},
		{Commit: "2", Tests: []datasets.TestResult{{Test: "z", Seconds: 60}}},
	}}
	// y and x run, and w and z are left out.
	order := replay.TestOrder{Build: 1, Tests: []int32{1, 0, 3, 2}, Selected: 2}
	risks := []infer.TestPlan{{Risk: new(0.5)}, {Risk: new(0.02)}, {Risk: new(0.03)}, {Risk: new(0.0)}}
	tally := TestTally{SlipCost: 13.1, Timed: true}
	tally.addBuild(newProjectTruth(project).builds[1], order, infer.Plan{Tests: risks})
	got := measureProjectTests(project, &tally, 1)

	want := TestScores{
		APFD:         Estimate{Value: 1 - (0.5+2.5+3.5)/12, Interval: NoInterval()},
		APFDc:        Estimate{Value: 1 - (3+45+90)/360.0, Interval: NoInterval()},
		APFDcNew:     Estimate{Value: 1 - (45+90)/240.0, Interval: NoInterval()},
		SavedTime:    0.75,
		SkippedTests: 0.5,
		Caught:       Estimate{Value: 1, Interval: NewInterval(0.2065493144, 1)},
		CaughtNew:    Estimate{Value: 0, Interval: NewInterval(0, 0.7934506856)},
		TestRecall:   1.0 / 3,
		SlipThroughs: 0.5,
		// The costs are half a minute and a slip-through, against two minutes and an inspection.
		CostReduction: 1 - (0.5+13.1)/(2+30),
		// y ends after 6 s, against 30 s in the original order and 84/3 + 36/2 in a random one.
		SoonerThanOriginal: 1 - 6.0/30,
		SoonerThanRandom:   1 - 6.0/46,
		POpt:               (1 - (3+45)/240.0) / (1 - (3+21)/240.0),
	}
	// The failures end after 5%, 50% and all of the time, which in fiftieths round up to 3, 25 and 50.
	for _, firstStep := range []int{3, 25, 50} {
		for step := firstStep; step <= FoundSteps; step++ {
			want.FoundByTime[step] += 1.0 / 3
		}
	}
	if diff := cmp.Diff(want, got.TestScores, within(1e-9)); diff != "" {
		t.Error(diff)
	}
	if got.FalsePositives != 1 {
		t.Errorf("there are %d false positives", got.FalsePositives)
	}

	wantBands := []RiskBand{
		{Below: 1e-4, Tests: 1, Expected: 0, Failed: 1},
		{Below: 0.1, Tests: 2, Expected: 0.05, Failed: 1},
		{Below: 1, Tests: 1, Expected: 0.5, Failed: 1},
	}
	if diff := cmp.Diff(wantBands, got.Calibration); diff != "" {
		t.Error(diff)
	}
}

// eachPermutation calls visit with every order of the tests from the given place on.
func eachPermutation(tests testOrder, from int, visit func(testOrder)) {
	if from == len(tests) {
		visit(tests)
	}
	for i := from; i < len(tests); i++ {
		tests[from], tests[i] = tests[i], tests[from]
		eachPermutation(tests, from+1, visit)
		tests[from], tests[i] = tests[i], tests[from]
	}
}

func TestMeanTimeToFirstFailureIsThatOfAllOrders(t *testing.T) {
	tests := testOrder{
		{seconds: 1},
		{seconds: 2, truePositive: true},
		{seconds: 4},
		{seconds: 8, truePositive: true},
		{seconds: 16},
	}
	const orders = 5 * 4 * 3 * 2
	sum := 0.0
	eachPermutation(tests, 0, func(order testOrder) { sum += order.timeToFirstFailure() })
	if got := tests.meanTimeToFirstFailure(); got != sum/orders {
		t.Errorf("got %v, want %v", got, sum/orders)
	}
}
