package ci

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/history/status"
)

type statusReport struct {
	Suites []status.Summary `json:"suites"`
}

func statusCommand(env cli.Env) *cobra.Command {
	var place placeOptions
	var format cli.Format
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the time saved, the guards that fired, the miss rate, and flaky tests",
		Args:  cobra.NoArgs,
		RunE: cli.Action(func(ctx context.Context, _ []string) error {
			all := statusReport{Suites: []status.Summary{}}
			err := place.withStore(ctx, env, sqlite.Open, func(store *sqlite.Store) error { return all.read(ctx, store) })
			if err != nil && !errors.Is(err, history.ErrNoStore) {
				return err
			}
			return cli.Print(env, format, all, printStatus)
		}),
	}
	place.addFlags(cmd)
	cli.FormatFlag(cmd, &format)
	return cmd
}

func (s *statusReport) read(ctx context.Context, store *sqlite.Store) error {
	runs, err := store.Runs(ctx)
	if err != nil {
		return err
	}
	for _, suite := range history.BySuite(runs) {
		log, err := store.FileLog(ctx, suite[0].Suite)
		if err != nil {
			return err
		}
		summary := status.Summarise(suite, log)
		summary.Flaky, err = store.FlakyTests(ctx, suite, log)
		if err != nil {
			return err
		}
		s.Suites = append(s.Suites, summary)
	}
	return nil
}

func printStatus(out io.Writer, all statusReport) {
	if len(all.Suites) == 0 {
		fmt.Fprintln(out, "no run has been recorded; start with `cisave run --observe -- COMMAND`")
	}
	for i, s := range all.Suites {
		if i > 0 {
			fmt.Fprintln(out)
		}
		fmt.Fprintf(out, "suite: %s\n", cli.ForLog(s.Suite.Label))
		fmt.Fprintf(out, "  builds: %d full, %d partial, %d skipped; %d failed%s\n", s.Full, s.Partial, s.Skipped, s.Failed,
			nonZero(count{s.Imported, "imported"}, count{s.Incomplete, "lacking a shard"}, count{s.Cancelled, "cancelled"}))
		if s.Full+s.Partial+s.Skipped == 0 {
			continue
		}
		fmt.Fprintf(out, "  time: %s spent; an estimated %s saved, net of deciding\n", duration(s.SpentSeconds), duration(s.SavedSeconds))
		if s.Unpriced > 0 {
			const text = "  not counted: %d reduced builds, in which the runner's own cache may have saved as much\n"
			fmt.Fprintf(out, text, s.Unpriced)
		}
		if s.Misses.Checked > 0 {
			fmt.Fprintf(out, "  audited or observed: %d builds, in which %s would have been saved\n", s.Misses.Checked, duration(s.WouldSaveSeconds))
		}
		var causes []count
		for _, guard := range s.Guards {
			causes = append(causes, count{guard.Builds, string(guard.Name)})
		}
		if text := nonZero(append(causes, count{s.Doubts, "in doubt"}, count{s.Unbounded, "could affect any test"})...); text != "" {
			fmt.Fprintf(out, "  guards and other causes: %s\n", text[2:])
		}
		if m := s.Misses; m.Rate == nil {
			fmt.Fprintf(out, "  miss rate: the evidence is too thin; of %d new failures in audited or observed builds, %d would have been missed, and a rate needs %d\n", m.Failed, m.Missed, history.MinFailures)
		} else {
			fmt.Fprintf(out, "  miss rate: %.1f%%, with a 95%% interval of %.1f%% to %.1f%%; %d of %d new failures in audited or observed builds\n",
				100**m.Rate, 100*m.Interval[0], 100*m.Interval[1], m.Missed, m.Failed)
		}
		printFlaky(out, s.Flaky)
	}
}

func printFlaky(out io.Writer, tests []history.FlakyTest) {
	const shown = 20
	if len(tests) > 0 {
		fmt.Fprintln(out, "  flaky tests, which failed and passed on the same files:")
	}
	for _, test := range tests[:min(shown, len(tests))] {
		fmt.Fprintf(out, "    %s: on %d %s, last on %s\n", cli.ForLog(fmt.Sprintf("%q", test.ID)), test.Trees, map[bool]string{true: "tree", false: "trees"}[test.Trees == 1], test.LastFailedAt.Format(time.DateOnly))
	}
	if len(tests) > shown {
		fmt.Fprintf(out, "    and %d more, which --format json lists\n", len(tests)-shown)
	}
}

type count struct {
	number int
	what   string
}

// nonZero returns ", 2 this, 1 that".
func nonZero(counts ...count) string {
	var text strings.Builder
	for _, c := range counts {
		if c.number > 0 {
			fmt.Fprintf(&text, ", %d %s", c.number, c.what)
		}
	}
	return text.String()
}

func duration(seconds float64) time.Duration {
	exact := time.Duration(seconds * float64(time.Second))
	if exact.Abs() < time.Minute {
		return exact.Round(100 * time.Millisecond)
	}
	return exact.Round(time.Second)
}
