package lab

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/datasets/githubruns"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

// savedRuns are made-up runs of GitHub Actions. They start an hour apart, and each takes a minute.
var savedRuns = []struct {
	workflow, event, commit, conclusion string
	attempt                             int
}{
	{workflow: "CI", event: "push", commit: "a", conclusion: "success", attempt: 1},
	{workflow: "Lint", event: "push", commit: "a", conclusion: "failure", attempt: 1},
	{workflow: "CI", event: "schedule", commit: "a", conclusion: "success", attempt: 1},
	{workflow: "CI", event: "pull_request", commit: "b", conclusion: "cancelled", attempt: 1},
	{workflow: "CI", event: "pull_request", commit: "c", conclusion: "timed_out", attempt: 1},
	{workflow: "CI", event: "push", commit: "d", conclusion: "success", attempt: 2},
}

// These are the formats of a run from `gh run list` and from the REST API.
const (
	cliRun = `{"databaseId":%d,"workflowName":%q,"event":%q,"headSha":%q,"conclusion":%q,"attempt":%d,` +
		`"headBranch":"main","createdAt":%q,"startedAt":%[7]q,"updatedAt":%q,` +
		`"url":"https://example.invalid/o/r/actions/runs/1"}`
	restRun = `{"id":%d,"name":%q,"event":%q,"head_sha":%q,"conclusion":%q,"run_attempt":%d,` +
		`"head_branch":"main","created_at":%q,"run_started_at":%[7]q,"updated_at":%q,` +
		`"repository":{"full_name":"o/r"},"pull_requests":[],"head_commit":{"message":"x"}}`
)

// saved returns savedRuns[from:to] as a JSON list, in one of those formats.
func saved(format string, from, to int) string {
	var items []string
	for i := from; i < to; i++ {
		run := savedRuns[i]
		start := time.Date(2025, 1, 1, i, 0, 0, 0, time.UTC)
		end := start.Add(time.Minute)
		item := fmt.Sprintf(format, i+1, run.workflow, run.event, run.commit, run.conclusion, run.attempt,
			start.Format(time.RFC3339), end.Format(time.RFC3339))
		items = append(items, item)
	}
	return "[" + strings.Join(items, ",") + "]"
}

func TestImportGitHub(t *testing.T) {
	page := func(from, to int) string {
		return `{"total_count":6,"workflow_runs":` + saved(restRun, from, to) + "}"
	}
	forms := map[string]string{
		"gh run list":     "\ufeff" + saved(cliRun, 0, 6),
		"pages in a row":  page(3, 6) + "\r\n" + page(0, 4),
		"a list of pages": "[" + page(0, 2) + "," + page(2, 6) + "," + page(6, 6) + "]",
	}
	want := []string{
		"o/r: a on main, failed true, 120 s",
		"o/r: c on pull request of main, failed true, 60 s",
		"o/r: d on main, failed false, 60 s",
	}

	for name, text := range forms {
		data := t.TempDir()
		file := testenv.WriteFile(t, "runs.json", text)
		result := lab.OK(t, "import", "github", file, "--out", data, "--format=json")

		project := testenv.Must(store.Dataset(data).Projects())(t)[0]
		var got []string
		for _, build := range project.Builds {
			got = append(got, fmt.Sprintf("%s: %s on %s, failed %t, %v s",
				project.Name, build.Commit, build.Line(), build.Failed, build.Seconds))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}

		summary := clitest.Decode[githubruns.Summary](t, result.Stdout)
		accountedFor := summary.Repeats + summary.OtherEvents + summary.NoVerdict + summary.Merged + summary.Builds
		if summary.Retried != 1 || summary.Runs != accountedFor {
			t.Errorf("%s: the summary is %+v", name, summary)
		}
	}
}

func TestImportGitHubRefusesOtherFiles(t *testing.T) {
	for want, text := range map[string]string{
		"not JSON":          "",
		"cut short":         saved(cliRun, 0, 6)[:200],
		"lacks a field":     `[{"name":"CI"}]`,
		"error from GitHub": `{"message":"Not Found"}`,
		"no build":          "[]",
	} {
		file := testenv.WriteFile(t, "runs.json", text)
		lab.Fails(t, cli.ExitFailed, want, "import", "github", file, "--out", t.TempDir())
	}
}

func TestSeededRunsTeachButAreNoBase(t *testing.T) {
	repo := gittest.New(t)
	history := t.TempDir()
	// The run that passed is given a commit that the repository has.
	start := repo.Commit("Start", gittest.Files{"a.py": ""})
	runs := testenv.WriteFile(t, "runs.json", strings.ReplaceAll(saved(cliRun, 0, 6), `"d"`, `"`+start+`"`))
	for range 2 { // The second import adds nothing.
		lab.OK(t, "import", "github", runs, "--history", history, "--workflow=CI")
	}
	repo.Commit("Docs", gittest.Files{"README.md": ""})

	for want, args := range map[string][]string{
		"3 imported":                           {"status", "--history", history},
		"no tested base":                       {"decide", "--history", history, "-C", repo.Dir},
		"% of this suite's recent runs failed": {"decide", "--history", history, "-C", repo.Dir, "--base=HEAD~"},
	} {
		if got := cisave.OK(t, args...).Stdout; !strings.Contains(got, want) {
			t.Errorf("%v does not say %q:\n%s", args, want, got)
		}
	}
}

// recordTeamHistory returns a repository and a store with ten commits. The first nine each had two suites run in full,
// and the last of those failed. Every third changes only the README. The tenth had a reduced run.
func recordTeamHistory(t *testing.T) (repo *gittest.Repo, history string) {
	t.Helper()
	repo = gittest.New(t)
	history = t.TempDir()
	record := func(flags ...string) {
		args := []string{"record", "-C", repo.Dir, "--history", history, "--seconds=10"}
		cisave.OK(t, append(args, flags...)...)
	}

	const fullRuns = 9
	paths := []string{"a.py", "README.md", "a.py"}
	for i := range fullRuns {
		repo.Commit("Work", gittest.Files{paths[i%len(paths)]: fmt.Sprint("x = ", i)})
		exitCode := "0"
		if i == fullRuns-1 {
			exitCode = "1"
		}
		record("--full", "--suite=unit", "--exit-code", exitCode)
		record("--full", "--suite=lint", "--status=passed")
	}
	repo.Commit("Work", gittest.Files{"a.py": ""})
	record("--status=failed")
	return repo, history
}

func TestATeamReplaysAndTrainsOnItsOwnRuns(t *testing.T) {
	repo, history := recordTeamHistory(t)
	data := t.TempDir()

	// A store that is named twice counts once.
	imported := lab.OK(t, "import", "history", history, history, "--project=ours", "--out", data).Stdout
	for _, want := range []string{"dropped 1 reduced", "kept 9 builds, 1 failed, merging 9"} {
		if !strings.Contains(imported, want) {
			t.Fatalf("the import does not say %q:\n%s", want, imported)
		}
	}
	lab.OK(t, "mine", data, "--repos", testenv.WriteFile(t, "repos.tsv", "ours\t"+repo.Dir))

	replay := lab.OK(t, "eval", data, "--model=default", "--technique=abdalkareem19", "--no-guards",
		"--out", t.TempDir(), "--format=json")
	got := clitest.Decode[eval.Metrics](t, replay.Stdout).Settings[0].Projects[0]
	if got.Skipped != 3 || got.Missed != 0 {
		t.Errorf("the replay gives %+v, want the three changes of the README skipped", got)
	}
	lab.OK(t, "train", data, "--out", filepath.Join(t.TempDir(), "bundle"))
}
