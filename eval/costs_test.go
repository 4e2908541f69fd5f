package eval

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/train"
)

func costsOfSkipping(project *datasets.Project, skipped []bool) []BuildCost {
	result := replay.Result{Skipped: skipped, Excused: make([]bool, len(skipped))}
	return CostsOf(project, Durations(project), result, false)
}

// pushes has a build of ten minutes each hour. An F fails.
func pushes(outcomes string) *datasets.Project {
	project := &datasets.Project{}
	for i, outcome := range outcomes {
		project.Builds = append(project.Builds, datasets.Build{
			Commit:    fmt.Sprint(i),
			Branch:    "main",
			StartedAt: time.Unix(int64(i+1)*3600, 0),
			Seconds:   600,
			Failed:    outcome == 'F',
		})
	}
	return project
}

func flags(letters string, letter rune) []bool {
	var set []bool
	for _, each := range letters {
		set = append(set, each == letter)
	}
	return set
}

func TestScheduledRunsAndSearchesAreTakenFromTheSaving(t *testing.T) {
	// The second is excused, and fails by chance. The seventh is caught up by a scheduled run.
	project := pushes(".F.FFF.F..")
	result := replay.Result{
		Skipped: flags("rssssrssss", 's'),
		Excused: flags(".e........", 'e'),
		Late:    []replay.LateRun{{Build: 6, At: time.Unix(8*3600, 0)}},
	}
	costs := CostsOf(project, Durations(project), result, true)
	// Of the suspects 2 to 5, 3 fails and 2 passes.
	if diff := cmp.Diff(&Search{Culprit: 3, Builds: 2, Seconds: 1200}, costs[5].Search); diff != "" {
		t.Error(diff)
	}

	got := measureProject(project, costs)
	want := []Number{0.8, 0.1, 0.2, 0.5, 1.0 / 5, 1.0 / 4}
	figures := []Number{
		got.SkippedDuration, got.CatchUpDuration, got.SearchDuration, got.SavedDuration,
		got.ObservedBuildFailures, got.ObservedRemainingFailures,
	}
	if diff := cmp.Diff(want, figures, within(1e-12)); diff != "" {
		t.Error(diff)
	}
}

func TestBatchesWorkedByHand(t *testing.T) {
	project := pushes("......F.")
	for _, c := range []struct {
		batch          replay.Batch
		saved, minutes Number
	}{
		{replay.Batch{}, 0, 10},
		// The second batch takes five builds: all four, the first two, the last two, and each of those.
		// The culprit waits an hour for the eighth push, and is named by the fourth of these builds.
		{replay.Batch{Size: 4, Wait: 24 * time.Hour}, 2.0 / 8, 100},
		// Each batch has two pushes, and starts 90 minutes after the first. The last takes three builds.
		{replay.Batch{Size: 4, Wait: 90 * time.Minute}, 2.0 / 8, 110},
		{replay.Batch{Size: 4, Wait: time.Minute}, 0, 11},
	} {
		experiment := Experiment{Projects: []*datasets.Project{project}, Batches: []replay.Batch{c.batch}}
		replayer, err := NewReplayer(experiment, train.CautiousBundle(), nil)
		if err != nil {
			t.Fatal(err)
		}
		got := measureDefaultBranch(project, Durations(project), replayer.Replay(project).Batches[1])
		want := BatchMetrics{
			SavedBuilds: c.saved, SavedDuration: c.saved, Named: 1, MedianDelay: c.minutes, P90Delay: c.minutes,
		}
		if diff := cmp.Diff(want, got, within(1e-12)); diff != "" {
			t.Errorf("%+v: %s", c.batch, diff)
		}
	}
}
