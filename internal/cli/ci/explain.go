package ci

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/insight"
)

// shownLines limits each list in an explanation's text.
const shownLines = 10

type explainOptions struct {
	job    jobOptions
	format cli.Format
}

func explainCommand(env cli.Env) *cobra.Command {
	var o explainOptions
	cmd := &cobra.Command{
		Use:   "explain TEST|FILE",
		Short: "Say why a test runs or is left out, or which tests a file reaches",
		Long: `Explain compares the files on disk with a suite's trace, as run would. A test is
given as PATH::NAME. It runs nothing, and takes the installed packages and the
variables to be as they were in the traced run.`,
		Args: cobra.ExactArgs(1),
		RunE: cli.Action(func(ctx context.Context, args []string) error { return o.explain(ctx, env, args[0]) }),
	}
	o.job.addFlags(cmd)
	cmd.Flags().Lookup("suite").Usage = "the suite's name or label (default: the latest with a trace)"
	cli.FormatFlag(cmd, &o.format)
	return cmd
}

func (o explainOptions) explain(ctx context.Context, env cli.Env, subject string) error {
	if err := o.job.check(); err != nil {
		return err
	}
	explanation, err := insight.Explain(ctx, o.job.newJob(env), subject)
	if err != nil {
		return commandError(err)
	}
	return cli.Print(env, o.format, explanation, printExplanation)
}

func printExplanation(out io.Writer, e *insight.Explanation) {
	// Of a test file that has not changed, its own tests say all that there is to say.
	if e.File != nil && (e.File.Status != insight.Unchanged || len(e.Tests) == 0 || hasOtherUsers(e.File)) {
		printFileReport(out, e.File, e.Traced)
	}
	printSome(out, "", e.Tests, func(group insight.Group) { printGroup(out, group) })
	for _, note := range e.Notes {
		printLine(out, "%s", note)
	}

	printLine(out, "\nsuite: %s", e.Suite)
	for _, other := range e.OtherSuites {
		printLine(out, "  or, with --suite: %s", other)
	}
	printLine(out, "evidence: %s", describeEvidence(e.Evidence))
	printLine(out, "`cisave run` would %s", describeAction(e))
	for _, reason := range e.Reasons {
		printLine(out, "  - %s", reason)
	}
}

func describeAction(e *insight.Explanation) string {
	switch {
	case e.Action == infer.Skip:
		return "skip the command"
	case e.Action == infer.Run:
		return "run everything"
	case e.Traced:
		return "run some tests"
	default:
		return "run the command, narrowed by imports if it knows the runner"
	}
}

func hasOtherUsers(file *insight.FileReport) bool {
	return slices.ContainsFunc(file.Users, func(test string) bool { return fileOfTest(test) != file.Path })
}

func fileOfTest(test string) string {
	file, _, _ := strings.Cut(test, "::")
	return file
}

// printLine makes the texts among its arguments safe for a log.
func printLine(out io.Writer, format string, args ...any) {
	for i, arg := range args {
		if text, isText := arg.(string); isText {
			args[i] = cli.ForLog(text)
		}
	}
	fmt.Fprintf(out, format+"\n", args...)
}

// printSome prints the first few items, and counts the others.
func printSome[T any](out io.Writer, indent string, items []T, printItem func(T)) {
	for _, item := range items[:min(len(items), shownLines)] {
		printItem(item)
	}
	if len(items) > shownLines {
		fmt.Fprintf(out, "%sand %d more, which --format json lists\n", indent, len(items)-shownLines)
	}
}

func describeEvidence(run insight.EvidenceRun) string {
	const layout = "2006-01-02 15:04 UTC"
	at := func(moment time.Time) string { return moment.UTC().Format(layout) }
	if run.Full {
		return fmt.Sprintf("the full run that passed at commit %.8s, on %s", run.Commit, at(run.RanAt))
	}
	const text = "the narrowed run that passed at commit %.8s, on %s, and the runs since the full one on %s"
	return fmt.Sprintf(text, run.Commit, at(run.RanAt), at(run.FullRunAt))
}

func printGroup(out io.Writer, group insight.Group) {
	fate := "left out"
	if group.Runs {
		fate = "runs"
	}
	switch {
	case group.Overruled == "":
	case group.Runs:
		fate += ", although the change does not reach it (" + group.Overruled + ")"
	default:
		fate += ", although the trace does not vouch for it (" + group.Overruled + ")"
	}
	printLine(out, "%s: %s", nameSome(group.Tests), fate)
	printChain(out, "  ", group.Chain)
	if used := group.Used; used != nil {
		const text = "  passed, using %s and %s; the change reaches none of that"
		printLine(out, text, job.Count(used.Functions, "function"), job.Count(used.Files, "file"))
	}
}

func nameSome(tests []string) string {
	if len(tests) == 1 {
		return tests[0]
	}
	return fmt.Sprintf("%s and %d more", tests[0], len(tests)-1)
}

func printChain(out io.Writer, indent string, chain []insight.Link) {
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, link := range chain {
		printLine(columns, "%s%s\t%s", indent, placeOf(link), link.Text)
	}
	_ = columns.Flush() // cli.Print checks the one real write.
}

func placeOf(link insight.Link) string {
	if link.Line == 0 {
		return link.Path
	}
	return fmt.Sprintf("%s:%d", link.Path, link.Line)
}

func printFileReport(out io.Writer, file *insight.FileReport, isTraced bool) {
	printLine(out, "%s: %s", file.Path, string(file.Status))
	printSome(out, "  ", file.Definitions, func(link insight.Link) {
		printLine(out, "  line %d: %s", link.Line, link.Text)
	})

	isChanged := file.Status != insight.Unchanged
	switch {
	case !isTraced && len(file.Everything) > 0:
		printLine(out, "A change to it keeps the command from being skipped:")
	case !isTraced:
		printLine(out, "The command was not seen to open it, and no build consumes it.")
	case len(file.Everything) > 0 && isChanged:
		printLine(out, "It makes everything run:")
	case len(file.Everything) > 0:
		printLine(out, "A change to it may make everything run:")
	case isChanged:
		printReached(out, file)
	default:
		printUsers(out, file)
	}
	printChain(out, "  ", file.Everything)
}

func printReached(out io.Writer, file *insight.FileReport) {
	reached := 0
	for _, group := range file.Reached {
		reached += len(group.Tests)
	}
	printLine(out, "It reaches %d of %s.", reached, job.Count(file.SuiteTests, "known test"))
	printSome(out, "  ", file.Reached, func(group insight.Reached) {
		printLine(out, "  %s", nameSome(group.Tests))
		printChain(out, "    ", group.Chain)
	})
}

func printUsers(out io.Writer, file *insight.FileReport) {
	printLine(out, "It is used by %d of %s.", len(file.Users), job.Count(file.SuiteTests, "test"))
	byFile := map[string][]string{}
	for _, test := range file.Users {
		byFile[fileOfTest(test)] = append(byFile[fileOfTest(test)], test)
	}
	printSome(out, "  ", slices.Sorted(maps.Keys(byFile)), func(testFile string) {
		printLine(out, "  %s", nameSome(byFile[testFile]))
	})
}
