package hubcli

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/component/coverage"
	"github.com/cisave/cisave/internal/component/planner"
	"github.com/cisave/cisave/internal/hub"
	"github.com/cisave/cisave/internal/hub/users"
	"github.com/cisave/cisave/internal/repo/git"
)

// providerOptions lead to a provider's repository, and to the hub that knows its users.
type providerOptions struct {
	address hubFlag
	source  string
}

// provider is what they lead to.
type provider struct {
	name   string
	client *hub.Client
	repo   *git.Repo
}

func (p provider) path(below string) string { return "/providers/" + p.name + below }

func findProvider(env cli.Env, address hubFlag, name string) (p provider, err error) {
	p.name = name
	if !planner.IsName(name) {
		return p, cli.Usagef("%q is no name for a component; use letters, digits and . _ + -", name)
	}
	p.client, err = address.client(env)
	return p, err
}

// open is findProvider with the repository.
func (o providerOptions) open(ctx context.Context, env cli.Env, name string) (p provider, err error) {
	if o.source == "" {
		return p, cli.Usagef("--source must name the provider's repository")
	}
	p, err = findProvider(env, o.address, name)
	if err == nil {
		p.repo, err = git.Open(ctx, o.source)
	}
	return p, err
}

func coverageCommand(env cli.Env) *cobra.Command {
	var options providerOptions
	var user, revision, strip string
	cmd := &cobra.Command{
		Use:   "coverage PROVIDER FILE... --user COMPONENT --source REPOSITORY",
		Short: "Upload which lines of a provider each of your tests runs",
		Long: `Each file is a Go cover profile or LCOV. A test is named by LCOV's TN line, or else
after its file. The upload replaces your earlier one, so give all of the tests.`,
		Args: cobra.MinimumNArgs(2),
		RunE: cli.Action(func(ctx context.Context, args []string) error {
			p, err := options.open(ctx, env, args[0])
			if err != nil {
				return err
			}
			upload := users.Coverage{Covered: users.Covered{User: user}}
			upload.Commit, err = p.repo.ResolveCommit(ctx, revision)
			if err != nil {
				return err
			} else if p.repo.HasEdits(ctx, upload.Commit) {
				return fmt.Errorf("%s has uncommitted changes, so the lines may not be those of %s; commit or stash them, and measure again", options.source, revision)
			}
			upload.Profile, err = coverage.ReadOf(ctx, p.repo, upload.Commit, args[1:], strip)
			if err != nil {
				return err
			}
			_, err = hub.Post[hub.Receipt](ctx, p.client, p.path("/coverage"), upload)
			if err == nil {
				fmt.Fprintf(env.Stdout, "stored the coverage of %s at %.12s by %s; tests: %d, files: %d\n", p.name, upload.Commit, user, len(upload.Tests), len(upload.Measured))
			}
			return err
		}),
	}
	options.address.addTo(cmd)
	cmd.Flags().StringVar(&options.source, "source", "", "the provider's git repository")
	cmd.Flags().StringVar(&user, "user", "", "the component whose tests these are")
	cmd.Flags().StringVar(&revision, "revision", "HEAD", "the provider's version that they ran on")
	cmd.Flags().StringVar(&strip, "strip", "", "the start of the provider's paths in the files (default: its Go module's path, or its folder)")
	cli.Require(cmd, "user")
	return cmd
}

func affectedCommand(env cli.Env) *cobra.Command {
	var options providerOptions
	var user, revision string
	var format cli.Format
	cmd := &cobra.Command{
		Use:   "affected PROVIDER",
		Short: "Name the tests of each user that a change to a provider calls for",
		Long: `The change is from the commit that each user's coverage is of, to the files on disk or
to --revision. With --user, only that component's tests are printed, one on each line.`,
		Args: cobra.ExactArgs(1),
		RunE: cli.Action(func(ctx context.Context, args []string) error {
			p, err := options.open(ctx, env, args[0])
			if err != nil {
				return err
			}
			reruns, err := p.affected(ctx, revision)
			if err != nil {
				return err
			}
			// No list at all must not read as no test to run.
			reruns = slices.DeleteFunc(reruns, func(r users.Rerun) bool { return user != "" && r.User != user })
			if len(reruns) == 0 {
				return fmt.Errorf("no such user has shared coverage of %s with this project, so all of their tests must run", p.name)
			}
			return cli.Print(env, format, reruns, map[bool]func(io.Writer, []users.Rerun){true: printReruns, false: printTests}[user == ""])
		}),
	}
	options.address.addTo(cmd)
	cmd.Flags().StringVar(&options.source, "source", ".", "the provider's git repository")
	cmd.Flags().StringVar(&revision, "revision", "", "the changed version (default: the files on disk)")
	cmd.Flags().StringVar(&user, "user", "", "list only this component's tests")
	cli.FormatFlag(cmd, &format)
	return cmd
}

func (p provider) affected(ctx context.Context, revision string) ([]users.Rerun, error) {
	covered, err := hub.Get[[]users.Covered](ctx, p.client, p.path("/coverage"))
	if err != nil {
		return nil, err
	}
	var commits []string
	for _, c := range covered {
		commits = append(commits, c.Commit)
	}
	edits, err := coverage.EditsFrom(ctx, p.repo, commits, revision)
	if err != nil {
		return nil, err
	}
	return hub.Post[[]users.Rerun](ctx, p.client, p.path("/affected"), users.Change{Edits: edits})
}

func printReruns(out io.Writer, reruns []users.Rerun) {
	for _, r := range reruns {
		line := fmt.Sprintf("%s, of the project %s: rerun %d of %d tests", r.User, r.Project, len(r.Tests), r.Of)
		if r.AllBecause != "" {
			line += ", since " + r.AllBecause
		}
		fmt.Fprintln(out, cli.ForLog(line))
		for _, test := range r.Tests {
			fmt.Fprintln(out, "  -", cli.ForLog(test))
		}
	}
}

func printTests(out io.Writer, reruns []users.Rerun) {
	var tests []string
	for _, r := range reruns {
		tests = append(tests, r.Tests...)
	}
	for _, test := range slices.Compact(slices.Sorted(slices.Values(tests))) {
		fmt.Fprintln(out, cli.ForLog(test))
	}
}
