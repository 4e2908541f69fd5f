package ci

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/runners"
	"github.com/cisave/cisave/internal/table"
)

type listKind string

const (
	include listKind = "include"
	exclude listKind = "exclude"
	rest    listKind = "rest"
)

type listOptions struct {
	job                jobOptions
	plan, runner, from string
	shard              pipeline.Shard
	format             cli.Format
	quiet              bool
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

"exclude" prints what the runner must leave out, and reads nothing. Maven and
Gradle cannot list their tests, so for them there is no "include".`,
		ValidArgs: []string{string(include), string(exclude), string(rest)},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE:      cli.Action(func(ctx context.Context, args []string) error { return o.list(ctx, env, listKind(args[0])) }),
	}
	var names []string
	for _, r := range runners.All() {
		names = append(names, r.Name())
	}
	flags := cmd.Flags()
	flags.StringVarP(&o.job.dir, "directory", "C", ".", "the folder in which the runner starts")
	flags.StringVar(&o.plan, "plan", "", "the plan from decide")
	cli.Choice(cmd, &o.runner, "runner", "the runner", names...)
	flags.StringVar(&o.from, "from", "", "read the runner's list from this file, not stdin")
	flags.Var(&o.shard, "shard", "print only this job's share (default: the CI service's parallel job, if the plan has shards)")
	quietFlag(cmd, &o.quiet)
	cli.FormatFlag(cmd, &o.format)
	cli.Require(cmd, "plan", "runner")
	return cmd
}

func (o listOptions) list(ctx context.Context, env cli.Env, kind listKind) error {
	r := runners.Named(o.runner)
	if kind == include && !r.ListsTests() {
		return cli.Usagef("%s cannot list its own tests, so a list to include might drop some; use exclude", r.Name())
	}
	process := runner.Process{Root: job.RealPath(o.job.dir), Dir: job.RealPath(o.job.dir)}
	notes := notesOf(env, o.quiet)
	w := work{}
	var err error
	w.workspace, err = job.Open(ctx, o.job.job(env, nil, []string{o.plan, o.from}))
	switch {
	case asUsage(err) != nil:
		return asUsage(err)
	case err != nil:
		w.plan = job.RunEverything(err, 1)
	default:
		process.Root = job.RealPath(w.workspace.Repo.Root())
		if err := w.follow(ctx, notes, o.plan, o.shard); err != nil {
			return err
		}
	}
	if w.plan.Doubt && len(w.plan.Reasons) > 0 {
		notes.Notef("cisave: %s", cli.ForLog(w.plan.Reasons[0]))
	}

	var result listing
	switch {
	case kind == exclude:
		result.Items = runner.Exclude(r, process, w.plan.Selection(r, w.share, w.everything))
	case r.ListsTests():
		candidates, err := o.candidates(env)
		if err != nil {
			return err
		}
		result.Items, err = w.keep(notes, r, process, kind, candidates)
		if err != nil {
			return err
		}
	default: // Patterns to include read as those to exclude do.
		result.Items = runner.Exclude(r, process, runner.Selection{Skip: w.plan.Rest(r, w.share, w.everything).Run})
	}
	result.NothingToRun = kind != exclude && len(result.Items) == 0
	result.Items = append([]string{}, result.Items...)
	return cli.Print(env, o.format, result, func(out io.Writer, result listing) {
		if result.NothingToRun {
			notes.Notef("cisave: nothing to run")
			fmt.Fprintln(out, r.NothingToRun())
		}
		for _, item := range result.Items {
			fmt.Fprintln(out, item)
		}
	})
}

// keep returns those of a runner's own candidates that this job is to run now, or for `rest` later.
func (w *work) keep(notes cli.Env, r runner.Runner, p runner.Process, kind listKind, candidates []string) ([]string, error) {
	share := w.share
	if share.Count > 0 {
		offered := runner.Offered(r, p, w.plan.Selection(r, share, true), candidates)
		if missing := w.plan.Unoffered(r, offered); missing != "" {
			const text = "cisave: the list lacks %s, so it may have been split already; leaving nothing to other shards"
			notes.Notef(text, cli.ForLog(fmt.Sprintf("%q", missing)))
			share = pipeline.Shard{}
		}
	}
	if kind == rest {
		return runner.Include(r, p, w.plan.Rest(r, share, w.everything), candidates)
	}
	return runner.Include(r, p, w.plan.Selection(r, share, w.everything), candidates)
}

func (o listOptions) candidates(env cli.Env) (lines []string, err error) {
	input := env.Stdin
	if o.from != "" {
		file, err := os.Open(o.from)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		input = file
	}
	scanner := bufio.NewScanner(table.Decode(input))
	scanner.Buffer(nil, 16<<20)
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
