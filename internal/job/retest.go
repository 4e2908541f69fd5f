package job

// This file runs some of a suite's tests again, and neither decides nor records anything.

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/evidence"
	"github.com/cisave/cisave/internal/job/workspace"
	"github.com/cisave/cisave/internal/job/wrapper"
	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/reports"
	"github.com/cisave/cisave/internal/runner/runners"
)

// Only says which tests to run again. The zero value runs the whole command.
type Only struct {
	// Files holds the test files to run.
	Files []string
	// SkipCases holds, by file, the cases that a runner may leave out of those.
	SkipCases map[string][]string
}

// Retest runs the workspace's command on the files that are on disk. The error is a [StartError].
func (j Job) Retest(ctx context.Context, w *workspace.Workspace, only Only) (runner.Results, error) {
	r := runners.Detect(w.Command)
	session := runner.Prepare(ctx, r, w.Command, only.selection(ctx, w, r), j.commandProcess(w), nil)
	defer session.Close()

	closeHooks := func() []wrapper.Report { return nil }
	if r == runner.Unknown && j.Executable != "" {
		// If no runner can be reached, the command's exit code still tells how it went.
		if outer, err := j.openHooks(w, session, outerJob{Retest: &only}); err == nil {
			closeHooks = outer.Close
		}
	}
	outcome, err := session.Run(ctx)
	inner := closeHooks()
	if err != nil {
		return runner.Results{}, StartError{err}
	}

	_ = locateTests(ctx, w, outcome.Report) // A test without a file is run with the whole command.
	results := runner.Results{
		Code:      outcome.Code,
		Cancelled: outcome.Cancelled,
		Tests:     outcome.Report.Tests,
		Cases:     casesOf(session, outcome.Report),
	}
	for _, report := range inner {
		results.Tests = append(results.Tests, report.Results.Tests...)
		results.Cases = append(results.Cases, report.Results.Cases...)
	}
	return results, nil
}

// retestWrapped is [Job.Retest] for a runner that a hook has handed over. It returns the exit code.
func (o RunOptions) retestWrapped(ctx context.Context, only Only, link *wrapper.Inner) (int, error) {
	var results runner.Results
	w, err := o.Open(ctx, o.Command, nil)
	if err == nil {
		results, err = o.Retest(ctx, w, only)
	}
	link.Close(wrapper.Report{Results: results})
	return results.Code, err
}

// selection leaves out every other test file that git knows.
func (o Only) selection(ctx context.Context, w *workspace.Workspace, r runner.Runner) runner.Selection {
	files, err := w.Repo.Files(ctx)
	if len(o.Files) == 0 || err != nil {
		return runner.Selection{RunUnknown: true, Full: true, CompileAll: true}
	}

	selection := runner.Selection{Files: map[string]bool{}, SkipCases: o.SkipCases}
	isWanted := runner.SetOf(o.Files)
	unitRuns := map[string]bool{}
	for _, file := range files {
		unit, isRunnable := r.Unit(file)
		if !isRunnable || (!isWanted[file] && !evidence.IsTestFile(file)) {
			continue
		}
		selection.Files[file] = isWanted[file]
		unitRuns[unit] = unitRuns[unit] || isWanted[file]
		if !isWanted[file] {
			selection.Uncollected = append(selection.Uncollected, file)
		}
	}
	for _, unit := range slices.Sorted(maps.Keys(unitRuns)) {
		if unitRuns[unit] {
			selection.Run = append(selection.Run, unit)
		} else {
			selection.Skip = append(selection.Skip, unit)
		}
	}
	return selection
}

// casesOf takes the tests' own names for those of the cases, unless a plug-in has told others.
func casesOf(session *runner.Session, report *reports.Report) []runner.CaseResult {
	if len(session.Cases) > 0 {
		return session.Cases
	}
	var cases []runner.CaseResult
	for _, test := range report.Tests {
		_, name, _ := strings.Cut(test.ID, "::")
		result := runner.CaseResult{File: test.File, Name: name, Seconds: test.Seconds, Failed: test.EverFailed()}
		cases = append(cases, result)
	}
	return cases
}
