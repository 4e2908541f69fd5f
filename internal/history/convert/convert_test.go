package convert_test

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/convert"
	"github.com/cisave/cisave/internal/history/historytest"
	"github.com/cisave/cisave/internal/job/pipeline"
)

func TestOnlyFullRunsOfCommitsBecomeBuilds(t *testing.T) {
	runs := make([]history.Run, 6)
	for day := range runs {
		runs[day] = historytest.FullRun(day, "main", history.Passed).Run
	}
	runs[1].Suite.ID = "another suite"
	runs[1].Commit = runs[0].Commit
	runs[1].StartedAt = runs[0].StartedAt
	runs[2].Status = history.Failed
	runs[3].Action = infer.Partial
	runs[4].Uncommitted = "notes.txt"
	runs[5].Imported = true

	project, counts := convert.ToProject("shop", runs, history.FileLog{})
	want := convert.Counts{Builds: 2, Failed: 1, Merged: 1, Reduced: 1, Uncommitted: 1, Seeded: 1}
	if counts != want || project.Name != "shop" {
		t.Errorf("got %+v, want %+v", counts, want)
	}
	if project, _ := convert.ToProject("shop", runs[3:], history.FileLog{}); project != nil {
		t.Errorf("without a full run, the project is %+v", project)
	}
}

func TestAFailedShardOfAPullRequestHasItsHeadAndNoTime(t *testing.T) {
	run := historytest.FullRun(0, "pull request 7", history.Failed).Run
	run.PullRequest = 7
	run.Head = "head"
	run.Shard = pipeline.Shard{Index: 1, Count: 2}
	run.Seconds = new(30.0)

	project, _ := convert.ToProject("shop", []history.Run{run}, history.FileLog{})
	build := project.Builds[0]
	if build.Commit != "head" || build.Branch != "" || !build.Failed || !math.IsNaN(build.Seconds) {
		t.Errorf("got %+v", build)
	}
}

func TestBuildsBecomeImportedRuns(t *testing.T) {
	project := &datasets.Project{Builds: []datasets.Build{
		{Commit: "commit 0", Branch: "main", StartedAt: historytest.Day(0), Seconds: 60},
		{Commit: "commit 1", Branch: "main", StartedAt: historytest.Day(1), Seconds: math.NaN(), Failed: true},
	}}
	want := []history.Record{
		historytest.FullRun(0, "main", history.Passed),
		historytest.FullRun(1, "main", history.Failed),
	}
	want[0].Seconds = new(60.0)
	for i := range want {
		want[i].Imported = true
		want[i].Tree = ""
	}

	got := convert.ToRecords(project, historytest.Suite)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if suite := convert.ToRecords(project, history.Suite{})[0].Suite; suite.ID != "" || suite.Label == "" {
		t.Errorf("runs that teach every suite are of %+v", suite)
	}
}
