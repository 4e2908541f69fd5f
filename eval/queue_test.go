package eval

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
)

// replayInPairs replays, in batches of two, four builds of three untimed tests.
func replayInPairs(t *testing.T, strategies ...infer.Strategy) *Result {
	t.Helper()
	project := &datasets.Project{Name: "=p"}
	for id, failing := range []string{"c", "", "ac", "c"} {
		build := datasets.Build{ID: int64(id), Seconds: 1}
		for _, name := range []string{"+a", "b", "c"} {
			result := datasets.TestResult{Test: name, Seconds: math.NaN(), Failed: strings.ContainsAny(failing, name)}
			build.Tests = append(build.Tests, result)
		}
		project.Builds = append(project.Builds, build)
	}

	experiment := Experiment{Projects: []*datasets.Project{project}, BatchSizes: []int{2}}
	for _, strategy := range strategies {
		experiment.TestPolicies = append(experiment.TestPolicies, TestPolicies(infer.Technique(strategy), nil)...)
	}
	return evaluate(t, experiment, embeddedBundle(t))
}

// Nothing is known in the first batch, so its one failure gains nothing. In the second, build R fails a and c, and
// build S fails c. The failures run in these places:
//
//	BatchedFIFO     Ra Sa Rb Sb Rc Sc    Ra 1, Rc 5, Sc 6
//	GoogleTCP       Rc Sc Ra Sa Rb Sb    gains -2, 4, 4
//	DynaQFocus      Ra Rb Rc Sa Sb Sc    gains 0, 2, 0
//	DynaQFocusFail  Rc Ra Rb Sc Sa Sb    gains -1, 4, 2
func TestQueues(t *testing.T) {
	result := replayInPairs(t,
		infer.StrategyBatchedFIFO, infer.StrategyGoogleTCP, infer.StrategyDynaQFocus, infer.StrategyDynaQFocusFail)
	metrics := result.Metrics().Tests

	var gains []QueueGain
	for _, queue := range metrics.Queues {
		gains = append(gains, queue.QueueGain)
	}
	wantGains := []QueueGain{
		{GainedRunOrder: 0, PercentageGain: -1},
		{GainedRunOrder: 2, PercentageGain: 0},
		{GainedRunOrder: 0, PercentageGain: -1},
		{GainedRunOrder: 1, PercentageGain: -0.5},
	}
	if diff := cmp.Diff(wantGains, gains); diff != "" {
		t.Error(diff)
	}

	wantCounts := []FailureCount{{Failures: 0, Builds: 1}, {Failures: 1, Builds: 2}, {Failures: 2, Builds: 1}}
	if diff := cmp.Diff(wantCounts, metrics.FailuresPerBuild[0].Counts); diff != "" {
		t.Error(diff)
	}
}

func TestScoresOfTimeAreUndefinedWithoutDurations(t *testing.T) {
	scores := replayInPairs(t, infer.StrategyBatchedFIFO).Metrics().Tests.Settings[0]
	if scores.APFDc.Value.Decimal() != "-" || scores.SavedTime.Percent() != "-" || scores.POpt.Decimal() != "-" {
		t.Errorf("got %+v", scores.TestScores)
	}
}

func TestPercentageGainFollowsTheSlidesTable(t *testing.T) {
	for _, c := range []struct{ gained, gainedByGoogleTCP, want Number }{
		{gained: 310, gainedByGoogleTCP: 8927, want: -0.9652},
		{gained: 9407, gainedByGoogleTCP: 8927, want: 0.0537},
		{gained: 113, gainedByGoogleTCP: 57, want: 0.9824},
		{gained: 221, gainedByGoogleTCP: 57, want: 2.8771},
	} {
		if got := newQueueGain(c.gained, c.gainedByGoogleTCP).PercentageGain; !cmp.Equal(c.want, got, within(1e-4)) {
			t.Errorf("%v against %v gives %v, want %v", c.gained, c.gainedByGoogleTCP, got, c.want)
		}
	}
}
