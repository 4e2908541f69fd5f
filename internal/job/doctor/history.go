package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/history/status"
	"github.com/cisave/cisave/internal/history/stores"
	"github.com/cisave/cisave/internal/job/insight"
	"github.com/cisave/cisave/internal/job/workspace"
)

const (
	// fewestForAPattern is how many builds or suites it takes before what most of them have in common is a finding.
	fewestForAPattern = 5
	// maxSuites limits the suites that are checked one by one.
	maxSuites = 20
)

// guardRemedies has the guards whose frequent firing the user can do something about.
var guardRemedies = map[infer.GuardName]string{
	infer.GuardUnknownFiles: "list files that this suite never reads under ignore in .cisave.toml, " +
		"or declare its inputs",
	infer.GuardBuildFiles:  "if those are another suite's, declare this one's inputs in .cisave.toml",
	infer.GuardOldBase:     "run the suite on the default branch at least weekly, and keep that history",
	infer.GuardOpenFailure: "mend the failing or flaky tests",
	infer.GuardFailedTests: "mend the flaky tests, or lower recent_failure_days",
	infer.GuardRerun:       "if these are different jobs, give each its own --suite NAME",
	infer.GuardOff:         "unset CISAVE",
}

func isMost(part, whole int) bool { return 2*part > whole }

// recorded is what the history holds.
type recorded struct {
	// runs holds those of each suite. The suite that ran last is first.
	runs [][]history.Run
	// suites holds the first few of them.
	suites []suite
}

// readHistory returns [history.ErrNoStore] for a store without runs.
func readHistory(ctx context.Context, w *workspace.Workspace) (recorded, error) {
	var r recorded
	err := stores.Read(ctx, w.History, w.Getenv, func(db *sqlite.DB) error { return r.read(ctx, db, w.Store) })
	return r, err
}

// read takes the traces from the store, since the copy of a hub's runs has none.
func (r *recorded) read(ctx context.Context, db *sqlite.DB, store history.Store) error {
	runs, err := db.Runs(ctx)
	if err != nil {
		return err
	}
	if len(runs) == 0 {
		return history.ErrNoStore
	}

	r.runs = history.BySuite(runs)
	for _, runs := range r.runs[:min(len(r.runs), maxSuites)] {
		s := newSuite(runs)
		if len(s.fullPasses) > 0 {
			s.pass, s.whyNoTrace = insight.LoadPass(ctx, store, s.lastFullPass())
			s.details, err = db.Details(ctx, s.lastFullPass().RunIDs()...)
		}
		if err != nil {
			return err
		}
		r.suites = append(r.suites, s)
	}
	return nil
}

// suiteOf returns the job's suite or, if it has neither a name nor a command, the one that ran last. It may be zero.
func (r recorded) suiteOf(w *workspace.Workspace) suite {
	for _, s := range r.suites {
		if !isRecordedSuite(w) || s.lastRun.Suite.ID == w.Suite().ID {
			return s
		}
	}
	return suite{}
}

// isRecordedSuite reports whether the job tells its suite. Without a name or the command, it has another identity than
// `cisave run` records.
func isRecordedSuite(w *workspace.Workspace) bool { return len(w.Command) > 0 || w.SuiteName != "" }

// checkHistory takes what readHistory has returned.
func (d *diagnosis) checkHistory(r recorded, err error) {
	d.checkSuitesRecur(r.runs)
	for _, s := range r.suites {
		d.checkSuite(s)
		d.checkWatch(s)
		if len(s.fullPasses) > 0 && !s.isTraced() {
			d.checkMissingTrace(s)
		}
	}
	switch {
	case errors.Is(err, history.ErrNoStore):
		d.add("no run has been recorded, so there is no base",
			"use `cisave run` on the default branch too, and keep the store between jobs")
	case err != nil:
		d.add(err.Error(), "restore the store or delete it to start afresh; or, for a hub, check its address and token")
	}
}

func (d *diagnosis) checkSuitesRecur(suites [][]history.Run) {
	ranOnce := 0
	for _, runs := range suites {
		if len(runs) == 1 {
			ranOnce++
		}
	}
	if ranOnce >= fewestForAPattern && isMost(ranOnce, len(suites)) {
		d.add(fmt.Sprintf("%d of %d suites ran only once", ranOnce, len(suites)),
			"if a command differs from run to run, name its suite with --suite")
	}
}

// suite is what the history holds of one suite.
type suite struct {
	summary status.Summary
	// builds counts those that are complete, and were neither cancelled nor imported.
	builds int
	// fullPasses is oldest first.
	fullPasses []*history.Build
	lastRun    history.Run

	// These are of the last full pass. pass is nil if that has left no trace, and whyNoTrace then says why.
	details    []history.Details
	pass       *insight.Pass
	whyNoTrace error
}

// isTraced reports whether a trace, and not the import graph, chooses the suite's tests.
func (s suite) isTraced() bool { return s.pass != nil && s.pass.IsTraced() }

func newSuite(runs []history.Run) suite {
	summary := status.Summarise(runs, history.FileLog{})
	builds, _ := history.Builds(runs)
	return suite{
		summary:    summary,
		builds:     summary.Builds(),
		fullPasses: slices.DeleteFunc(builds, func(build *history.Build) bool { return !build.IsFullPass() }),
		lastRun:    runs[len(runs)-1],
	}
}

func (s suite) lastFullPass() *history.Build { return s.fullPasses[len(s.fullPasses)-1] }

func (s suite) anyFullPass(matches func(history.Run) bool) bool {
	return slices.ContainsFunc(s.fullPasses, func(build *history.Build) bool { return matches(build.First()) })
}

// problemf describes a problem of this suite.
func (s suite) problemf(format string, args ...any) string {
	return fmt.Sprintf("suite %q: ", s.lastRun.Suite.Label) + fmt.Sprintf(format, args...)
}

func (d *diagnosis) checkSuite(s suite) {
	if s.summary.Incomplete > s.builds {
		d.add(s.problemf("%d builds lack a shard", s.summary.Incomplete),
			"merge every shard's store with `cisave history merge`")
	}
	if s.builds == 0 {
		return
	}
	d.checkBases(s)
	d.checkLastRun(s)
	if s.builds >= fewestForAPattern {
		d.checkCausesOfFullRuns(s)
	}
}

// checkBases looks for a pass that can be the base of a new pull request.
func (d *diagnosis) checkBases(s suite) {
	switch {
	case len(s.fullPasses) == 0:
		d.add(s.problemf("no full run has passed"), "record one with `cisave run`, or `cisave record --full`")
	case !s.isTraced() && !s.anyFullPass(func(run history.Run) bool { return run.Uncommitted == "" }):
		file := s.lastFullPass().First().Uncommitted
		d.add(s.problemf("every full run that passed had uncommitted files, such as %q", file), remedyUncommitted)
	case !s.anyFullPass(func(run history.Run) bool { return run.PullRequest == 0 }):
		d.add(s.problemf("only pull requests have passed, so each new one starts without a base"),
			"run it on the default branch too, and restore that history in pull requests")
	}
}

func (d *diagnosis) checkLastRun(s suite) {
	if s.lastRun.RanWhole {
		const remedy = "call a runner that cisave can narrow, " +
			"and check any coverage threshold in a step of its own, after full runs"
		d.add(s.problemf("its command runs whole, whatever the plan leaves out"), remedy)
	}
	results := s.lastRun.Results
	if isMost(results.Tests-results.Located, results.Tests) {
		const problem = "the files of only %d of %d tests were found, so times and failures are lost"
		d.add(s.problemf(problem, results.Located, results.Tests), "have the reporter write each test's file")
	}
}

// checkCausesOfFullRuns looks for whatever has kept most builds from being reduced.
func (d *diagnosis) checkCausesOfFullRuns(s suite) {
	protected := 0
	for _, guard := range s.summary.Guards {
		if guard.Name == infer.GuardProtected {
			protected = guard.Builds
		}
		if remedy, ok := guardRemedies[guard.Name]; ok && isMost(guard.Builds, s.builds) {
			d.add(s.problemf("the guard %s fired in %d of %d builds", guard.Name, guard.Builds, s.builds), remedy)
		}
	}
	if protected == s.builds {
		d.add(s.problemf("none of its builds was a pull request's"),
			"run it on pull-request events, pass --pull-request, or name branches under [branches] reduce")
	}
	if isMost(s.summary.Doubts, s.builds) {
		d.add(s.problemf("%d of %d builds could not be judged", s.summary.Doubts, s.builds),
			"the first reason in their logs says why")
	}
	if isMost(s.summary.Unbounded, s.builds) {
		remedy := "their logs name the file; keep set-up files from importing the whole project"
		if s.isTraced() {
			remedy = "their logs name the file, and `cisave explain FILE` gives the whole chain"
		}
		d.add(s.problemf("%d of %d changes could affect any test", s.summary.Unbounded, s.builds), remedy)
	}
}
