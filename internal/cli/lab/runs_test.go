package lab

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cisave/cisave/datasets/githubruns"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/lab/faults"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

// savedRuns are synthetic: workflow, event, commit, conclusion and attempt, an hour apart.
var savedRuns = [][5]string{
	{"CI", "push", "a", "success", "1"}, {"Lint", "push", "a", "failure", "1"}, {"CI", "schedule", "a", "success", "1"},
	{"CI", "pull_request", "b", "cancelled", "1"}, {"CI", "pull_request", "c", "timed_out", "1"}, {"CI", "push", "d", "success", "2"},
}

const (
	cliRun  = `{"databaseId":%d,"workflowName":%q,"event":%q,"headSha":%q,"conclusion":%q,"attempt":%s,"headBranch":"main","createdAt":%q,"startedAt":%[7]q,"updatedAt":%q,"url":"https://example.invalid/o/r/actions/runs/1"}`
	restRun = `{"id":%d,"name":%q,"event":%q,"head_sha":%q,"conclusion":%q,"run_attempt":%s,"head_branch":"main","created_at":%q,"run_started_at":%[7]q,"updated_at":%q,` +
		`"repository":{"full_name":"o/r"},"pull_requests":[],"head_commit":{"message":"x"}}`
)

func saved(format string, from, to int) string {
	var runs []string
	for i, r := range savedRuns[from:to] {
		at := time.Date(2025, 1, 1, from+i, 0, 0, 0, time.UTC)
		runs = append(runs, fmt.Sprintf(format, from+i+1, r[0], r[1], r[2], r[3], r[4], at.Format(time.RFC3339), at.Add(time.Minute).Format(time.RFC3339)))
	}
	return "[" + strings.Join(runs, ",") + "]"
}

func TestImportGitHub(t *testing.T) {
	page := func(from, to int) string { return `{"total_count":6,"workflow_runs":` + saved(restRun, from, to) + "}" }
	for name, text := range map[string]string{
		"gh run list": "\ufeff" + saved(cliRun, 0, 6), "pages in a row": page(3, 6) + "\r\n" + page(0, 4), "a list of pages": "[" + page(0, 2) + "," + page(2, 6) + "," + page(6, 6) + "]",
	} {
		data := t.TempDir()
		s := clitest.Decode[githubruns.Summary](t, lab.OK(t, "import", "github", testenv.WriteFile(t, "runs.json", text), "--out", data, "--format=json").Stdout)
		project := testenv.Must(store.Dataset(data).Projects())(t)[0]
		var got []string
		for _, b := range project.Builds {
			got = append(got, fmt.Sprint(b.Commit, " ", b.Line(), " ", b.Failed, b.Seconds))
		}
		if want := "a main true 120, c pull request of main true 60, d main false 60"; strings.Join(got, ", ") != want || project.Name != "o/r" ||
			s.Retried != 1 || s.Runs != s.Repeats+s.OtherEvents+s.NoVerdict+s.Merged+s.Builds {
			t.Errorf("%s: got %q and %+v", name, got, s)
		}
	}
	for text, want := range map[string]string{"": "not JSON", saved(cliRun, 0, 6)[:200]: "cut short", `[{"name":"CI"}]`: "lacks a field", `{"message":"Not Found"}`: "error from GitHub", "[]": "no build"} {
		lab.Fails(t, cli.ExitFailed, want, "import", "github", testenv.WriteFile(t, "runs.json", text), "--out", t.TempDir())
	}
}

func TestSeededRunsTeachButAreNoBase(t *testing.T) {
	r := gittest.New(t)
	place := t.TempDir()
	text := strings.ReplaceAll(saved(cliRun, 0, 6), `"d"`, `"`+r.Commit("Start", gittest.Files{"a.py": ""})+`"`)
	for range 2 {
		lab.OK(t, "import", "github", testenv.WriteFile(t, "runs.json", text), "--history", place, "--workflow=CI")
	}
	r.Commit("Docs", gittest.Files{"README.md": ""})
	decide := func(flags ...string) string {
		return cisave.OK(t, append([]string{"decide", "-C", r.Dir, "--history", place}, flags...)...).Stdout
	}
	if status := cisave.OK(t, "status", "--history", place).Stdout; !strings.Contains(status, "3 imported") ||
		!strings.Contains(decide(), "no tested base") || !strings.Contains(decide("--base=HEAD~"), "% of this suite's recent runs failed") {
		t.Errorf("got %s%s%s", status, decide(), decide("--base=HEAD~"))
	}
}

func TestATeamReplaysAndTrainsOnItsOwnRuns(t *testing.T) {
	r := gittest.New(t)
	place := t.TempDir()
	data := t.TempDir()
	record := func(flags ...string) {
		cisave.OK(t, append([]string{"record", "-C", r.Dir, "--history", place, "--seconds=10"}, flags...)...)
	}
	for i := range 9 {
		r.Commit("Work", gittest.Files{[]string{"a.py", "README.md", "a.py"}[i%3]: fmt.Sprint("x = ", i)})
		record("--full", "--suite=unit", "--exit-code", fmt.Sprint(i/8))
		record("--full", "--suite=lint", "--status=passed")
	}
	r.Commit("Work", gittest.Files{"a.py": ""})
	record("--status=failed")
	if got := lab.OK(t, "import", "history", place, place, "--project=ours", "--out", data).Stdout; !strings.Contains(got, "dropped 1 reduced") || !strings.Contains(got, "kept 9 builds, 1 failed, merging 9") {
		t.Fatal(got)
	}
	lab.OK(t, "mine", data, "--repos", testenv.WriteFile(t, "repos.tsv", "ours\t"+r.Dir))
	metrics := clitest.Decode[eval.Metrics](t, lab.OK(t, "eval", data, "--model=default", "--technique=abdalkareem19", "--no-guards", "--out", t.TempDir(), "--format=json").Stdout)
	if got := metrics.Settings[0].Projects[0]; got.Skipped != 3 || got.Missed != 0 {
		t.Errorf("got %+v", got)
	}
	lab.OK(t, "train", data, "--out", filepath.Join(t.TempDir(), "bundle"))
}

func TestFaultsFindsWhatSelectionMisses(t *testing.T) {
	r := gittest.New(t)
	const check = "\nimport (\"os\"; \"testing\")\nfunc TestIt(t *testing.T) { if text, _ := os.ReadFile(%s); %s { t.Fail() } }\n"
	r.Commit("Start", gittest.Files{
		"go.mod": "module m\n", "a/a.go": "package a\nconst On = true\n", "a/a_test.go": "package a" + fmt.Sprintf(check, `""`, "!On || text != nil"), "a/testdata/x.txt": "word",
		// Nothing in this test shows which file it reads.
		"b/b_test.go": "package b" + fmt.Sprintf(check, `os.Getenv("HIDDEN")`, `string(text) != "word"`),
	})
	result := lab.With("HIDDEN="+filepath.Join(r.Dir, "a/testdata/x.txt")).Run(t, "faults", "-C", r.Dir, "--count=1", "--format=json", "--", "go", "test", "-count=1", "-vet=off", "./...")
	trials := clitest.Decode[[]faultTrial](t, result.Stdout)
	if source, fixture := trials[0], trials[1]; !source.Narrowed || !source.SelectionFailed || fixture.Kind != faults.Fixture || !fixture.missed() || trials[2].Narrowed ||
		result.Code != cli.ExitFailed || r.Git("status", "--porcelain") != "" {
		t.Errorf("got %+v", result)
	}
}
