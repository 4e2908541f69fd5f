//go:build unix

package ci

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/runner/reports"
	"github.com/cisave/cisave/internal/testenv"
)

// shell runs a script, which is a runner that cisave does not know.
func (j ciJob) shell(script string, flags ...string) clitest.Result {
	return j.Run(j.t, slices.Concat([]string{"run", "-C", j.Dir}, flags, []string{"--", "sh", "-c", script})...)
}

func TestAnUnknownRunnerRunsWholeOrNotAtAll(t *testing.T) {
	j := tested(t, cisave)
	step := func(change files, status string, wantOutput string, want infer.Action, wantCode int) {
		t.Helper()
		j.Commit("Work", change)
		result := j.with("STATUS="+status).shell(`echo ran; exit $STATUS`, "--technique=abdalkareem19")
		if record := j.lastRecord(); result.Stdout != wantOutput || result.Code != wantCode || record.Action != want || *record.ExitCode != wantCode {
			t.Errorf("%v: got %+v, and recorded %+v", change, result, record.Run)
		}
	}
	step(nil, "0", "ran\n", infer.Run, 0)
	step(docs, "3", "", infer.Skip, 0)
	step(code, "0", "ran\n", infer.Run, 0)
	step(files{"NEWS": "x"}, "3", "", infer.Skip, 0)
	step(files{"shop/tax.py": "RATE = 3"}, "3", "ran\n", infer.Run, 3)

	if result := j.shell(`kill -SEGV $$`); result.Code != 139 || j.lastRecord().Status != history.Failed {
		t.Errorf("got %+v", result)
	}
	j.Fails(t, 127, "not found", "run", "-C", j.Dir, "--", "no-such-program")
	if result := cisave.Run(t, "run", "-C", t.TempDir(), "--", "sh", "-c", "exit 4"); result.Code != 4 || !strings.Contains(result.Stderr, "git checkout") {
		t.Errorf("got %+v", result)
	}
}

// Trap 13.
func TestOnlyASoundPlanSkips(t *testing.T) {
	j := tested(t, cisave)
	plan := filepath.Join(t.TempDir(), "plan.json")
	j.Commit("Docs", docs)
	j.decide("--out", plan, "--shards=2")
	sound := string(testenv.Must(os.ReadFile(plan))(t))
	ran := func(j ciJob, plan, shard string) bool {
		return j.shell("echo ran", "--plan", plan, "--shard", shard).Stdout != ""
	}
	if ran(j, plan, "1/2") || ran(j, plan, "2/2") {
		t.Error("a plan to skip was not followed")
	}
	if !ran(j.with("CISAVE=off"), plan, "1/2") || !ran(j.with("GITHUB_ACTIONS=true", "GITHUB_RUN_ATTEMPT=2"), plan, "1/2") {
		t.Error("a re-run followed the first attempt's plan")
	}
	for _, text := range []string{"", "{}", sound[:len(sound)/2], strings.Replace(sound, `"format_version":2`, `"format_version":3`, 1)} {
		if !ran(j, testenv.WriteFile(t, "plan.json", text), "2/2") {
			t.Errorf("%q skips", text)
		}
	}
	j.Fails(t, cli.ExitUsage, "--shards 3", "run", "-C", j.Dir, "--plan", plan, "--shard=1/3", "--", "true")
	j.Fails(t, cli.ExitUsage, "--shard I/2", "record", "-C", j.Dir, "--plan", plan, "--status=passed")
	j.Write(code)
	uncommitted := ran(j, plan, "2/2")
	j.Commit("Code", nil)
	if !uncommitted || !ran(j, plan, "2/2") || !ran(j, plan+".missing", "2/2") {
		t.Error("a plan for other files was followed")
	}
}

func TestAShardThatCannotBeNarrowedLeavesNothingToTheOthers(t *testing.T) {
	j := tested(t, cisave)
	plan := filepath.Join(t.TempDir(), "plan.json")
	j.Commit("Code", code)
	j.decide("--out", plan, "--shards=2")
	if result := j.shell("exit 3", "--plan", plan, "--shard=2/2"); result.Code != 3 || !strings.Contains(result.Stderr, "runs whole") {
		t.Errorf("got %+v", result)
	}
}

func TestOnlyFreshReportsAreRead(t *testing.T) {
	j := tested(t, cisave)
	j.Write(files{"out/old.xml": `<testsuite><testcase name="old"><failure/></testcase></testsuite>`})
	j.shell("cp "+junit(t, "test_tax")+" out/new.xml", "--report", "out/*.xml")
	if record := j.lastRecord(); record.Status != history.Passed || record.Results.Tests != 1 || record.Results.Located != 1 || record.Uncommitted != "" {
		t.Errorf("got %+v", record.Run)
	}
}

func TestAFailureIsRecordedEvenWithoutItsReport(t *testing.T) {
	j := tested(t, cisave)
	for _, status := range []history.Status{history.Failed, history.Passed} {
		j.Fails(t, cli.ExitFailed, "missing.xml", "record", "-C", j.Dir, "--full", "--status", string(status), "missing.xml")
		if j.lastRecord().Status != history.Failed {
			t.Errorf("after a run that %s, the failure is not the last word", status)
		}
	}
}

func TestCachedPassesWouldSaveNothing(t *testing.T) {
	for output, want := range map[string]float64{`0.1s`: 4, `(cached)`: 0} {
		j := newRunnerJob(t, goProject(t))
		j.set("a", 2)
		plan := filepath.Join(t.TempDir(), "plan.json")
		j.decide("--base=HEAD~", "--no-guards", "--observe", "--out", plan)
		events := `{"Action":"pass","Test":"TestB","Elapsed":4,@}` + "\n" + `{"Action":"output","Output":"ok  \tb\t` + output + `",@}` + "\n" + `{"Action":"pass",@}`
		j.record("--status=passed", "--seconds=5", "--plan", plan, testenv.WriteFile(t, "go.json", strings.ReplaceAll(events, "@", `"Package":"example.invalid/m/b"`)))
		if got := j.lastRecord().Plan.WouldSaveSeconds; got != want {
			t.Errorf("%s: got %v", output, got)
		}
	}
}

func TestASkipNeedsNoReport(t *testing.T) {
	j := tested(t, cisave)
	j.Commit("Docs", docs)
	j.follow("passed", "missing.xml")
	if j.lastRecord().Action != infer.Skip {
		t.Errorf("got %+v", j.lastRecord())
	}
}

func TestADryRunNeedsNoCheckoutAndStoresNothing(t *testing.T) {
	dir := t.TempDir()
	dryRun := []string{"record", "-C", dir, "--history", dir, "--status=passed", "--dry-run", "--format=json"}
	got := clitest.Decode[recorded](t, cisave.OK(t, append(dryRun, junit(t, "a!", "a"))...).Stdout)
	if test := got.Tests[0]; test.ID != "tests.a::test" || test.Outcome != reports.Passed || test.Seconds != 4 || test.Attempts != 2 || len(testenv.Must(os.ReadDir(dir))(t)) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestTheStoreHoldsNothingPrivateAndHidesFromGit(t *testing.T) {
	j := ciJob{cisave.With("API_TOKEN=hush-token", "CISAVE_MATRIX=hush-matrix", "GITLAB_CI=true", "CI_JOB_NAME=hush-job", "CI_PIPELINE_ID=hush-id"), topic(t), t}
	report := testenv.WriteFile(t, "report.xml", `<testsuite hostname="hush-host"><properties><property name="a" value="hush-property"/></properties>
		<testcase name="login[hush@example.invalid, hush-token]"><failure message="hush-message">hush-trace</failure><system-out>hush-out</system-out></testcase></testsuite>`)
	j.shell("echo hush-argument; touch "+report, "--report", report, "--branch=from-hush@example.invalid")
	place := filepath.Join(j.Dir, sqlite.DefaultFolder)
	record := j.with("CISAVE_HISTORY=" + place).lastRecord()
	stored := string(testenv.Must(json.Marshal(record))(t)) + string(testenv.Must(os.ReadFile(sqlite.File(place)))(t))
	if record.Results.Tests != 1 || strings.Contains(stored, "hush") || strings.Contains(stored, "example.invalid") || j.Git("status", "--porcelain") != "" {
		t.Errorf("got %+v", record)
	}
}

func TestObservingRunsEverythingAndCountsMisses(t *testing.T) {
	j := tested(t, cisave)
	j.Commit("Configure", files{".cisave.toml": "observe = true\nguards.off = ['audit', 'failed-tests']"})
	bothPass := junit(t, "test_tax", "test_other")
	j.follow("passed", bothPass)
	for i := range history.MinFailures {
		if status := j.do("status").Stdout; !strings.Contains(status, "too thin") {
			t.Fatalf("after %d failures: %s", i, status)
		}
		// One failure is in a build that would be skipped, and one in a test that would be.
		change := files{"shop/tax.py": fmt.Sprint("RATE = 9", i)}
		failing := "test_tax!"
		switch i {
		case 0:
			change = docs
		case 1:
			failing = "test_other!"
		}
		j.Commit("Work", change)
		if plan := j.follow("failed", junit(t, failing)); !plan.Full || plan.Would == infer.Run || !slices.Contains(j.lastRecord().Details.LeftOut, "tests/test_other.py") {
			t.Fatalf("got %+v", plan)
		}
		j.Commit("Mend", files{"NEWS": fmt.Sprint(i)})
		j.follow("passed", bothPass)
	}
	if status := j.do("status").Stdout; !strings.Contains(status, "miss rate: 20.0%, with a 95% interval of 5.7% to 51.0%") || !strings.Contains(status, "causes: 10 open-failure") {
		t.Error(status)
	}
}

// Trap 21.
func TestAPlanSaysHowManyTimesItKnows(t *testing.T) {
	j := tested(t, cisave).with("CISAVE_HISTORY=" + t.TempDir())
	if note := j.record("--status=passed", "--full", junit(t, "test_tax", "test_gone")); !strings.Contains(note, "files of 1 of 2 tests") {
		t.Error(note)
	}
	expect(t, j.decide("--shards=2"), infer.Run, "times of 1 of 2 test files")
}

func TestNamesStayTextOnGitHub(t *testing.T) {
	const name = "tests/test_<img src=x>[a](b)\n\n::error::##[x]`.py"
	outputs := filepath.Join(t.TempDir(), "out")
	summary := filepath.Join(t.TempDir(), "summary")
	j := tested(t, cisave.With("GITHUB_OUTPUT="+outputs, "GITHUB_STEP_SUMMARY="+summary))
	j.Commit("Test", files{name: "def test_a(): pass"})
	log := j.do("decide", "--format=github").Stdout
	if got := string(testenv.Must(os.ReadFile(outputs))(t)); !strings.HasPrefix(got, "action=partial\nfull=false\nskip=false\nrisk=0.") || strings.Count(got, "\n") != 4 {
		t.Errorf("the outputs are %q", got)
	}
	page := string(testenv.Must(os.ReadFile(summary))(t))
	for block := range strings.SplitSeq(page, "</pre>") {
		if outside, _, _ := strings.Cut(block, "<pre>"); strings.Contains(outside, "[a](b)") {
			t.Errorf("a name is outside a block: %s", outside)
		}
	}
	if strings.Contains(page, "<img") || !strings.Contains(page, "test_&lt;img") || !strings.Contains(page, "Left out: 2 of 3") || strings.Contains(log, "\n::") || strings.Contains(log, "##[") {
		t.Errorf("got %s\n%s", log, page)
	}
}

func TestDoctor(t *testing.T) {
	expectFinding := func(j ciJob, want string, args ...string) {
		t.Helper()
		if got := j.do("doctor", args...).Stdout; !strings.Contains(got, want) {
			t.Errorf("got %s, want %q", got, want)
		}
	}
	j := tested(t, cisave)
	expectFinding(j, "nothing keeps")
	expectFinding(j.with("CISAVE_HISTORY="+t.TempDir()), "no run has been recorded")
	expectFinding(j.with("CI=true"), "--suite NAME")
	expectFinding(j.in(j.Clone("--depth=1")), "shallow")
	expectFinding(j, "cannot narrow", "--", "make", "test")
	for i := range 6 {
		j.Commit("Settings", files{"settings.yml": fmt.Sprint(i)})
		j.follow("passed")
	}
	expectFinding(j, "unknown-files fired in 6 of 7")
	j.Write(files{"downloaded.bin": "x"})
	j.record("--status=passed", "--full", "--suite=dirty")
	expectFinding(j, `uncommitted files, such as "downloaded.bin"`)
}

func TestDoctorNamesTheTestsThatAlwaysRun(t *testing.T) {
	const startsPrograms = `runs 19 of 20 test files, or 95% of the tests; "tests/test_0.py": lists folders or starts`
	const lacksProof = `18 of 20 tests, which take 90% of the time, always run`
	for want, test := range map[string]string{
		"nothing keeps": "def test(): pass",
		startsPrograms:  "import subprocess\ndef test(): subprocess.run([])",
		lacksProof:      "def test(): pass\ndef test_filtered_out(): pass",
	} {
		j := tested(t, cisave)
		names := []string{"test_tax", "test_other"}
		for i := range 18 {
			names = append(names, fmt.Sprint("test_", i))
			j.Write(files{fmt.Sprintf("tests/test_%d.py", i): test})
		}
		j.Commit("Tests", nil)
		j.record("--status=passed", "--full", junit(t, names...))
		if got := j.do("doctor").Stdout; !strings.Contains(got, want) {
			t.Errorf("got %s, want %q", got, want)
		}
	}
	j := tested(t, cisave)
	j.record("--status=passed", "--full")
	if got := j.do("doctor").Stdout; !strings.Contains(got, "reported no test's file") {
		t.Error(got)
	}
}
