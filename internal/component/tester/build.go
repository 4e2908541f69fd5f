package tester

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/cisave/cisave/internal/component/layers"
	"github.com/cisave/cisave/internal/hub"
	"github.com/cisave/cisave/internal/runner/reports"
)

// buildAndTest leaves out the tests of a step that has passed elsewhere.
func (t *Tester) buildAndTest(ctx context.Context, step *Step) error {
	c := t.Graph.Components[step.Component]
	s := t.sources[step.Release]
	dir := filepath.Join(t.Work, "source")
	report := filepath.Join(t.Work, "report")
	err := errors.Join(layers.Clear(dir), os.RemoveAll(report))
	if err == nil && s.repo != nil {
		err = s.repo.CheckOut(ctx, s.commit, dir)
	}
	if err != nil {
		return err
	}
	run := func(doing, command string, seconds *float64) (origin Origin, failed bool, err error) {
		if command == "" {
			return NoCommand, false, nil
		}
		t.notef("%s %s", doing, step.Release)
		start := time.Now()
		err = t.shell(ctx, command, dir, t.Log, "CISAVE_VERSION="+step.Version, "CISAVE_OPTIONS="+c.Options, "CISAVE_REPORT="+report)
		*seconds = time.Since(start).Seconds()
		_, failed = errors.AsType[*exec.ExitError](err)
		if failed {
			err = nil
		}
		return Made, failed, err
	}
	var failed bool
	step.Build, failed, err = run("building", c.Build, &step.BuildSeconds)
	if failed {
		step.Outcome = hub.BuildFailed
		step.Tests = Blocked
		step.From = ""
	}
	if err != nil || step.Outcome != "" {
		return err
	}
	step.Tests, failed, err = run("testing", c.Test, &step.TestSeconds)
	if err != nil {
		return err
	}
	// A pipe may have hidden the runner's exit code.
	step.FailedTests, err = failuresIn(report, !failed, t.Variables)
	if err != nil {
		t.notef("the tests count as failed, since their report cannot be read: %v", err)
	}
	step.Outcome = hub.Passed
	if failed || err != nil || len(step.FailedTests) > 0 {
		step.Outcome = hub.TestsFailed
	}
	return nil
}

// failuresIn returns the names of a report's failures, without any values that could be secret.
func failuresIn(path string, runPassed bool, variables []string) (names []string, err error) {
	const maxNames = 1000
	report := reports.Report{RunPassed: runPassed}
	if err := report.ReadFile(path); errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	report.HideValues(variables)
	for _, test := range report.Tests {
		if test.Outcome() == reports.Failed {
			names = append(names, test.ID)
		}
	}
	names = append(names, report.BuildFailures...)
	return names[:min(len(names), maxNames)], nil
}
