package lab

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/datasets/buildtable"
	"github.com/cisave/cisave/internal/cli"
)

// buildsImport is the command `import builds`.
type buildsImport struct {
	importFlags
	env    cli.Env
	reader buildtable.Importer
	layout layoutFlags
}

func importBuildsCommand(env cli.Env) *cobra.Command {
	c := &buildsImport{env: env}
	cmd := &cobra.Command{
		Use:   "builds FILE... [--column FIELD=NAME,...] --out DATA",
		Short: "Import any table of builds, jobs or stages (CSV, CSV.gz or Parquet)",
		Long: `Each table has the columns build and outcome, and optionally commit, branch,
pull_request, started_at, finished_at, failures and project. A duration is either
seconds, which is the whole build's, or job_seconds, which is added up. Rows that
share a build merge, and the build has failed if any of them did.

Without a column for it, the project is the file's name, with + for /.`,
		Args: cobra.MinimumNArgs(1),
		RunE: cli.Action(c.run),
	}
	c.define(cmd)
	c.layout.defineAll(cmd)
	cmd.Flags().StringVar(&c.reader.Project, "project", "", "the project of every row")
	cli.Require(cmd, "out")
	return cmd
}

func (c *buildsImport) run(_ context.Context, files []string) (err error) {
	c.reader.Layout, err = c.layout.parse(buildtable.Fields)
	if err != nil {
		return err
	}
	summary, err := c.importer(c.env).Builds(files, &c.reader)
	if err != nil {
		return err
	}
	return cli.Print(c.env, c.format, summary, printBuildsImport)
}

func printBuildsImport(out io.Writer, summary buildtable.Summary) {
	fmt.Fprintf(out, "read %d rows, of which %d were further jobs of a build\n", summary.Rows, summary.MergedRows)
	fmt.Fprintf(out, "dropped %d builds that were cancelled, or in which nothing ran\n", summary.NoVerdict)
	fmt.Fprintf(out, "kept %d builds of %d projects: %d failed, %d have no duration\n",
		summary.Builds, summary.Projects, summary.Failed, summary.Untimed)
	if summary.Unminable > 0 {
		fmt.Fprintf(out, "%d builds lack the whole ID of a commit, and cannot be mined\n", summary.Unminable)
	}
}
