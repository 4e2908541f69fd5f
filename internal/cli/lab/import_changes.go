package lab

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/lab/importing"
)

// changesImport is the command `import changes`.
type changesImport struct {
	importFlags
	env     cli.Env
	options importing.ChangesOptions
}

func importChangesCommand(env cli.Env) *cobra.Command {
	c := &changesImport{env: env}
	cmd := &cobra.Command{
		Use:   "changes FOLDER... --out DATA",
		Short: "Import the paths that each commit changed, where no repository is at hand",
		Long: `Each folder holds a table "changes" (commit, path, status) and optionally one
"commits" (commit, parents, committed_at), as Parquet or CSV. Its project is the
folder's name, with + for /, or --project. Paths help to order and select tests.
They say too little to skip a whole build; mine the repository for that.`,
		Args: cobra.MinimumNArgs(1),
		RunE: cli.Action(c.run),
	}

	c.define(cmd)
	dateOrderFlag(cmd, &c.options.DateOrder)
	cmd.Flags().StringVar(&c.options.Project, "project", "", "the project of every folder")
	cli.Require(cmd, "out")
	return cmd
}

func (c *changesImport) run(_ context.Context, folders []string) error {
	report, err := c.importer(c.env).Changes(folders, c.options)
	if err != nil {
		return err
	}
	return cli.Print(c.env, c.format, report, printChangesImport)
}

func printChangesImport(out io.Writer, report importing.ChangesReport) {
	fmt.Fprintf(out, "read %d commits, of which %d were already mined\n", report.Commits, report.AlreadyMined)
	fmt.Fprintf(out, "%d of their projects' %d builds now have a change\n", report.Described, report.Builds)
}
