// Package faulttrial seeds faults in a checkout, and checks that test selection catches what the whole suite does.
//
// Start reading at [Run]. [Record] keeps each test's result instead, for a model to learn from.
// Package faults draws the faults, and every run of the tests goes through [job.Run].
package faulttrial

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/config"
	"github.com/cisave/cisave/internal/lab/faults"
	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/repo/source"
	"github.com/cisave/cisave/internal/runner/runners"
)

// A fault may make the tests hang. They get a multiple of the time that they took without one, and a little more.
const (
	cleanTimeout  = 24 * time.Hour
	timeoutFactor = 4
	timeoutMargin = 10 * time.Second
)

// Options are the options of [Run].
type Options struct {
	// Command must be one that cisave can narrow. It runs in Dir, with the environment Variables.
	Command   []string
	Dir       string
	Variables []string
	// Count is the number of faults of each kind.
	Count int
	Seed  uint64
	Now   func() time.Time
	// Progress, unless nil, is told the number of faults, and returns a function to call after each.
	Progress func(total int) (step func())
}

// experiment is the state that the trials share.
type experiment struct {
	Options
	repo    *git.Repo
	timeout time.Duration
	// cleanStore is a store's content after the run without a fault. That pass says which tests can be left out.
	cleanStore []byte
}

func newExperiment(ctx context.Context, options Options) (*experiment, error) {
	repo, err := git.Open(ctx, options.Dir)
	return &experiment{Options: options, repo: repo}, err
}

// Run tries the faults one at a time, and puts each file back afterwards. The suite must pass on the checkout as it is.
func Run(ctx context.Context, options Options) ([]Trial, error) {
	x, err := newExperiment(ctx, options)
	if err != nil {
		return nil, err
	}
	if _, err := x.runWithoutFault(ctx); err != nil {
		return nil, err
	}
	files, err := x.repo.Files(ctx)
	if err != nil {
		return nil, err
	}
	drawn := faults.Draw(os.DirFS(x.repo.Root()), files, x.isOwnCode, options.Count, options.Seed)

	step := x.startProgress(len(drawn))
	trials := make([]Trial, len(drawn))
	for i, fault := range drawn {
		err := x.withContents(map[string]string{fault.File: fault.Faulty}, func() (err error) {
			trials[i], err = x.try(ctx, fault)
			return err
		})
		if err != nil {
			return nil, err
		}
		step()
	}
	return trials, nil
}

func (x *experiment) isOwnCode(file string) bool {
	return source.LanguageOf(file) == runners.Detect(x.Command).Language()
}

func (x *experiment) startProgress(total int) (step func()) {
	if x.Progress == nil {
		return func() {}
	}
	return x.Progress(total)
}

// unusableError means that no fault can be judged in the commit that is checked out.
type unusableError struct{ error }

func (x *experiment) runWithoutFault(ctx context.Context) (timedRun, error) {
	x.cleanStore = nil
	x.timeout = cleanTimeout
	clean, err := x.runTests(ctx, config.All)
	if err != nil {
		return timedRun{}, err
	}
	run := clean.Recorded
	if run.Status != history.Passed {
		const text = "the suite must pass without a fault, but fails at %.12s, in the test files %q"
		return timedRun{}, unusableError{fmt.Errorf(text, run.Commit, run.Results.Failing)}
	}
	if run.Uncommitted != "" {
		const text = "the suite must pass on a checkout with nothing uncommitted; commit or ignore %q"
		return timedRun{}, unusableError{fmt.Errorf(text, run.Uncommitted)}
	}
	x.cleanStore = clean.store
	x.timeout = timeoutFactor*clean.elapsed + timeoutMargin
	return clean, nil
}

// withContents gives some files other contents while work is done, and then puts them back.
func (x *experiment) withContents(contents map[string]string, work func() error) (err error) {
	for path, content := range contents {
		file := filepath.Join(x.repo.Root(), path)
		original, readErr := os.ReadFile(file)
		if readErr != nil {
			return readErr
		}
		defer func() { err = errors.Join(err, os.WriteFile(file, original, 0o666)) }()
		if err := os.WriteFile(file, []byte(content), 0o666); err != nil {
			return err
		}
	}
	return work()
}

// try runs the tests on a fault that has been seeded.
func (x *experiment) try(ctx context.Context, fault faults.Fault) (Trial, error) {
	// The selection goes first, so that it is the one to find the compiler's cache cold.
	selected, err := x.runTests(ctx, config.Dependencies)
	if err != nil {
		return Trial{}, err
	}
	if selected.Recorded.Action == infer.Run {
		return newTrial(fault, selected, selected), nil
	}
	whole, err := x.runTests(ctx, config.All)
	if err != nil {
		return Trial{}, err
	}
	return newTrial(fault, selected, whole), nil
}

// timedRun is one run of the tests, which has been recorded.
type timedRun struct {
	job.RunResult
	// elapsed includes deciding and recording.
	elapsed time.Duration
	// store is the content of the store after the run.
	store []byte
}

// runTests runs the command with a store of its own, which holds only the run without a fault.
func (x *experiment) runTests(ctx context.Context, selection config.Selection) (timedRun, error) {
	folder, err := os.MkdirTemp("", "cisave-faults-")
	if err != nil {
		return timedRun{}, err
	}
	defer os.RemoveAll(folder)
	if err := os.WriteFile(sqlite.File(folder), x.cleanStore, 0o600); err != nil {
		return timedRun{}, err
	}

	limited, stop := context.WithTimeout(ctx, x.timeout)
	defer stop()
	var messages strings.Builder
	started := x.Now()
	result, err := job.Run(limited, x.runOptions(folder, selection, &messages))
	elapsed := x.Now().Sub(started)
	if ctx.Err() != nil {
		return timedRun{}, job.ErrInterrupted
	}
	if err != nil {
		fmt.Fprintln(&messages, "cisave:", err)
	}
	if result.Recorded == nil {
		return timedRun{}, fmt.Errorf("the command did not run:\n%s", &messages)
	}

	store, err := os.ReadFile(sqlite.File(folder))
	return timedRun{RunResult: result, elapsed: elapsed, store: store}, err
}

// runOptions ask for a gate that skips nothing, and for no guard that could help the selection.
func (x *experiment) runOptions(store string, selection config.Selection, messages io.Writer) job.RunOptions {
	// Python would take a file that changed within a second, at the same size, for its cached self.
	// And broken code must not write the outputs of a GitHub step.
	variables := slices.Concat(x.Variables, []string{"PYTHONDONTWRITEBYTECODE=1", "GITHUB_OUTPUT="})
	keep := func(message string) { fmt.Fprintln(messages, "cisave:", message) }
	overrides := config.Overrides{Threshold: new(0.0), NoGuards: true, Observe: new(false), Select: selection}
	return job.RunOptions{
		Job: job.Job{
			Dir:       x.Dir,
			History:   store,
			Variables: variables,
			Now:       x.Now,
			Stdout:    io.Discard,
			Stderr:    messages,
			Log:       job.Log{Note: keep, Warn: keep},
		},
		Command: x.Command,
		Choices: job.Choices{Base: "HEAD", Overrides: overrides},
	}
}
