package lab

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/datasets/testresults"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/lab/importing"
)

// testsImport is the command `import tests`.
type testsImport struct {
	importFlags
	env     cli.Env
	options importing.TestsOptions
	layout  layoutFlags
}

func importTestsCommand(env cli.Env) *cobra.Command {
	c := &testsImport{env: env}
	cmd := &cobra.Command{
		Use:   "tests FILE... --out DATA",
		Short: "Import per-test results (CSV, CSV.gz or Parquet)",
		Long: `Each table has a row for each run of a test, with the columns build, test and
outcome, and optionally seconds, started_at, commit, branch, pull_request and
false_positive. A commit can stand in for the build, and a count of failures for
the outcome. Its project is the file's name, with + for /, or --project.

A table with only tr_build_id and test names the failed tests of builds that the
dataset already has.`,
		Args: cobra.MinimumNArgs(1),
		RunE: cli.Action(c.run),
	}

	c.define(cmd)
	c.layout.defineAll(cmd)
	cmd.Flags().StringVar(&c.options.Project, "project", "", "the project of every file")
	cli.Require(cmd, "out")
	return cmd
}

func (c *testsImport) run(_ context.Context, files []string) (err error) {
	c.options.Layout, err = c.layout.parse(testresults.Fields)
	if err != nil {
		return err
	}
	report, err := c.importer(c.env).Tests(files, c.options)
	if err != nil {
		return err
	}
	return cli.Print(c.env, c.format, report, printTestsImport)
}

func printTestsImport(out io.Writer, report importing.TestsReport) {
	if results := report.Results; results != nil {
		fmt.Fprintf(out, "read %d rows, of which %d repeat a test in a build\n", results.Rows, results.Repeats)
		fmt.Fprintf(out, "dropped %d skipped tests, and %d results of builds not in the dataset\n",
			results.Skipped, results.OnUnknownBuilds)
		fmt.Fprintf(out, "kept %d results of %d builds: %d failed, %d have no duration\n",
			results.Results, results.Builds, results.Failed, results.Untimed)
	}
	if names := report.Names; names != nil {
		fmt.Fprintf(out, "read %d rows and kept %d\n", names.Rows, names.Kept)
		fmt.Fprintf(out, "dropped %d on builds that passed, %d on builds not in the dataset, and %d without a name\n",
			names.OnPassedBuilds, names.OnUnknownBuilds, names.Unnamed)
	}
}
