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

// shownFlakyTests is the most flaky tests of one suite that the text lists.
const shownFlakyTests = 20

func statusCommand(env cli.Env) *cobra.Command {
	var place placeOptions
	var format cli.Format
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the time saved, the guards that fired, the miss rate, and flaky tests",
		Args:  cobra.NoArgs,
		RunE:  cli.Action(func(ctx context.Context, _ []string) error { return showStatus(ctx, env, place, format) }),
	}
	place.addFlags(cmd)
	cli.FormatFlag(cmd, &format)
	return cmd
}

func showStatus(ctx context.Context, env cli.Env, place placeOptions, format cli.Format) error {
	report := status.EmptyReport()
	err := place.readStore(ctx, env, func(db *sqlite.DB) (err error) {
		report, err = status.NewReport(ctx, db)
		return err
	})
	if err != nil && !errors.Is(err, history.ErrNoStore) {
		return err
	}
	return cli.Print(env, format, report, printStatus)
}

func printStatus(out io.Writer, report status.Report) {
	if len(report.Suites) == 0 {
		fmt.Fprintln(out, "no run has been recorded; start with `cisave run --observe -- COMMAND`")
	}
	for i, suite := range report.Suites {
		if i > 0 {
			fmt.Fprintln(out)
		}
		fmt.Fprintf(out, "suite: %s\n", cli.ForLog(suite.Suite.Label))
		printBuildCounts(out, suite)
		if suite.Full+suite.Partial+suite.Skipped == 0 {
			continue
		}
		printSavings(out, suite)
		printCauses(out, suite)
		printMissRate(out, suite.Misses)
		printFlakyTests(out, suite.Flaky)
	}
}

func printBuildCounts(out io.Writer, suite status.Summary) {
	outcomes := countList{fmt.Sprintf("%d failed", suite.Failed)}
	outcomes.addUnlessZero(suite.Imported, "imported")
	outcomes.addUnlessZero(suite.Incomplete, "lacking a shard")
	outcomes.addUnlessZero(suite.Cancelled, "cancelled")
	fmt.Fprintf(out, "  builds: %d full, %d partial, %d skipped; %s\n",
		suite.Full, suite.Partial, suite.Skipped, outcomes)
}

func printSavings(out io.Writer, suite status.Summary) {
	fmt.Fprintf(out, "  time: %s spent; an estimated %s saved, net of deciding\n",
		duration(suite.SpentSeconds), duration(suite.SavedSeconds))
	if suite.Unpriced > 0 {
		const text = "  not counted: %d reduced builds, in which the runner's own cache may have saved as much\n"
		fmt.Fprintf(out, text, suite.Unpriced)
	}
	if suite.Misses.Checked > 0 {
		const text = "  audited or observed: %d builds, in which %s would have been saved\n"
		fmt.Fprintf(out, text, suite.Misses.Checked, duration(suite.WouldSaveSeconds))
	}
}

func printCauses(out io.Writer, suite status.Summary) {
	var causes countList
	for _, guard := range suite.Guards {
		causes.addUnlessZero(guard.Builds, string(guard.Name))
	}
	causes.addUnlessZero(suite.Doubts, "in doubt")
	causes.addUnlessZero(suite.Unbounded, "could affect any test")
	if len(causes) > 0 {
		fmt.Fprintf(out, "  guards and other causes: %s\n", causes)
	}
}

func printMissRate(out io.Writer, misses status.Misses) {
	if misses.Rate == nil {
		const text = "  miss rate: the evidence is too thin; of %d new failures in audited or observed builds, " +
			"%d would have been missed, and a rate needs %d\n"
		fmt.Fprintf(out, text, misses.Failed, misses.Missed, status.MinFailures)
		return
	}
	const text = "  miss rate: %.1f%%, with a 95%% interval of %.1f%% to %.1f%%; " +
		"%d of %d new failures in audited or observed builds\n"
	rate := *misses.Rate
	low, high := misses.Interval[0], misses.Interval[1]
	fmt.Fprintf(out, text, 100*rate, 100*low, 100*high, misses.Missed, misses.Failed)
}

func printFlakyTests(out io.Writer, tests []status.FlakyTest) {
	if len(tests) == 0 {
		return
	}
	fmt.Fprintln(out, "  flaky tests, which failed and passed on the same files:")
	shown := min(len(tests), shownFlakyTests)
	for _, test := range tests[:shown] {
		name := cli.ForLog(fmt.Sprintf("%q", test.ID))
		trees := "trees"
		if test.Trees == 1 {
			trees = "tree"
		}
		day := test.LastFailedAt.Format(time.DateOnly)
		fmt.Fprintf(out, "    %s: on %d %s, last on %s\n", name, test.Trees, trees, day)
	}
	if len(tests) > shown {
		fmt.Fprintf(out, "    and %d more, which --format json lists\n", len(tests)-shown)
	}
}

// countList prints as "2 imported, 1 cancelled".
type countList []string

func (l *countList) addUnlessZero(number int, what string) {
	if number > 0 {
		*l = append(*l, fmt.Sprintf("%d %s", number, what))
	}
}

func (l countList) String() string { return strings.Join(l, ", ") }

// duration rounds to a tenth of a second, or from a minute on to a second.
func duration(seconds float64) time.Duration {
	exact := time.Duration(seconds * float64(time.Second))
	if exact.Abs() < time.Minute {
		return exact.Round(100 * time.Millisecond)
	}
	return exact.Round(time.Second)
}
