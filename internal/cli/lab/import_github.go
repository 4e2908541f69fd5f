package lab

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/datasets/githubruns"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/lab/importing"
)

// gitHubImport is the command `import github`.
type gitHubImport struct {
	importFlags
	env     cli.Env
	options importing.GitHubOptions
}

func importGitHubCommand(env cli.Env) *cobra.Command {
	c := &gitHubImport{env: env}
	cmd := &cobra.Command{
		Use:   "github FILE... [--out DATA] [--history STORE]",
		Short: "Import saved GitHub Actions runs into a dataset, or seed a store with them",
		Long: `Each file is the output of gh run list --json, or pages of the REST API's list of
workflow runs. The workflows of one commit become one build. Seeded runs teach
cisave what has been failing, but are never a base.`,
		Args: cobra.MinimumNArgs(1),
		RunE: cli.Action(c.run),
	}

	c.define(cmd)
	flags := cmd.Flags()
	flags.StringVar(&c.options.Store, "history", "", "a store to seed, such as .cisave")
	flags.StringVar(&c.options.Suite, "suite", "", "the named suite that the seeded runs teach (default: every suite)")
	flags.StringVar(&c.options.Project, "project", "", "the project's name (default: the runs' repository)")
	flags.StringArrayVar(&c.options.Workflows, "workflow", nil, "keep only the workflow of this name; may be repeated")
	cmd.MarkFlagsOneRequired("out", "history")
	return cmd
}

func (c *gitHubImport) run(ctx context.Context, files []string) error {
	summary, err := c.importer(c.env).GitHub(ctx, files, c.options)
	if errors.Is(err, importing.ErrNoBuilds) {
		printGitHubImport(c.env.Stderr, summary)
	}
	if err != nil {
		return err
	}
	return cli.Print(c.env, c.format, summary, printGitHubImport)
}

func printGitHubImport(out io.Writer, summary githubruns.Summary) {
	fmt.Fprintf(out, "read %d runs\n", summary.Runs)
	fmt.Fprintf(out, "dropped %d repeats, %d of other workflows, %d that no change started, and %d without a verdict\n",
		summary.Repeats, summary.OtherWorkflows, summary.OtherEvents, summary.NoVerdict)
	fmt.Fprintf(out, "kept %d builds, %d failed, merging %d further runs into them; workflows: %q\n",
		summary.Builds, summary.Failed, summary.Merged, summary.Workflows)
	if summary.Retried > 0 {
		fmt.Fprintf(out, "%d runs were retried, and only the retry was saved, so some failures may be missing\n",
			summary.Retried)
	}
}
