package job

import (
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/jobtest"
	"github.com/cisave/cisave/internal/runner/runners"
	"github.com/cisave/cisave/internal/testenv"
)

// cisave cannot narrow these commands.
var (
	passingCommand = []string{"git", "--version"}
	failingCommand = []string{"git", "config", "no.such-setting"}
)

func TestRunRecordsWhatRanAndLeavesThePlanAsItWas(t *testing.T) {
	s := newTestedShop(t)
	s.Commit("Code", jobtest.Code)
	_, planFile := s.writePlan(byHalf)

	var told []Actual
	result := s.run(RunOptions{
		Command:  failingCommand,
		PlanFile: planFile,
		OnStart:  func(expected Actual) { told = append(told, expected) },
		OnEnd: func(actual Actual) error {
			told = append(told, actual)
			return nil
		},
	})

	if len(told) != 2 {
		t.Fatalf("the caller was told %+v", told)
	}
	for _, actual := range told {
		runsWhole := slices.Contains(actual.Reasons(), "the command runs whole: cisave does not know this runner")
		if actual.Action != infer.Run || !runsWhole || actual.Tests() != nil {
			t.Errorf("got %s for %q, with the tests %v", actual.Action, actual.Reasons(), actual.Tests())
		}
		if actual.Plan.Action != infer.Partial || jobtest.Running(actual.Plan) != "tax" {
			t.Errorf("the plan has become %+v", actual.Plan)
		}
	}

	for _, run := range []history.Run{*result.Recorded, jobtest.LastRecord(t, s.job.History).Run} {
		ranInFull := run.Action == infer.Run && run.RanWhole
		if run.Status != history.Failed || !ranInFull || run.Plan.Action != infer.Partial {
			t.Errorf("recorded %+v", run)
		}
	}
	if result.ExitCode != 1 {
		t.Errorf("the exit code is %d", result.ExitCode)
	}
}

func TestASkippedCommandDoesNotStart(t *testing.T) {
	s := newTestedShop(t)
	s.Commit("Docs", jobtest.Docs)
	result := s.run(RunOptions{Command: failingCommand, Choices: Choices{Base: "main", Overrides: byRules}})
	if result.ExitCode != 0 || result.Recorded.Action != infer.Skip {
		t.Errorf("got %d, and recorded %+v", result.ExitCode, result.Recorded)
	}
}

func TestAnObservationOfACommandThatRunsWholeWouldSaveNothing(t *testing.T) {
	s := newTestedShop(t)
	s.Commit("Code", jobtest.Code)
	plan, planFile := s.writePlan(observing(byHalf))
	s.run(RunOptions{Command: failingCommand, PlanFile: planFile})

	record := jobtest.LastRecord(t, s.job.History)
	summary := record.Plan
	if plan.Would != infer.Partial || summary.Would != infer.Run || summary.WouldMiss || record.Details.LeftOut != nil {
		t.Errorf("the plan would be %s; recorded %+v, leaving out %q", plan.Would, summary, record.Details.LeftOut)
	}
}

func TestAFaultAfterTheCommandIsOnlyAWarning(t *testing.T) {
	for want, onEnd := range map[string]func(Actual) error{
		"disk full":                    func(Actual) error { return errors.New("disk full") },
		"through a fault in cisave: x": func(Actual) error { panic("x") },
	} {
		s := newSandbox(t, jobtest.NewShop(t))
		var warnings []string
		s.job.Log.Warn = func(message string) { warnings = append(warnings, message) }
		result := s.run(RunOptions{Command: passingCommand, OnEnd: onEnd})
		if result.ExitCode != 0 || len(warnings) != 1 || !strings.HasSuffix(warnings[0], want) {
			t.Errorf("got %d and %q, want a warning of %q", result.ExitCode, warnings, want)
		}
	}
}

func TestACommandThatCannotStartIsAStartError(t *testing.T) {
	s := newSandbox(t, jobtest.NewShop(t))
	_, err := Run(t.Context(), RunOptions{Job: s.job, Command: []string{"no-such-program"}})
	if !errors.As(err, &StartError{}) || !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}

func TestListFollowsThePlanUnlessAGuardOverrulesIt(t *testing.T) {
	s := newTestedShop(t)
	s.Commit("Code", jobtest.Code)
	_, planFile := s.writePlan(byHalf)
	const other, tax = "tests/test_other.py", "tests/test_tax.py"

	for _, c := range []struct {
		kind      ListKind
		variables []string
		want      []string
	}{
		{Include, nil, []string{tax}},
		{Rest, nil, []string{other}},
		{Include, []string{"CISAVE=off"}, []string{other, tax}},
		{Include, []string{"GITLAB_CI=true", "CI_JOB_RETRY_COUNT=1"}, []string{other, tax}},
		{Rest, []string{"CISAVE=off"}, nil},
	} {
		got := testenv.Must(List(t.Context(), ListOptions{
			Job:            s.with(c.variables...).job,
			Kind:           c.kind,
			Runner:         runners.Named("pytest"),
			PlanFile:       planFile,
			ReadCandidates: func() ([]string, error) { return []string{other, tax}, nil },
		}))(t)
		if !slices.Equal(got, c.want) {
			t.Errorf("%s with %q gives %q, want %q", c.kind, c.variables, got, c.want)
		}
	}
}
