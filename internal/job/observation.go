package job

// This file makes a run leave evidence.

import (
	"context"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/evidence"
	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/runner"
)

// leavesEvidence reports whether the run of a selection is to be watched and traced.
// A narrowed run is only if it can build on the trace that it was narrowed by, and runs all that the change reaches.
func (x *execution) leavesEvidence(selection runner.Selection) bool {
	if x.checkout == nil || selection.SkipBuild || x.workspace.IsOff() {
		return false
	}
	if selection.Full {
		return true
	}
	return x.findings != nil && x.plan.Evidence != nil && !x.plan.CutsTests()
}

// confirmNarrowedPass runs the whole suite if the tests that ran have done something new that could break the others.
// It returns an error only if the command cannot be started.
func (x *execution) confirmNarrowedPass(ctx context.Context) error {
	if x.findings == nil || x.actualAction() != infer.Partial {
		return nil
	}
	surprise := evidence.Surprise(x.findings.Trace, x.session.Recordings)
	if surprise == "" {
		return nil
	}
	x.options.Log.notef("%s, which may break a test that was left out; running all tests", surprise)
	x.share = x.share.WithEverything()
	return x.runShare(ctx, x.share)
}

// trace returns the evidence that the run has left, or nil.
func (x *execution) trace(ctx context.Context, run history.Run) *trace.Trace {
	if x.observation == nil || run.Status != history.Passed || run.Tree == "" || x.session.Incomplete {
		return nil
	}
	pass := evidence.Pass{At: x.startedAt, Recordings: x.session.Recordings}
	if run.Action == infer.Run && x.session.HasNoCommand() {
		return &trace.Trace{Problem: trace.EmptyShard, FullRunAt: x.startedAt}
	}
	if run.Action == infer.Run {
		pass.Earlier = x.earlierTrace(ctx)
		return x.observation.Finish(ctx, pass)
	}
	if x.findings == nil || x.plan.Evidence == nil {
		return nil
	}

	unreached := map[trace.Key]bool{}
	for _, file := range x.findings.Verdict.Files {
		for _, name := range evidence.LeftOutCases(file) {
			unreached[trace.Key{Path: file.Path, Name: name}] = true
		}
	}
	pass.Earlier = x.findings.Trace
	pass.LeftOut = func(file, name string) bool { return unreached[trace.Key{Path: file, Name: name}] }
	// The earlier trace still serves if this run could not add to it.
	if t := x.observation.Finish(ctx, pass); t.Problem == "" {
		return t
	}
	return nil
}

// earlierTrace returns any trace of the suite, or nil.
func (x *execution) earlierTrace(ctx context.Context) *trace.Trace {
	if x.findings != nil {
		return x.findings.Trace
	}
	builds := x.traced
	if x.follower != "" {
		past, _ := x.workspace.Store.Past(ctx, x.plan.Subject.Suite, x.plan.Subject.Line) // It only saves time.
		builds = past.TracesFor(x.plan.Subject.Line)
	}
	if len(builds) == 0 {
		return nil
	}
	t, _ := loadTrace(ctx, x.workspace.Store, builds[0])
	return t
}

// addTrace adds the run's evidence to its record.
func (x *execution) addTrace(ctx context.Context, record *history.Record) {
	t := x.trace(ctx, record.Run)
	if t == nil {
		return
	}
	if t.Problem != "" && t.Problem != trace.EmptyShard {
		x.options.Log.advisef("the tests were not traced, so none can be left out on this run's word: %s", t.Problem)
	}
	encoded, err := t.Encode()
	if err != nil {
		x.options.Log.warnf("this run's trace was not recorded: %v", err)
		return
	}
	record.Trace = encoded
	x.leftTrace = t
}
