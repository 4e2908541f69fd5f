package eval

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
)

// Every expected value in this file was worked by hand.

var sameFigure = cmp.Comparer(func(a, b Figure) bool {
	return math.Abs(float64(a-b)) < 1e-9 || (math.IsNaN(float64(a)) && math.IsNaN(float64(b)))
})

func TestFiguresOfOneOrder(t *testing.T) {
	// y failed before, z passes on this commit later, and only w's failure is both new and true.
	results := []datasets.TestResult{{Test: "x", Seconds: 24}, {Test: "y", Seconds: 6, Failed: true}, {Test: "z", Seconds: 60, Failed: true}, {Test: "w", Seconds: 30, Failed: true}}
	project := &datasets.Project{Builds: []datasets.Build{
		{Commit: "1", Tests: results[1:2]}, {Commit: "2", Tests: results}, {Commit: "2", Tests: []datasets.TestResult{{Test: "z", Seconds: 60}}},
	}}
	tally := testTally{truth: newProjectTruth(project), slipCost: 13.1, Timed: true}
	risks := []infer.TestPlan{{Risk: new(0.5)}, {Risk: new(0.02)}, {Risk: new(0.03)}, {Risk: new(0.0)}}
	// y and x run, and w and z are left out.
	tally.add(replay.TestOrder{Build: 1, Tests: []int32{1, 0, 3, 2}, Selected: 2}, infer.Plan{Tests: risks})

	got := tally.figures(project, 1)
	alone := func(value Figure) Estimate { return Estimate{value, [2]Figure{Undefined(), Undefined()}} }
	want := TestFigures{
		APFD: alone(1 - (0.5+2.5+3.5)/12), APFDc: alone(1 - (3+45+90)/360.0), APFDcNew: alone(1 - (45+90)/240.0),
		SavedTime: 0.75, SkippedTests: 0.5, TestRecall: 1.0 / 3, SlipThroughs: 0.5,
		Caught: Estimate{1, [2]Figure{0.2065493144, 1}}, CaughtNew: Estimate{0, [2]Figure{0, 0.7934506856}},
		// Half a minute and a slip-through, against two minutes and an inspection.
		CostReduction: 1 - (0.5+13.1)/(2+30),
		// y ends after 6 s, against 30 s in the original order and 84/3 + 36/2 in a random one.
		SoonerThanOriginal: 1 - 6.0/30, SoonerThanRandom: 1 - 6.0/46, POpt: (1 - (3+45)/240.0) / (1 - (3+21)/240.0),
	}
	// The failures end after 5%, 50% and all of the time.
	for step := range want.FoundByTime {
		want.FoundByTime[step] = Figure(min(step/3, 1)+step/25) / 3
	}
	if diff := cmp.Diff(want, got.TestFigures, sameFigure); diff != "" || got.FalsePositives != 1 {
		t.Errorf("%d false positives: %s", got.FalsePositives, diff)
	}
	if diff := cmp.Diff([]RiskBand{{1e-4, 1, 0, 1}, {0.1, 2, 0.05, 1}, {1, 1, 0.5, 1}}, got.Calibration); diff != "" {
		t.Error(diff)
	}
}

func TestRandomFirstFailureIsTheMeanOverAllOrders(t *testing.T) {
	tests := order{{seconds: 1}, {seconds: 2, truePositive: true}, {seconds: 4}, {seconds: 8, truePositive: true}, {seconds: 16}}
	var sum float64
	var permute func(from int)
	permute = func(from int) {
		if from == len(tests) {
			sum += tests.firstFailure()
		}
		for i := from; i < len(tests); i++ {
			tests[from], tests[i] = tests[i], tests[from]
			permute(from + 1)
			tests[from], tests[i] = tests[i], tests[from]
		}
	}
	permute(0)
	if sum/120 != tests.randomFirstFailure() {
		t.Errorf("got %v, want %v", tests.randomFirstFailure(), sum/120)
	}
}

func TestEveryProjectCountsOnce(t *testing.T) {
	got := meanOfMeans(1, []float64{0, 0, 0, 0, 0, 0}, nil, []float64{1})
	// A quarter of the draws hold only the first, and a quarter only the last.
	if want := (Estimate{0.5, [2]Figure{0, 1}}); got != want {
		t.Errorf("got %v", got)
	}
}

func queueResult(t *testing.T, techniques ...infer.Strategy) *Result {
	t.Helper()
	project := &datasets.Project{Name: "=p"}
	for i, failed := range []string{"c", "", "ac", "c"} {
		build := datasets.Build{ID: int64(i), Seconds: 1}
		for _, name := range []string{"+a", "b", "c"} {
			build.Tests = append(build.Tests, datasets.TestResult{Test: name, Seconds: math.NaN(), Failed: strings.ContainsAny(failed, name)})
		}
		project.Builds = append(project.Builds, build)
	}
	x := Experiment{Projects: []*datasets.Project{project}, Batches: []int{2}}
	for _, technique := range techniques {
		x.Arms = append(x.Arms, TestArms(infer.Technique(technique), nil)...)
	}
	return run(t, x, testenv.Must(models.Open(models.DefaultBundle))(t))
}

func run(t *testing.T, x Experiment, bundle *models.Bundle) *Result {
	t.Helper()
	x.Deal(1)
	return &Result{x, []ProjectResult{x.Replay(testenv.Must(x.NewDecider(bundle, nil))(t), x.Projects[0])}}
}

// Nothing is known in the first batch, so its one failure gains nothing. In the
// second, where R fails a and c and S fails c, the failures run in these places:
//
//	BatchedFIFO     Ra Sa Rb Sb Rc Sc    Ra 1, Rc 5, Sc 6
//	GoogleTCP       Rc Sc Ra Sa Rb Sb    gains -2, 4, 4
//	DynaQFocus      Ra Rb Rc Sa Sb Sc    gains 0, 2, 0
//	DynaQFocusFail  Rc Ra Rb Sc Sa Sb    gains -1, 4, 2
func TestQueues(t *testing.T) {
	metrics := queueResult(t, infer.StrategyBatchedFIFO, infer.StrategyGoogleTCP, infer.StrategyDynaQFocus, infer.StrategyDynaQFocusFail).Metrics().Tests
	var got []QueueGain
	for _, queue := range metrics.Queues {
		got = append(got, queue.QueueGain)
	}
	if diff := cmp.Diff([]QueueGain{{0, -1}, {2, 0}, {0, -1}, {1, -0.5}}, got); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]FailureCount{{0, 1}, {1, 2}, {2, 1}}, metrics.FailuresPerBuild[0].Counts); diff != "" {
		t.Error(diff)
	}
	if s := metrics.Settings[0]; s.APFDc.Value.Decimal()+s.SavedTime.Percent()+s.POpt.Decimal() != "---" {
		t.Errorf("without durations, got %+v", s.TestFigures)
	}
}

func TestPercentageGainFollowsTheSlidesTable(t *testing.T) {
	for want, gains := range map[Figure][2]Figure{-0.9652: {310, 8927}, 0.0537: {9407, 8927}, 0.9824: {113, 57}, 2.8771: {221, 57}} {
		if got := newQueueGain(gains[0], gains[1]).PercentageGain; math.Abs(float64(got-want)) > 1e-4 {
			t.Errorf("%v gives %v", gains, got)
		}
	}
}

func TestOrdersStayTextInASpreadsheet(t *testing.T) {
	var out strings.Builder
	testenv.Check(t, queueResult(t, infer.StrategyGoogleTCP).WriteOrders(&out))
	if got := out.String(); !strings.HasPrefix(got, "project,build,strategy,test,selected\n'=p,0,googletcp,'+a,true\n") || !strings.Contains(got, "true\n'=p,1,googletcp,c,true\n'=p,1,googletcp,'+a") {
		t.Errorf("got %q", got)
	}
}

func TestOnlyModelsThatDecideCanFlatter(t *testing.T) {
	project := &datasets.Project{Name: "p", Builds: []datasets.Build{{Tests: []datasets.TestResult{{Test: "a"}}}}}
	bundle := testenv.Must(models.Open(models.DefaultBundle))(t)
	bundle.Machalica19.Training.Projects = []string{"p"}
	for technique, want := range map[infer.Strategy]int{infer.StrategyHybridTestSkip: 1, "hybridcisave": 1, infer.StrategyCISave: 0, infer.StrategyPrio: 0} {
		x := Experiment{Projects: []*datasets.Project{project}, Arms: TestArms(infer.Technique(technique), nil)}
		if got := run(t, x, bundle).Metrics().InSample; len(got) != want {
			t.Errorf("%s: got %v", technique, got)
		}
	}
}
