package faulttrial

// This file records what each test makes of faults, for a model to learn from.

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"

	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/config"
	"github.com/cisave/cisave/internal/lab/faultdata"
	"github.com/cisave/cisave/internal/lab/faults"
	"github.com/cisave/cisave/internal/repo/git"
)

const (
	// maxAge is the number of commits that are searched for fixes.
	maxAge = 2000
	// maxFailuresInARow ends the search, since older commits then most likely need other dependencies.
	maxFailuresInARow = 4
)

// RecordOptions are the options of [Record]. Their Count is the number of seeded faults in each commit.
type RecordOptions struct {
	Options
	Dataset store.Dataset
	Project string
	// Commits is the number of fixes to undo.
	Commits int
}

// Recorded sums up what [Record] has done.
type Recorded struct {
	// Commits counts those that are now in the dataset, and Earlier those of them that were there already.
	Commits int `json:"commits"`
	Earlier int `json:"recorded_earlier"`
	// Unusable counts the commits that did not pass, or left no trace.
	Unusable int `json:"unusable_commits"`
	// Faults counts the new ones, and Breaking those of them on which the command failed.
	Faults   int `json:"faults"`
	Breaking int `json:"breaking_faults"`
}

// recorder is the state of one call of [Record].
type recorder struct {
	*experiment
	options RecordOptions
	visit   *git.Visit
	total   Recorded
}

// Record visits the newest commits that change both source and tests. In each it traces the suite, undoes the change
// to source, and then seeds faults. It passes over a commit that the dataset has, and restores the checkout.
func Record(ctx context.Context, options RecordOptions) (total Recorded, err error) {
	x, err := newExperiment(ctx, options.Options)
	if err != nil {
		return Recorded{}, err
	}
	visit, err := x.repo.StartVisit(ctx)
	if errors.Is(err, git.ErrVisitUnderWay) {
		return Recorded{}, errors.Join(err, errors.New("if it was killed, `cisave culprit --restore` puts it back"))
	}
	if err != nil {
		return Recorded{}, err
	}
	defer func() { err = errors.Join(err, visit.End(ctx)) }()

	r := &recorder{experiment: x, options: options, visit: visit}
	err = r.walk(ctx)
	return r.total, err
}

func (r *recorder) walk(ctx context.Context) error {
	chain, err := r.repo.FirstParents(ctx, r.visit.Start, maxAge)
	if err != nil {
		return err
	}
	step := r.startProgress(r.options.Commits)
	failuresInARow := 0
	var whyUnusable error
	for age := 0; age+1 < len(chain) && r.total.Commits < r.options.Commits; age++ {
		edits, err := r.editsOfFix(ctx, chain[age+1].Commit, chain[age].Commit)
		if err != nil {
			return err
		}
		if len(edits) == 0 {
			continue
		}
		err = r.recordCommit(ctx, chain[age].Commit, age, edits)
		if err != nil && !errors.As(err, &unusableError{}) {
			return err
		}
		if err == nil {
			failuresInARow = 0
			r.total.Commits++
			step()
			continue
		}
		whyUnusable = err
		r.total.Unusable++
		failuresInARow++
		if failuresInARow == maxFailuresInARow {
			break
		}
	}
	switch {
	case r.total.Commits > 0:
		return nil
	case whyUnusable != nil:
		return whyUnusable
	default:
		return errors.New("no commit changes both tests and a few files of source; check out with full history")
	}
}

func (r *recorder) recordCommit(ctx context.Context, id string, age int, edits []git.Delta) error {
	path := r.options.Dataset.FaultsFile(r.options.Project, id)
	if _, err := os.Stat(path); err == nil {
		r.total.Earlier++
		return nil
	}
	if err := r.visit.Switch(ctx, id); err != nil {
		return err
	}
	clean, err := r.runWithoutFault(ctx)
	if err != nil {
		return err
	}
	if clean.Trace == nil || clean.Trace.Problem != "" {
		return unusableError{errors.New("the suite left no trace; `cisave run` with the same command says why")}
	}
	commit := &faultdata.Commit{Project: r.options.Project, ID: id, Age: age}
	commit.Trace, err = clean.Trace.Encode()
	if err != nil {
		return err
	}

	undone, err := r.contentsBefore(ctx, edits)
	if err != nil {
		return err
	}
	if err := r.addFault(ctx, commit, undone, false); err != nil {
		return err
	}
	loaded := slices.Collect(maps.Keys(clean.Trace.Sources))
	seed := r.Seed + uint64(age)
	for _, fault := range faults.DrawInSource(os.DirFS(r.repo.Root()), loaded, r.isOwnCode, r.Count, seed) {
		if err := r.addFault(ctx, commit, map[string]string{fault.File: fault.Faulty}, true); err != nil {
			return err
		}
	}
	return commit.Write(path)
}

// addFault runs the tests that evidence selects. A run that hangs shows nothing about single tests, and is not kept.
func (r *recorder) addFault(ctx context.Context, commit *faultdata.Commit, files map[string]string, seeded bool) error {
	return r.withContents(files, func() error {
		run, err := r.runTests(ctx, config.Dependencies)
		if err != nil || run.Recorded.Status == history.Cancelled || run.Findings == nil {
			return err
		}
		fault := faultdata.Fault{
			IsSeeded:   seeded,
			Difference: run.Findings.Difference,
			Steps:      run.Situation.Commits,
			Tests:      run.Situation.Tests,
			Failed:     run.Recorded.Status == history.Failed,
			Results:    run.Cases,
		}
		commit.Faults = append(commit.Faults, fault)
		r.total.Faults++
		if fault.Failed {
			r.total.Breaking++
		}
		return nil
	})
}
