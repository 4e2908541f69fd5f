package mining

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/internal/lab/workers"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/repo/mine"
	"github.com/cisave/cisave/internal/testenv"
)

func addProject(t *testing.T, dataset store.Dataset, name, commit string) {
	t.Helper()
	project := &datasets.Project{Name: name, Builds: []datasets.Build{{ID: 1, Commit: commit}}}
	testenv.Must(dataset.AddBuilds([]*datasets.Project{project}))(t)
}

// newTestJob returns a job for three projects with one build each. The first has its commit in the listed repository,
// the second does not, and the third has no repository.
func newTestJob(t *testing.T) *Job {
	t.Helper()
	repo := gittest.New(t)
	dataset := store.Dataset(t.TempDir())
	addProject(t, dataset, "mined", repo.Commit("Start", gittest.Files{"a.py": "x = 1\n"}))
	addProject(t, dataset, "stranger", strings.Repeat("a", 40))
	addProject(t, dataset, "unlisted", "")

	list := strings.ReplaceAll("MINED\tREPO\nstranger\tREPO\nabsent\tREPO\n", "REPO", repo.Dir)
	return testenv.Must(NewJob(dataset, testenv.WriteFile(t, "repos.tsv", list)))(t)
}

func TestAProblemStopsNoOtherProject(t *testing.T) {
	job := newTestJob(t)
	var projects []ProjectReport
	for number := range job.Targets {
		projects = append(projects, testenv.Must(job.Task(t.Context(), number))(t))
	}
	report := NewReport(projects)

	noCommits := job.Targets[1].Repository + " has none of its builds' commits"
	unmined := datasets.Coverage{Builds: 1}
	want := Report{
		Coverage: datasets.Coverage{Builds: 3, MinedBuilds: 1},
		Projects: []ProjectReport{
			{Project: "mined", NewCommits: 1, Coverage: datasets.Coverage{Builds: 1, MinedBuilds: 1}},
			{Project: "stranger", Problem: noCommits, Coverage: unmined},
			{Project: "unlisted", Problem: "no repository is listed for it", Coverage: unmined},
		},
	}
	if diff := cmp.Diff(want, report); diff != "" {
		t.Error(diff)
	}
	if !report.AnyMined() || NewReport(projects[1:]).AnyMined() {
		t.Error("AnyMined does not follow the first project")
	}
}

func TestCommitsAreMinedAgainOnlyAfterAnotherVersion(t *testing.T) {
	job := newTestJob(t)
	newCommits := func() int { return testenv.Must(job.Task(t.Context(), 0))(t).NewCommits }
	newCommits()
	if got := newCommits(); got != 0 {
		t.Errorf("a second run mines %d commits", got)
	}

	project := testenv.Must(job.Dataset.Load())(t)[0]
	testenv.Check(t, job.Dataset.WriteCommits(project, mine.Version-1))
	if got := newCommits(); got != 1 {
		t.Errorf("after an older miner, a run mines %d commits", got)
	}
}

// sendToWorker returns the job as a worker gets it. That works only if the job's type has been registered.
func sendToWorker(t *testing.T, job workers.Job[ProjectReport]) workers.Job[ProjectReport] {
	t.Helper()
	var wire bytes.Buffer
	testenv.Check(t, gob.NewEncoder(&wire).Encode(&job))
	var received workers.Job[ProjectReport]
	testenv.Check(t, gob.NewDecoder(&wire).Decode(&received))
	return received
}

func TestAWorkerReadsTheDatasetItself(t *testing.T) {
	job := newTestJob(t)
	if report := testenv.Must(sendToWorker(t, job).Task(t.Context(), 0))(t); report.MinedBuilds != 1 {
		t.Errorf("got %+v", report)
	}

	addProject(t, job.Dataset, "added", "")
	_, err := sendToWorker(t, job).Task(t.Context(), 0)
	if err == nil || !strings.Contains(err.Error(), "has changed since the command read it") {
		t.Errorf("after another import, got %v", err)
	}
}

func TestAnInterruptionIsAnErrorAndNoProblem(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := newTestJob(t).Task(ctx, 0); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
