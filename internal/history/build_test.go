package history_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/historytest"
	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/testenv"
)

func runOnMain(day int, status history.Status) history.Run {
	return historytest.FullRun(day, "main", status).Run
}

// isBase reports whether some runs make a commit a base for the line main.
func isBase(commit string, runs ...history.Run) bool {
	_, passed := history.Fold(runs, history.FileLog{}).History.Passed(commit, "main")
	return passed
}

func TestAPassNeedsEveryShardOfOneBuild(t *testing.T) {
	type shardOfBuild struct{ build, shard int }
	statuses := rapid.SampledFrom([]history.Status{history.Passed, history.Passed, history.Failed, history.Cancelled})
	testenv.Property(t, func(t *rapid.T) {
		var runs []history.Run
		latest := map[shardOfBuild]history.Status{}
		for i := range rapid.IntRange(1, 8).Draw(t, "runs") {
			build := rapid.IntRange(1, 2).Draw(t, "build")
			shard := rapid.IntRange(1, 2).Draw(t, "shard")
			run := runOnMain(0, statuses.Draw(t, "status"))
			run.StartedAt = run.StartedAt.Add(time.Duration(i))
			run.Build = fmt.Sprint(build)
			run.Shard = pipeline.Shard{Index: shard, Count: 2}
			runs = append(runs, run)
			if run.Status != history.Cancelled {
				latest[shardOfBuild{build: build, shard: shard}] = run.Status
			}
		}

		passed := func(build, shard int) bool {
			return latest[shardOfBuild{build: build, shard: shard}] == history.Passed
		}
		someBuildPassed := (passed(1, 1) && passed(1, 2)) || (passed(2, 1) && passed(2, 2))
		anyFailed := slices.ContainsFunc(runs, func(run history.Run) bool { return run.Status == history.Failed })
		shuffled := rapid.Permutation(runs).Draw(t, "order")
		got := isBase("commit 0", shuffled...)
		if got && !someBuildPassed {
			t.Fatalf("the commit is a base, with %v", latest)
		}
		if !got && someBuildPassed && !anyFailed {
			t.Fatalf("the commit is no base, with %v", latest)
		}
	})
}

func TestOnlyALaterAttemptUndoesAFailure(t *testing.T) {
	for attempt, want := range map[string]bool{"first": false, "second": true} {
		failed := runOnMain(0, history.Failed)
		failed.Build = "b"
		failed.Attempt = "first"
		passed := runOnMain(0, history.Passed)
		passed.Build = "b"
		passed.Attempt = attempt
		passed.StartedAt = passed.StartedAt.Add(time.Minute)
		if got := isBase("commit 0", failed, passed); got != want {
			t.Errorf("a pass in the %s attempt makes a base: %v", attempt, got)
		}
	}
}

func TestShardsAddUpToOneBuild(t *testing.T) {
	shard := func(index int, action infer.Action, seconds float64) history.Run {
		run := runOnMain(0, history.Passed)
		run.ID = fmt.Sprint("shard ", index)
		run.Shard = pipeline.Shard{Index: index, Count: 2}
		run.Action = action
		run.Seconds = &seconds
		return run
	}
	runs := []history.Run{shard(2, infer.Skip, 1), shard(1, infer.Run, 4)}

	builds, incomplete := history.Builds(runs[:1])
	if len(builds) != 0 || incomplete != 1 {
		t.Errorf("one shard gives %d builds and %d incomplete ones", len(builds), incomplete)
	}
	builds, incomplete = history.Builds(runs)
	if len(builds) != 1 || incomplete != 0 {
		t.Fatalf("both shards give %d builds and %d incomplete ones", len(builds), incomplete)
	}
	build := builds[0]
	if diff := cmp.Diff([]string{"shard 1", "shard 2"}, build.RunIDs()); diff != "" {
		t.Error(diff)
	}
	seconds, known := build.Seconds()
	if seconds != 5 || !known || build.Action() != infer.Partial || build.IsFullPass() {
		t.Errorf("the build has the action %s, and took %v s", build.Action(), seconds)
	}
}

func TestOfRunsThatStartTogetherTheFailureIsLast(t *testing.T) {
	failed := runOnMain(1, history.Failed)
	failed.ID = "a"
	passed := runOnMain(1, history.Passed)
	passed.ID = "b"
	earlier := runOnMain(0, history.Failed)

	got := history.OldestFirst([]history.Run{failed, passed, earlier})
	if diff := cmp.Diff([]history.Run{earlier, passed, failed}, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheSuiteThatRanLastIsFirst(t *testing.T) {
	lint := runOnMain(1, history.Passed)
	lint.Suite.ID = "lint"
	unit := runOnMain(0, history.Passed)
	laterUnit := runOnMain(2, history.Passed)

	got := history.BySuite([]history.Run{lint, unit, laterUnit})
	if diff := cmp.Diff([][]history.Run{{unit, laterUnit}, {lint}}, got); diff != "" {
		t.Error(diff)
	}
}
