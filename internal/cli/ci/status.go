package ci

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/history/status"
	"github.com/cisave/cisave/internal/htmlpage"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/pages"
)

// shownFlakyTests is the most flaky tests of one suite that the text lists.
const shownFlakyTests = 20

type statusOptions struct {
	placeOptions
	out    string
	format cli.Format
}

func statusCommand(env cli.Env) *cobra.Command {
	var o statusOptions
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the time saved, the guards that fired, the miss rate, and flaky tests",
		Args:  cobra.NoArgs,
		RunE:  cli.Action(func(ctx context.Context, _ []string) error { return o.show(ctx, env) }),
	}
	o.addFlags(cmd)
	addPageFlag(cmd, &o.out)
	cli.FormatFlag(cmd, &o.format)
	return cmd
}

func (o statusOptions) show(ctx context.Context, env cli.Env) error {
	report, err := o.readStatus(ctx, env)
	if err != nil {
		return err
	}
	if err := cli.Print(env, o.format, report, printStatus); err != nil || o.out == "" {
		return err
	}
	return writePage(env, o.out, pages.Status(report))
}

func (o placeOptions) readStatus(ctx context.Context, env cli.Env) (status.Report, error) {
	report := status.EmptyReport()
	err := o.readStore(ctx, env, func(db *sqlite.DB) (err error) {
		report, err = status.NewReport(ctx, db)
		return err
	})
	if errors.Is(err, history.ErrNoStore) {
		return report, nil
	}
	return report, err
}

func addPageFlag(cmd *cobra.Command, folder *string) {
	cmd.Flags().StringVar(folder, "out", "", "also write a page, report.html, in this folder")
}

func writePage(env cli.Env, folder string, page htmlpage.Page) error {
	path := filepath.Join(folder, "report.html")
	if err := atomicfile.WriteBytes(path, page.HTML()); err != nil {
		return err
	}
	env.Notef("wrote %s", path)
	return nil
}

func printStatus(out io.Writer, report status.Report) {
	if len(report.Suites) == 0 {
		fmt.Fprintln(out, "no run has been recorded; start with `cisave run --observe -- COMMAND`")
	}
	for i, suite := range report.Suites {
		if i > 0 {
			fmt.Fprintln(out)
		}
		fmt.Fprintf(out, "suite: %s\n", cli.ForLog(suite.Name))
		printBuildCounts(out, suite)
		if suite.Builds() == 0 {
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
	fmt.Fprintf(out, "  time: %s spent; an estimated %s saved, net of deciding and tracing\n",
		job.FormatSeconds(suite.SpentSeconds), job.FormatSeconds(suite.SavedSeconds))
	if suite.Unpriced > 0 {
		const text = "  not counted: %d reduced builds, in which the runner's own cache may have saved as much\n"
		fmt.Fprintf(out, text, suite.Unpriced)
	}
	if suite.Misses.Checked > 0 {
		const text = "  audited or observed: %d builds, in which %s would have been saved\n"
		fmt.Fprintf(out, text, suite.Misses.Checked, job.FormatSeconds(suite.WouldSaveSeconds))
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
