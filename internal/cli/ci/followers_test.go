//go:build unix

package ci

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/job/jobtest"
	"github.com/cisave/cisave/internal/testenv"
)

func TestAPlanIsFollowedOnlyByItsOwnSuite(t *testing.T) {
	plan := newPlanFile(t)
	s := newTestedShop(t, "CISAVE_MATRIX=planner")
	s.passBothTests("--suite=unit")
	s.Commit("Docs", jobtest.Docs)
	jobtest.ExpectPlan(t, s.decideByRules("--suite=unit", "--shards=2", "--out", plan), infer.Skip, "")

	shard := s.with("CISAVE_MATRIX=shard")
	if result := shard.shell("echo ran", "--plan", plan, "--shard=1/2", "--suite=unit"); result.Stdout != "" {
		t.Errorf("its own suite got %+v", result)
	}
	result := shard.shell("echo ran", "--plan", plan, "--shard=1/2", "--suite=slow")
	if result.Stdout != "ran\n" || !strings.HasPrefix(s.lastRecord().Suite.Label, "slow") {
		t.Errorf("another suite got %+v, and recorded %+v", result, s.lastRecord().Suite)
	}
	s.record("--status=passed", "--plan", plan, "--shard=1/2", "--suite=lint")
	if !strings.HasPrefix(s.lastRecord().Suite.Label, "lint") {
		t.Errorf("another suite recorded %+v", s.lastRecord().Suite)
	}
}

func TestOneCommandThatFollowsAPlanDoesNotVouchForAnother(t *testing.T) {
	plan := newPlanFile(t)
	s := newTestedShop(t)
	s.Commit("Code [ci full]", jobtest.Code)
	s.decideByRules("--out", plan)
	s.shell("echo unit", "--plan", plan)
	s.shell("echo lint", "--plan", plan)
	s.Commit("Docs", jobtest.Docs)
	jobtest.ExpectPlan(t, s.decideByRules("--out", plan), infer.Skip, "")
	for script, want := range map[string]string{"echo unit": "", "echo lint": "", "echo slow": "slow\n"} {
		if result := s.shell(script, "--plan", plan); result.Stdout != want {
			t.Errorf("%s: got %+v", script, result)
		}
	}
	if result := s.with("CISAVE_MATRIX=3.9").shell("echo unit", "--plan", plan); result.Stdout != "unit\n" {
		t.Errorf("another matrix value got %+v", result)
	}
}

func TestAPlanThatLacksAnyFieldIsSafeToFollow(t *testing.T) {
	file := filepath.Join(t.TempDir(), "plan.json")
	s := newTestedShop(t)
	s.Commit("Docs", jobtest.Docs)
	jobtest.ExpectPlan(t, s.decideByRules("--out", file, "--shards=2"), infer.Skip, "")
	var fields map[string]json.RawMessage
	testenv.Check(t, json.Unmarshal(testenv.Must(os.ReadFile(file))(t), &fields))
	s.Commit("Code", jobtest.Code)

	plans := []string{
		`{"format_version": 1, "action": "skip"}`,
		`{"format_version": 1, "action": "run", "doubt": true}`,
		`{"format_version": 1, "action": "run", "tests": [{"id": "tests/test_tax.py", "run": false}]}`,
	}
	for name := range fields {
		trimmed := maps.Clone(fields)
		delete(trimmed, name)
		plans = append(plans, string(testenv.Must(json.Marshal(trimmed))(t)))
	}
	s.Stdin = "tests/test_tax.py\n"
	for _, text := range plans {
		plan := testenv.WriteFile(t, "plan.json", text)
		ran := s.shell("echo ran", "--plan", plan, "--shard=2/2").Stdout
		listed := s.do("list", "include", "--runner=pytest", "--plan", plan, "--shard=2/2").Stdout
		if ran != "ran\n" || listed != s.Stdin {
			t.Errorf("%.200s: run printed %q, and list %q", text, ran, listed)
		}
	}
}

func TestOneJobThatFollowsAPlanDoesNotVouchForAnother(t *testing.T) {
	const tests = "tests/test_other.py\ntests/test_tax.py\n"
	for name, c := range map[string]struct{ all, passed, other []string }{
		"matrix values": {nil, []string{"CISAVE_MATRIX=sqlite"}, []string{"CISAVE_MATRIX=pg"}},
		"GitLab jobs": {
			[]string{"GITLAB_CI=true", "CI_MERGE_REQUEST_IID=1", "CI_COMMIT_REF_NAME=topic", "CI_JOB_NAME=plan"},
			[]string{"CI_JOB_NAME=sqlite"}, []string{"CI_JOB_NAME=pg"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			plan := newPlanFile(t)
			s := newTestedShop(t).with(c.all...)
			s.Commit("Code [ci full]", jobtest.Code)
			s.decideByRules("--out", plan)
			s.with(c.passed...).record("--status=passed", "--plan", plan, jobtest.JUnit(t, "test_tax", "test_other"))
			s.Commit("More code", files{"shop/tax.py": "RATE = 7\n"})
			s.decide(byHalf, "--out", plan)

			s.Stdin = tests
			list := []string{"include", "--runner=pytest", "--plan", plan}
			if got := s.with(c.passed...).do("list", list...).Stdout; got != "tests/test_tax.py\n" {
				t.Errorf("the job that passed gets %q", got)
			}
			if got := s.with(c.other...).do("list", list...).Stdout; len(got) != len(tests) {
				t.Errorf("the other job gets %q", got)
			}
		})
	}
}

func TestAPassWithoutAPlanDoesNotVouchForAMatrixValue(t *testing.T) {
	plan := newPlanFile(t)
	s := newTestedShop(t)
	s.Commit("Docs", jobtest.Docs)
	jobtest.ExpectPlan(t, s.decideByRules("--out", plan), infer.Skip, "")
	if result := s.with("CISAVE_MATRIX=pg").shell("echo ran", "--plan", plan); result.Stdout != "ran\n" {
		t.Errorf("got %+v", result)
	}
}
