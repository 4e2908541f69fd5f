package doctor

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/jobtest"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

// newTestedShop returns a job on a branch off main, which has passed in full.
func newTestedShop(t *testing.T) (job.Job, *gittest.Repo) {
	j := job.Job{History: t.TempDir(), Now: time.Now}
	repo := jobtest.NewShopTestedBy(t, func(repo *gittest.Repo, report string) {
		j.Dir = repo.Dir
		recordFullPass(t, j, report)
	})
	return j, repo
}

func recordFullPass(t *testing.T, j job.Job, reports ...string) {
	t.Helper()
	options := job.RecordOptions{Job: j, Status: history.Passed, Full: true, Reports: reports}
	testenv.Must(job.Record(t.Context(), options))(t)
}

// expectFinding looks for a text in the findings. If the text is empty, there must be none.
// It passes over the one that every Python suite has whose runs come from Record.
func expectFinding(t *testing.T, j job.Job, want string, command ...string) {
	t.Helper()
	lacksTrace := func(finding Finding) bool { return strings.Contains(finding.Problem, "left no trace") }
	findings := slices.DeleteFunc(Diagnose(t.Context(), j, command), lacksTrace)
	if (len(findings) == 0) != (want == "") || !strings.Contains(fmt.Sprint(findings), want) {
		t.Errorf("got %q, want %q", findings, want)
	}
}

func TestFindingsAboutTheJob(t *testing.T) {
	j, repo := newTestedShop(t)
	expectFinding(t, j, "")
	expectFinding(t, j, "only if it starts a runner", "make", "test")

	withoutRuns := j
	withoutRuns.History = t.TempDir()
	expectFinding(t, withoutRuns, "no run has been recorded")

	inUnknownCI := j
	inUnknownCI.Variables = []string{"CI=true"}
	expectFinding(t, inUnknownCI, "--suite NAME")

	inShallowClone := j
	inShallowClone.Dir = repo.Clone("--depth=1").Dir
	expectFinding(t, inShallowClone, "shallow")
}

func TestFindingsAboutTheRecordedRuns(t *testing.T) {
	j, repo := newTestedShop(t)
	planFile := testenv.WriteFile(t, "plan.json", "")
	for i := range 6 {
		repo.Commit("Settings", gittest.Files{"settings.yml": fmt.Sprint(i)})
		testenv.Must(job.Decide(t.Context(), job.DecideOptions{Job: j, PlanFile: planFile}))(t)
		testenv.Must(job.Record(t.Context(), job.RecordOptions{Job: j, Status: history.Passed, PlanFile: planFile}))(t)
	}
	expectFinding(t, j, "unknown-files fired in 6 of 7")

	dirty := j
	dirty.Suite = "dirty"
	repo.Write(gittest.Files{"downloaded.bin": "x"})
	recordFullPass(t, dirty)
	expectFinding(t, j, `uncommitted files, such as "downloaded.bin"`)
}
