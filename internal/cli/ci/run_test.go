//go:build unix

package ci

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/job/jobtest"
	"github.com/cisave/cisave/internal/testenv"
)

func TestAnUnknownRunnerRunsWholeOrNotAtAll(t *testing.T) {
	s := newTestedShop(t)
	for _, step := range []struct {
		change files
		// status is what the script exits with, if it runs.
		status     int
		wantAction infer.Action
		wantOutput string
		wantCode   int
	}{
		{change: nil, status: 0, wantAction: infer.Run, wantOutput: "ran\n"},
		{change: jobtest.Docs, status: 3, wantAction: infer.Skip},
		{change: jobtest.Code, status: 0, wantAction: infer.Run, wantOutput: "ran\n"},
		{change: files{"NEWS": "x"}, status: 3, wantAction: infer.Skip},
		{change: files{"shop/tax.py": "RATE = 3"}, status: 3, wantAction: infer.Run, wantOutput: "ran\n", wantCode: 3},
	} {
		s.Commit("Work", step.change)
		exiting := s.with(fmt.Sprint("STATUS=", step.status))
		result := exiting.shell(`echo ran; exit $STATUS`, "--technique=abdalkareem19")
		if result.Stdout != step.wantOutput || result.Code != step.wantCode {
			t.Errorf("%v: got %+v", step.change, result)
		}
		if run := s.lastRecord().Run; run.Action != step.wantAction || *run.ExitCode != step.wantCode {
			t.Errorf("%v: recorded %+v", step.change, run)
		}
	}
}

func TestRunExitsAsAShellWould(t *testing.T) {
	s := newTestedShop(t)
	if result := s.shell(`kill -SEGV $$`); result.Code != 139 || s.lastRecord().Status != history.Failed {
		t.Errorf("a crash gives %+v", result)
	}
	s.expectError(127, "not found", "run", "--", "no-such-program")
	s.expectError(126, "permission denied", "run", "--", "./README.md")

	result := cisave.Run(t, "run", "-C", t.TempDir(), "--", "sh", "-c", "exit 4")
	if result.Code != 4 || !strings.Contains(result.Stderr, "git checkout") {
		t.Errorf("outside a checkout, got %+v", result)
	}
}

// runsAsShard reports whether a script runs as a shard of a plan.
func (s sandbox) runsAsShard(plan, shard string) bool {
	return s.shell("echo ran", "--plan", plan, "--shard", shard).Stdout != ""
}

// Trap 13.
func TestOnlyASoundPlanSkips(t *testing.T) {
	s := newTestedShop(t)
	plan := newPlanFile(t)
	s.Commit("Docs", jobtest.Docs)
	s.decideByRules("--out", plan, "--shards=2")
	if s.runsAsShard(plan, "1/2") || s.runsAsShard(plan, "2/2") {
		t.Error("a plan to skip was not followed")
	}
	if !s.with("CISAVE=off").runsAsShard(plan, "1/2") {
		t.Error("a plan was followed although cisave is off")
	}
	if !s.with("GITHUB_ACTIONS=true", "GITHUB_RUN_ATTEMPT=2").runsAsShard(plan, "1/2") {
		t.Error("a re-run followed the first attempt's plan")
	}

	sound := readFile(t, plan)
	laterVersion := strings.Replace(sound, `"format_version":3`, `"format_version":4`, 1)
	for _, text := range []string{"", "{}", sound[:len(sound)/2], laterVersion} {
		if !s.runsAsShard(testenv.WriteFile(t, "plan.json", text), "2/2") {
			t.Errorf("%q skips", text)
		}
	}
	s.expectError(cli.ExitUsage, "--shards 3", "run", "--plan", plan, "--shard=1/3", "--", "true")
	s.expectError(cli.ExitUsage, "--shard I/2", "record", "--plan", plan, "--status=passed")

	s.Write(jobtest.Code)
	if !s.runsAsShard(plan, "2/2") {
		t.Error("a plan for other files was followed")
	}
	s.Commit("Code", nil)
	if !s.runsAsShard(plan, "2/2") {
		t.Error("a plan for another commit was followed")
	}
	if !s.runsAsShard(plan+".missing", "2/2") {
		t.Error("a missing plan skips")
	}
}

func TestAShardThatCannotBeNarrowedLeavesNothingToTheOthers(t *testing.T) {
	s := newTestedShop(t)
	plan := newPlanFile(t)
	s.Commit("Code", jobtest.Code)
	s.decideByRules("--out", plan, "--shards=2")
	result := s.shell("exit 3", "--plan", plan, "--shard=2/2", "--verbose")
	if result.Code != 3 || !strings.Contains(result.Stderr, "runs whole") {
		t.Errorf("got %+v", result)
	}
}

func TestOnlyFreshReportsAreRead(t *testing.T) {
	s := newTestedShop(t)
	s.Write(files{"out/old.xml": `<testsuite><testcase name="old"><failure/></testcase></testsuite>`})
	s.shell("cp "+jobtest.JUnit(t, "test_tax")+" out/new.xml", "--report", "out/*.xml")
	run := s.lastRecord().Run
	if run.Status != history.Passed || run.Results.Tests != 1 || run.Results.Located != 1 || run.Uncommitted != "" {
		t.Errorf("got %+v", run)
	}
}

func TestAnUnreadableStoreMeansRun(t *testing.T) {
	s := newTestedShop(t)
	s.Commit("Docs", jobtest.Docs)
	damage := []byte(strings.Repeat("damaged ", 1000))
	testenv.Check(t, os.WriteFile(sqlite.File(s.Variables["CISAVE_HISTORY"]), damage, 0o600))

	jobtest.ExpectPlan(t, s.decideByRules("--base=main"), infer.Run, "restore the store")
	result := s.do("run", "--", "git", "--version")
	if !strings.Contains(result.Stdout, "git version") || !strings.Contains(result.Stderr, "not recorded") {
		t.Errorf("got %+v", result)
	}
	s.expectError(cli.ExitFailed, "not a database", "record", "--status=passed", "--full")
}

func TestTheStoreHoldsNothingPrivateAndHidesFromGit(t *testing.T) {
	s := newSandbox(t, jobtest.NewShop(t)).with(
		"CISAVE_HISTORY=",
		"API_TOKEN=hush-token",
		"CISAVE_MATRIX=hush-matrix",
		"GITLAB_CI=true",
		"CI_JOB_NAME=hush-job",
		"CI_PIPELINE_ID=hush-id",
	)
	report := testenv.WriteFile(t, "report.xml", `<testsuite hostname="hush-host">
		<properties><property name="a" value="hush-property"/></properties>
		<testcase name="login[hush@example.invalid, hush-token]">
			<failure message="hush-message">hush-trace</failure><system-out>hush-out</system-out>
		</testcase>
	</testsuite>`)
	s.shell("echo hush-argument; touch "+report, "--report", report, "--branch=from-hush@example.invalid")

	store := filepath.Join(s.Dir, sqlite.DefaultFolder)
	record := jobtest.LastRecord(t, store)
	decoded := string(testenv.Must(json.Marshal(record))(t))
	stored := decoded + readFile(t, sqlite.File(store))
	if record.Results.Tests != 1 || strings.Contains(stored, "hush") || strings.Contains(stored, "example.invalid") {
		t.Errorf("got %+v", record)
	}
	if status := s.Git("status", "--porcelain"); status != "" {
		t.Errorf("git sees %s", status)
	}
}
