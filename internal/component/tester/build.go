package tester

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/cisave/cisave/internal/component/layers"
	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/runner/reports"
)

// maxFailedTests bounds how many names a result holds.
const maxFailedTests = 1000

// sourceDir is the folder in which a component's commands start.
func (t *tester) sourceDir() string {
	return filepath.Join(t.WorkDir, "source")
}

// reportFile is where a component's commands may write a report of its tests.
func (t *tester) reportFile() string {
	return filepath.Join(t.WorkDir, "report")
}

// buildAndTest builds a component into the prefix, tests it unless a pass was reused, and fills in its step.
func (t *tester) buildAndTest(ctx context.Context, step *Step) error {
	if err := t.checkOut(ctx, t.sources[step.Release]); err != nil {
		return err
	}
	if err := t.runBuild(ctx, step); err != nil {
		return err
	}

	alreadyDecided := step.Outcome != "" // The build has failed, or a pass was reused.
	if alreadyDecided {
		return nil
	}
	return t.runTests(ctx, step)
}

// checkOut removes the previous component's files and report, and puts a source's files in their place.
func (t *tester) checkOut(ctx context.Context, s source) error {
	if err := errors.Join(layers.Clear(t.sourceDir()), os.RemoveAll(t.reportFile())); err != nil {
		return err
	}
	if s.repo == nil {
		return nil
	}
	return s.repo.CheckOut(ctx, s.commit, t.sourceDir())
}

func (t *tester) runBuild(ctx context.Context, step *Step) error {
	result, err := t.runCommand(ctx, step, "building", t.Graph.Components[step.Component].Build)
	if err != nil {
		return err
	}
	step.Build = result.origin
	step.BuildSeconds = result.seconds

	if result.failed {
		// This also takes the place of a pass that was reused.
		step.Outcome = api.BuildFailed
		step.Tests = Blocked
		step.ReusedFrom = ""
	}
	return nil
}

func (t *tester) runTests(ctx context.Context, step *Step) error {
	result, err := t.runCommand(ctx, step, "testing", t.Graph.Components[step.Component].Test)
	if err != nil {
		return err
	}
	step.Tests = result.origin
	step.TestSeconds = result.seconds

	// A failure in the report counts even if the command succeeded, since a pipe may have hidden the exit code.
	step.FailedTests, err = t.readFailedTests(!result.failed)
	switch {
	case err != nil:
		t.notef("the tests count as failed, since their report cannot be read: %v", err)
		step.Outcome = api.TestsFailed
	case result.failed || len(step.FailedTests) > 0:
		step.Outcome = api.TestsFailed
	default:
		step.Outcome = api.Passed
	}
	return nil
}

type commandResult struct {
	// origin is Made or NoCommand.
	origin  Origin
	seconds float64
	failed  bool
}

// runCommand runs a component's build or test command, and notes the activity in the log.
// A command that ends with an exit code is a result, whatever the code. One that cannot run is an error.
func (t *tester) runCommand(ctx context.Context, step *Step, activity, command string) (commandResult, error) {
	if command == "" {
		return commandResult{origin: NoCommand}, nil
	}
	t.notef("%s %s", activity, step.Release)

	start := time.Now()
	err := t.runShell(ctx, command, t.sourceDir(), t.Log,
		"CISAVE_VERSION="+step.Version,
		"CISAVE_OPTIONS="+t.Graph.Components[step.Component].Options,
		"CISAVE_REPORT="+t.reportFile(),
	)
	seconds := time.Since(start).Seconds()

	_, failed := errors.AsType[*exec.ExitError](err)
	if err != nil && !failed {
		return commandResult{}, err
	}
	return commandResult{origin: Made, seconds: seconds, failed: failed}, nil
}

// readFailedTests returns the names of the failures in the report, if the commands wrote one.
// Values of the caller's variables are taken out of the names, since they could be secret.
func (t *tester) readFailedTests(commandPassed bool) ([]string, error) {
	report := reports.Report{RunPassed: commandPassed}
	err := report.ReadFile(t.reportFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	report.HideValues(t.Variables)

	var names []string
	for _, test := range report.Tests {
		if test.Outcome() == reports.Failed {
			names = append(names, test.ID)
		}
	}
	names = append(names, report.BuildFailures...)
	return names[:min(len(names), maxFailedTests)], nil
}
