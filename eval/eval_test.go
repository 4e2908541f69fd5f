package eval

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/lab/synthetic/synthetictest"
	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
)

// Every expected value in this file was worked by hand.

func example() (*datasets.Project, []bool) {
	project := &datasets.Project{Name: "=a/b"}
	var skipped []bool
	for i, b := range []struct {
		line         string
		failed, skip bool
		seconds      float64
		tests        int
	}{
		{"main", false, false, 10, 0},
		{"main", true, true, 20, 3},          // first; found 2 builds late
		{"topic", true, true, math.NaN(), 0}, // first; fixed unseen
		{"main", true, true, 20, 0},          // found 1 build late
		{"topic", false, true, 30, 0},
		{"main", true, false, 40, 1},
		{"topic", true, false, 40, 4}, // first
		{"topic", true, true, 20, 0},  // its line ends
	} {
		project.Builds = append(project.Builds, datasets.Build{ID: int64(i), Branch: b.line, Failed: b.failed, Seconds: b.seconds, FailedTestCount: b.tests})
		skipped = append(skipped, b.skip)
	}
	project.Builds[7].FailedTests = []string{"a", "b"}
	return project, skipped
}

var nearly = cmp.Comparer(func(a, b Figure) bool {
	return math.Abs(float64(a-b)) < 1e-12 || (math.IsNaN(float64(a)) && math.IsNaN(float64(b)))
})

func TestProjectFigures(t *testing.T) {
	project, skipped := example()
	want := ProjectFigures{
		Project: "=a/b", Builds: 8, Skipped: 5, Failed: 6, Missed: 4,
		SavedDuration: 110.0 / 200, ObservedBuildFailures: 2.0 / 6, ObservedTestFailures: 5.0 / 10, ObservedFirstFailures: 1.0 / 3,
		Lateness: Lateness{FoundLate: 2, NeverFound: 2, MedianBuildsLate: 1.5, MaxBuildsLate: 2},
		Misses:   []Miss{{1, 2}, {2, 0}, {3, 1}, {7, 0}},
	}
	if diff := cmp.Diff(want, measure(project, Durations(project), skipped), nearly, cmpopts.IgnoreUnexported(want)); diff != "" {
		t.Error(diff)
	}
}

func TestProjectWithoutFailuresIsLeftOutOfSafety(t *testing.T) {
	project, skipped := example()
	spotless := &datasets.Project{Builds: []datasets.Build{{Seconds: 5}}}
	got := summarise(infer.GateSetting{}, []ProjectFigures{measure(project, Durations(project), skipped), measure(spotless, Durations(spotless), []bool{true})})
	// Three builds ran, two of which failed; four failures were skipped.
	want := []Figure{(0.55 + 1) / 2, 1.0 / 3, 1.0 / 3, 2.0 / 3, 1.0 / 3, 4.0 / 9}
	if diff := cmp.Diff(want, []Figure{got.SavedDuration, got.ObservedBuildFailures, got.P10Observed, got.Precision, got.Recall, got.F1}, nearly); diff != "" {
		t.Error(diff)
	}
}

func TestOrderStatistics(t *testing.T) {
	values := []float64{math.NaN()}
	for i := 100; i >= 1; i-- {
		values = append(values, float64(i))
	}
	// Tables of the binomial distribution give ranks 40 and 61 for 100 values.
	if interval := medianInterval(values); Median(values) != 50.5 || tenthPercentile(values) != 11 || interval != [2]Figure{40, 61} {
		t.Errorf("median %v, p10 %v, interval %v", Median(values), tenthPercentile(values), interval)
	}
	if interval := medianInterval(values[:6]); !math.IsNaN(float64(interval[0])) {
		t.Errorf("five values give the interval %v", interval)
	}
}

func TestPercentNeverRoundsToPerfect(t *testing.T) {
	for figure, want := range map[Figure]string{1: "100.0%", 0.99999: "99.9%", 0.1234: "12.3%", 0: "0.0%"} {
		if got := figure.Percent(); got != want {
			t.Errorf("%v reads %s", figure, got)
		}
	}
}

func TestSweepHasThePapersThresholds(t *testing.T) {
	sweep := Sweep(infer.GateHybridCISave)
	if got := sweep[0].String() + " " + sweep[48].String() + " " + sweep[100].String() + " " + sweep[len(sweep)-1].String(); got != "hybridcisave@0 hybridcisave@0.048 hybridcisave@0.1 hybridcisave@1" {
		t.Errorf("got %s", got)
	}
}

func TestSweepOfRecallsHasTheUsualOnes(t *testing.T) {
	sweep := Sweep(infer.GateCISave)
	if !slices.Contains(sweep, infer.AtRecall(0.99)) || !slices.Contains(sweep, infer.AtRecall(0.95)) || sweep[0].String()+" "+sweep[len(sweep)-1].String() != "cisave@0.998 cisave@0.5" {
		t.Errorf("got %v", sweep)
	}
}

func TestPeriodCountsABreakageOnce(t *testing.T) {
	project, skipped := example()
	got := newPeriod(project.Builds, Durations(project), skipped, 1)
	// Two of six failures is one of three breakages, whose Wilson interval is 0.0615 to 0.7923.
	if got.Breakages != 3 || got.Seen.Percent() != "33.3% (6.1% to 79.2%)" || got.Saved.Percent() != "55.0%" {
		t.Errorf("got %+v", got)
	}
}

func TestLaterBuildsHaveNoSayInTheRecommendation(t *testing.T) {
	projects, _ := synthetictest.Projects(t, 1, 240)
	recommend := func(project *datasets.Project) *Recommendation {
		return Experiment{Projects: []*datasets.Project{project}}.Recommend(testenv.Must(infer.NewEngine(testenv.Must(models.Open(models.DefaultBundle))(t)))(t), 0.8)
	}
	before := recommend(projects[0])
	after := recommend(synthetictest.Flipped(projects[0], func(b int) bool { return b >= before.Earlier.Builds }))
	if saved := before.Later.Saved; *before.Recall != *after.Recall || before.Earlier != after.Earlier || before.Later == after.Later || !(saved.Interval[0] < saved.Value && saved.Value < saved.Interval[1]) {
		t.Errorf("went from %+v to %+v", before, after)
	}
}

func TestDecisionsStayTextInASpreadsheet(t *testing.T) {
	project, skipped := example()
	result := Result{Experiment: Experiment{Projects: []*datasets.Project{project}, Settings: Sweep(infer.GateGligoric15)}, Results: []ProjectResult{{Builds: []replay.Result{{Skipped: skipped}}}}}
	var out strings.Builder
	testenv.Check(t, result.WriteDecisions(&out))
	if want := "project,build,setting,action\n'=a/b,0,gligoric15@0.5,run\n'=a/b,1,gligoric15@0.5,skip\n"; !strings.HasPrefix(out.String(), want) {
		t.Errorf("got %q", out.String())
	}
}
