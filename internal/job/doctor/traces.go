package doctor

import (
	"context"
	"errors"
	"slices"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/insight"
	"github.com/cisave/cisave/internal/job/workspace"
	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/runners"
)

// checkInterpreter finds out whether a run of the job's command would be traced.
func (d *diagnosis) checkInterpreter(ctx context.Context, j job.Job, w *workspace.Workspace) {
	if len(w.Command) == 0 {
		return
	}
	checkout, err := j.Checkout(ctx, w)
	// checkCheckout reports a checkout that cannot be read.
	if err != nil || checkout.Tracer == nil {
		return
	}
	reason := checkout.Installation.CannotTrace
	d.canTrace = reason == ""
	if !d.canTrace {
		d.add("this command's tests cannot be traced: "+reason, "until that is mended, no test is left out on a trace")
	}
}

// checkMissingTrace takes a suite whose last full pass has left no trace of its tests.
func (d *diagnosis) checkMissingTrace(s suite) {
	const remedy = "a full run by `cisave run` records one, or says why it cannot"
	switch {
	// A command that cisave cannot trace loses only the watch.
	case errors.Is(s.whyNoTrace, insight.ErrNotObserved) && !hasTraceableTests(s):
	case s.whyNoTrace != nil:
		d.add(s.problemf("its last full pass left no trace: %v", s.whyNoTrace), remedy)
	case hasTraceableTests(s):
		d.add(s.problemf("its own trace has no tests, since its command is not the runner"),
			"if `cisave run` does not reach the runner through this command, give it the runner itself")
	}
}

// hasTraceableTests reports whether the last full pass reported a test in a language whose runner has traces.
func hasTraceableTests(s suite) bool {
	for file := range history.TestCounts(s.details...) {
		isItsCode := func(r runner.Runner) bool {
			tracer, ok := r.(runner.Tracer)
			return ok && tracer.IsSource(file)
		}
		if slices.ContainsFunc(runners.All(), isItsCode) {
			return true
		}
	}
	return false
}

// checkObstacles looks at one suite only, since it replays commits.
func (d *diagnosis) checkObstacles(ctx context.Context, j job.Job, w *workspace.Workspace) {
	s := d.own
	if !s.isTraced() {
		return
	}
	obstacles, err := insight.Obstacles(ctx, j, w.StandingInFor(s.lastRun.Suite), s.pass)
	if err != nil {
		d.add(s.problemf("its trace could not be tried on past commits: %v", err),
			"run doctor where the tests can run")
	}
	for _, obstacle := range obstacles {
		// checkWatch names that for every suite.
		if obstacle.Kind != insight.Unwatched {
			d.addObstacle(s, obstacle)
		}
	}
}

func (d *diagnosis) checkWatch(s suite) {
	if s.pass == nil {
		return
	}
	if failure := insight.WatchFailure(s.pass.Trace); failure != nil {
		d.addObstacle(s, *failure)
	}
}

func (d *diagnosis) addObstacle(s suite, obstacle insight.Obstacle) {
	problem := s.problemf("%s", obstacle.Problem)
	d.findings = append(d.findings, Finding{Problem: problem, Examples: obstacle.Examples, Remedy: obstacle.Remedy})
}
