package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/datasets/travistorrent"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/table"
)

type importResult struct {
	travistorrent.Summary
	DatasetProjects int `json:"dataset_projects"`
	DatasetBuilds   int `json:"dataset_builds"`
}

func importBuildsCommand(env cli.Env) *cobra.Command {
	var out string
	var filters travistorrent.Filters
	var paperFilters bool
	var dateOrder table.DateOrder
	var format cli.Format
	cmd := &cobra.Command{
		Use:   "travistorrent FILE... --out DATA",
		Short: "Import builds from TravisTorrent tables (CSV, CSV.gz or Parquet)",
		Long: `Import merges jobs into builds and keeps those that passed or failed. It adds to
the dataset: a build replaces only an earlier one with the same project and ID.`,
		Args: cobra.MinimumNArgs(1),
		RunE: cli.Action(func(_ context.Context, files []string) error {
			if min(filters.MinBuilds, filters.MinDays, filters.MinSourceLines) < 0 {
				return cli.Usagef("a project filter cannot be negative")
			}
			if paperFilters {
				filters = travistorrent.PaperFilters()
			}
			result, err := importBuilds(env, files, store.Dataset(out), filters, dateOrder)
			if err != nil {
				return err
			}
			return cli.Print(env, format, result, printImport)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&out, "out", "", "the dataset's folder")
	flags.IntVar(&filters.MinBuilds, "min-builds", 0, "drop projects with fewer builds")
	flags.IntVar(&filters.MinDays, "min-days", 0, "drop projects whose builds span fewer days")
	flags.IntVar(&filters.MinSourceLines, "min-sloc", 0, "drop projects that never have this many source lines")
	flags.BoolVar(&filters.RequireTests, "require-tests", false, "drop projects whose logs show no test run")
	flags.BoolVar(&paperFilters, "paper-filters", false, "short for --min-builds 200 --min-days 365 --min-sloc 1000 --require-tests")
	for _, flag := range []string{"min-builds", "min-days", "min-sloc", "require-tests"} {
		cmd.MarkFlagsMutuallyExclusive("paper-filters", flag)
	}
	dateOrderFlag(cmd, &dateOrder)
	cli.FormatFlag(cmd, &format)
	cli.Require(cmd, "out")
	return cmd
}

func importBuilds(env cli.Env, files []string, dataset store.Dataset, filters travistorrent.Filters, dateOrder table.DateOrder) (importResult, error) {
	importer := travistorrent.NewImporter(dateOrder)
	step := progress(env, "importing", len(files))
	for _, file := range files {
		if err := importer.Read(file); err != nil {
			return importResult{}, err
		}
		step()
	}
	projects, summary := importer.Curate(filters)
	result := importResult{Summary: summary}
	for _, warning := range summary.Warnings {
		env.Notef("%s", warning)
	}
	if len(projects) == 0 {
		printDropped(env.Stderr, summary)
		return result, errors.New("no build is left to import; the dataset was not changed")
	}
	all, err := dataset.AddBuilds(projects)
	for _, project := range all {
		result.DatasetProjects++
		result.DatasetBuilds += len(project.Builds)
	}
	return result, err
}

func printDropped(out io.Writer, s travistorrent.Summary) {
	fmt.Fprintf(out, "dropped %d errored and %d canceled builds, and %d without an outcome\n", s.Errored, s.Canceled, s.Unfinished)
	for _, dropped := range s.DroppedProjects {
		fmt.Fprintf(out, "dropped project %q (%d builds): %s\n", dropped.Project, dropped.Builds, dropped.Reason)
	}
}

func printImport(out io.Writer, r importResult) {
	fmt.Fprintf(out, "read %d rows, of which %d were further jobs of a build\n", r.Rows, r.MergedJobs)
	printDropped(out, r.Summary)
	fmt.Fprintf(out, "kept %d builds of %d projects: %d failed, %d have no usable duration\n", r.Builds, r.Projects, r.Failed, r.UnknownDurations)
	fmt.Fprintf(out, "the dataset now holds %d builds of %d projects\n", r.DatasetBuilds, r.DatasetProjects)
}

// findProject prefers an exact match, but like GitHub does not insist on letter case.
func findProject(projects []*datasets.Project, name string) *datasets.Project {
	index := slices.IndexFunc(projects, func(p *datasets.Project) bool { return p.Name == name })
	if index < 0 {
		index = slices.IndexFunc(projects, func(p *datasets.Project) bool { return strings.EqualFold(p.Name, name) })
	}
	if index < 0 {
		return nil
	}
	return projects[index]
}

// projectName returns the dataset's spelling of a name, if it has one.
func projectName(projects []*datasets.Project, name string) string {
	if project := findProject(projects, name); project != nil {
		return project.Name
	}
	return name
}
