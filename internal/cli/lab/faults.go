package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/ci"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/lab/faults"
	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/repo/source"
	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/runners"
)

// faultTrial is what the whole suite and the selection made of one fault.
type faultTrial struct {
	faults.Fault
	Narrowed        bool `json:"narrowed"`
	SuiteFailed     bool `json:"suite_failed"`
	SelectionFailed bool `json:"selection_failed"`
	// The times are zero if a run hung. The selection's includes deciding and recording.
	SuiteSeconds     float64 `json:"suite_seconds"`
	SelectionSeconds float64 `json:"selection_seconds"`
}

func (t faultTrial) missed() bool { return t.SuiteFailed && !t.SelectionFailed }

type faultExperiment struct {
	env     cli.Env
	dir     string
	command []string
	repo    *git.Repo
	timeout time.Duration
	// cleanStore is a store's content after the run without a fault. That pass says which tests can be left out.
	cleanStore []byte
}

func faultsCommand(env cli.Env) *cobra.Command {
	x := faultExperiment{env: env, timeout: 24 * time.Hour}
	var count int
	var seed uint64
	var format cli.Format
	cmd := &cobra.Command{
		Use:   "faults [flags] -- COMMAND...",
		Short: "Seed faults in a checkout, and check that test selection catches what the whole suite does",
		Long: `Faults changes one line at a time in source, fixtures and configuration, runs the
selected tests and then all of them, and puts the line back. It exits with 1 if
the selection passed where the whole suite failed.

The tests run on broken code, so use a clone that you can throw away.`,
		Args: cobra.MinimumNArgs(1),
		RunE: cli.Action(func(ctx context.Context, command []string) error {
			if r := runners.Detect(command); r == runner.Unknown || count < 1 {
				return cli.Usagef("name a runner that cisave can narrow, and a --count of at least 1")
			}
			ctx, stop := cli.Interruptible(ctx)
			defer stop()
			x.command = command
			trials, err := x.run(ctx, count, seed)
			if err != nil {
				return err
			}
			if err := cli.Print(env, format, trials, printFaults); err != nil || !slices.ContainsFunc(trials, faultTrial.missed) {
				return err
			}
			return errors.New("the selection missed a fault")
		}),
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVarP(&x.dir, "directory", "C", ".", "the folder in which the command runs")
	cmd.Flags().IntVar(&count, "count", 30, "the number of faults of each kind")
	seedFlag(cmd, &seed)
	cli.FormatFlag(cmd, &format)
	return cmd
}

func (x *faultExperiment) run(ctx context.Context, count int, seed uint64) (trials []faultTrial, err error) {
	x.repo, err = git.Open(ctx, x.dir)
	if err != nil {
		return nil, err
	}
	clean, err := x.test(ctx, "all")
	if err != nil {
		return nil, err
	}
	if clean.Status != history.Passed || clean.Uncommitted != "" {
		return nil, errors.New("the suite must pass, on a checkout with nothing uncommitted")
	}
	x.cleanStore = clean.store
	x.timeout = 10*time.Second + 4*clean.wall
	files, err := x.repo.Files(ctx)
	if err != nil {
		return nil, err
	}
	r := runners.Detect(x.command)
	drawn := faults.Draw(os.DirFS(x.repo.Root()), files, func(file string) bool { return source.LanguageOf(file) == r.Language() }, count, seed)
	step := progress(x.env, "seeding faults", len(drawn))
	for _, fault := range drawn {
		trial, err := x.try(ctx, fault)
		if err != nil {
			return nil, err
		}
		trials = append(trials, trial)
		step()
	}
	return trials, nil
}

func (x *faultExperiment) try(ctx context.Context, fault faults.Fault) (trial faultTrial, err error) {
	file := filepath.Join(x.repo.Root(), fault.File)
	defer func() { err = errors.Join(err, os.WriteFile(file, []byte(fault.Original), 0o666)) }()
	if err := os.WriteFile(file, []byte(fault.Faulty), 0o666); err != nil {
		return trial, err
	}
	// The selection goes first, so that it is the one to find the compiler's cache cold.
	selected, err := x.test(ctx, "dependencies")
	whole := selected
	trial.Narrowed = selected.Action != infer.Run
	if trial.Narrowed && err == nil {
		whole, err = x.test(ctx, "all")
	}
	if err != nil {
		return trial, err
	}
	trial.Fault = fault
	trial.SuiteFailed = whole.Status != history.Passed
	trial.SelectionFailed = selected.Status != history.Passed
	if whole.Status != history.Cancelled && selected.Status != history.Cancelled {
		trial.SuiteSeconds = *whole.Seconds
		trial.SelectionSeconds = selected.wall.Seconds()
	}
	return trial, nil
}

type timedRun struct {
	history.Run
	wall time.Duration
	// store is the content of the store after the run.
	store []byte
}

// test goes through `cisave run`, with a gate that skips nothing, and with no guard to help the selection.
func (x *faultExperiment) test(ctx context.Context, selection string) (timedRun, error) {
	place, err := os.MkdirTemp("", "cisave-faults-")
	if err != nil {
		return timedRun{}, err
	}
	defer os.RemoveAll(place)
	if err := os.WriteFile(sqlite.File(place), x.cleanStore, 0o600); err != nil {
		return timedRun{}, err
	}
	var messages strings.Builder
	// Python would take a file that changed within a second, at the same size, for its cached self.
	env := cli.Env{Stdout: io.Discard, Stderr: &messages, Now: x.env.Now, Variables: append(slices.Clip(x.env.Variables), "PYTHONDONTWRITEBYTECODE=1", "GITHUB_OUTPUT=")}
	limited, stop := context.WithTimeout(ctx, x.timeout)
	defer stop()
	started := x.env.Now()
	cli.Run(limited, ci.Command, env, append([]string{"run", "-C", x.dir, "--history", place, "--base", "HEAD", "--threshold", "0", "--no-guards", "--observe=false", "--select", selection, "--"}, x.command...)...)
	wall := x.env.Now().Sub(started)
	if ctx.Err() != nil {
		return timedRun{}, errors.New("interrupted")
	}
	runs, _, err := readStores(ctx, []string{place})
	runs = slices.DeleteFunc(runs, func(run history.Run) bool { return run.StartedAt.Before(started) })
	if err != nil || len(runs) == 0 {
		return timedRun{}, fmt.Errorf("the command did not run:\n%s", &messages)
	}
	store, err := os.ReadFile(sqlite.File(place))
	return timedRun{Run: runs[0], wall: wall, store: store}, err
}

func printFaults(out io.Writer, trials []faultTrial) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "kind\tfaults\tsuite caught\tselection missed\tnarrowed\tcaught when narrowed\ttime saved")
	for _, kind := range faults.Kinds {
		count := func(matches func(faultTrial) bool) int {
			return len(slices.DeleteFunc(slices.Clone(trials), func(t faultTrial) bool { return t.Kind != kind || !matches(t) }))
		}
		var suite, selection float64
		for _, t := range trials {
			if t.Kind == kind {
				suite += t.SuiteSeconds
				selection += t.SelectionSeconds
			}
		}
		saved := "-"
		if suite > 0 {
			saved = fmt.Sprintf("%.0f%%", 100*(1-selection/suite))
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\t%s\n", kind, count(func(faultTrial) bool { return true }), count(func(t faultTrial) bool { return t.SuiteFailed }),
			count(faultTrial.missed), count(func(t faultTrial) bool { return t.Narrowed }), count(func(t faultTrial) bool { return t.Narrowed && t.SelectionFailed }), saved)
	}
	_ = table.Flush() // It writes to memory.
	for _, t := range trials {
		if t.missed() {
			fmt.Fprintf(out, "missed: %q, line %d, %q changed to %q\n", t.File, t.Line, t.Before, t.After)
		}
	}
}
