package lab

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/datasets/travistorrent"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/lab/importing"
)

// travisTorrentImport is the command `import travistorrent`.
type travisTorrentImport struct {
	importFlags
	env          cli.Env
	options      importing.TravisTorrentOptions
	paperFilters bool
}

func importTravisTorrentCommand(env cli.Env) *cobra.Command {
	c := &travisTorrentImport{env: env}
	cmd := &cobra.Command{
		Use:   "travistorrent FILE... --out DATA",
		Short: "Import builds from TravisTorrent tables (CSV, CSV.gz or Parquet)",
		Long: `Import merges jobs into builds and keeps those that passed or failed. It adds to
the dataset: a build replaces only an earlier one with the same project and ID.`,
		Args: cobra.MinimumNArgs(1),
		RunE: cli.Action(c.run),
	}

	c.define(cmd)
	dateOrderFlag(cmd, &c.options.DateOrder)
	flags := cmd.Flags()
	filters := &c.options.Filters
	flags.IntVar(&filters.MinBuilds, "min-builds", 0, "drop projects with fewer builds")
	flags.IntVar(&filters.MinDays, "min-days", 0, "drop projects whose builds span fewer days")
	flags.IntVar(&filters.MinSourceLines, "min-sloc", 0, "drop projects that never have this many source lines")
	flags.BoolVar(&filters.RequireTests, "require-tests", false, "drop projects whose logs show no test run")
	flags.BoolVar(&c.paperFilters, "paper-filters", false,
		"short for --min-builds 200 --min-days 365 --min-sloc 1000 --require-tests")

	for _, flag := range []string{"min-builds", "min-days", "min-sloc", "require-tests"} {
		cmd.MarkFlagsMutuallyExclusive("paper-filters", flag)
	}
	cli.Require(cmd, "out")
	return cmd
}

func (c *travisTorrentImport) run(_ context.Context, files []string) error {
	filters := c.options.Filters
	if min(filters.MinBuilds, filters.MinDays, filters.MinSourceLines) < 0 {
		return cli.Usagef("a project filter cannot be negative")
	}
	if c.paperFilters {
		c.options.Filters = travistorrent.PaperFilters()
	}

	report, err := c.importer(c.env).TravisTorrent(files, c.options)
	if errors.Is(err, importing.ErrNoBuilds) {
		printDroppedBuilds(c.env.Stderr, report.Summary)
	}
	if err != nil {
		return err
	}
	return cli.Print(c.env, c.format, report, printTravisTorrentImport)
}

func printTravisTorrentImport(out io.Writer, report importing.TravisTorrentReport) {
	fmt.Fprintf(out, "read %d rows, of which %d were further jobs of a build\n", report.Rows, report.MergedJobs)
	printDroppedBuilds(out, report.Summary)
	fmt.Fprintf(out, "kept %d builds of %d projects: %d failed, %d have no usable duration\n",
		report.Builds, report.Projects, report.Failed, report.UnknownDurations)
	fmt.Fprintf(out, "the dataset now holds %d builds of %d projects\n", report.DatasetBuilds, report.DatasetProjects)
}

func printDroppedBuilds(out io.Writer, summary travistorrent.Summary) {
	fmt.Fprintf(out, "dropped %d errored and %d canceled builds, and %d without an outcome\n",
		summary.Errored, summary.Canceled, summary.Unfinished)
	for _, dropped := range summary.DroppedProjects {
		fmt.Fprintf(out, "dropped project %q (%d builds): %s\n", dropped.Project, dropped.Builds, dropped.Reason)
	}
}
