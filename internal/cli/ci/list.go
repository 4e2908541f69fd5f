package ci

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/runner/runners"
)

type listOptions struct {
	job                jobOptions
	plan, runner, from string
	shard              pipeline.Shard
	format             cli.Format
}

// listing is what list prints.
type listing struct {
	// NothingToRun is never set for an exclude list.
	NothingToRun bool     `json:"nothing_to_run"`
	Items        []string `json:"items"`
}

func listCommand(env cli.Env) *cobra.Command {
	var o listOptions
	cmd := &cobra.Command{
		Use:   "list include|exclude|rest --plan FILE --runner NAME",
		Short: "Print a plan's tests for a pipeline that calls the runner itself",
		Long: `List prints one item a line. "include" and "rest" read the runner's own list of
tests from stdin, and keep those that the plan runs, or leaves out. So a test
that cisave does not know about still runs. If none is left they print an
argument that makes the runner do nothing, since an empty list would run everything.

"exclude" prints what the runner must leave out, and reads nothing. These runners
cannot list their tests, and so have no "include": ` + runnersWithoutLists() + ".",
		ValidArgs: []string{string(job.Include), string(job.Exclude), string(job.Rest)},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: cli.Action(func(ctx context.Context, args []string) error {
			return o.list(ctx, env, job.ListKind(args[0]))
		}),
	}
	flags := cmd.Flags()
	flags.StringVarP(&o.job.dir, "directory", "C", ".", "the folder in which the runner starts")
	flags.StringVar(&o.plan, "plan", "", "the plan from decide")
	cli.Choice(cmd, &o.runner, "runner", "the runner", runnerNames()...)
	flags.StringVar(&o.from, "from", "", "read the runner's list from this file, not stdin")
	flags.Var(&o.shard, "shard",
		"print only this job's share (default: the CI service's parallel job, if the plan has shards)")
	o.job.addQuietFlag(cmd)
	cli.FormatFlag(cmd, &o.format)
	cli.Require(cmd, "plan", "runner")
	return cmd
}

func runnerNames() []string {
	var names []string
	for _, r := range runners.All() {
		names = append(names, r.Name())
	}
	return names
}

// runnersWithoutLists names the runners that cannot list their tests.
func runnersWithoutLists() string {
	var names []string
	for _, r := range runners.All() {
		if !r.ListsTests() {
			names = append(names, r.Name())
		}
	}
	return strings.Join(names, ", ")
}

func (o listOptions) list(ctx context.Context, env cli.Env, kind job.ListKind) error {
	r := runners.Named(o.runner)
	items, err := job.List(ctx, job.ListOptions{
		Job:            o.job.newJob(env),
		Kind:           kind,
		Runner:         r,
		PlanFile:       o.plan,
		Shard:          o.shard,
		ReadCandidates: func() ([]string, error) { return o.readCandidates(env) },
		CandidatesFile: o.from,
	})
	if err != nil {
		return commandError(err)
	}

	result := listing{NothingToRun: kind != job.Exclude && len(items) == 0, Items: emptyIfNil(items)}
	return cli.Print(env, o.format, result, func(out io.Writer, result listing) {
		if !result.NothingToRun {
			printLines(out, result.Items)
			return
		}
		if !o.job.quiet {
			env.Notef("cisave: nothing to run")
		}
		fmt.Fprintln(out, r.NothingToRun())
	})
}

// printLines prints each value on a line of its own.
func printLines[T string | float64](out io.Writer, values []T) {
	for _, value := range values {
		fmt.Fprintln(out, value)
	}
}

// emptyIfNil makes JSON hold [] and not null.
func emptyIfNil(items []string) []string {
	if items == nil {
		return []string{}
	}
	return items
}

func (o listOptions) readCandidates(env cli.Env) ([]string, error) {
	if o.from == "" {
		return readLines(env.Stdin)
	}
	file, err := os.Open(o.from)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readLines(file)
}

// readLines returns the lines that are not blank, trimmed. It takes any line ending, and UTF-16 with a byte-order mark.
func readLines(input io.Reader) ([]string, error) {
	const maxLineBytes = 16 << 20
	scanner := bufio.NewScanner(transform.NewReader(input, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	scanner.Buffer(nil, maxLineBytes)

	var lines []string
	for scanner.Scan() {
		for line := range strings.SplitSeq(scanner.Text(), "\r") {
			line = strings.TrimSpace(line)
			if line != "" {
				lines = append(lines, line)
			}
		}
	}
	return lines, scanner.Err()
}
