package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/failedtests"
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
	cli.Choice(cmd, &dateOrder, "date-order", "how to read 01/02/2016 if no other date settles it", table.DayFirst, table.MonthFirst)
	cli.FormatFlag(cmd, &format)
	cli.Require(cmd, "out")
	return cmd
}

func importBuilds(env cli.Env, files []string, dataset store.Dataset, filters travistorrent.Filters, dateOrder table.DateOrder) (importResult, error) {
	importer, step := travistorrent.NewImporter(dateOrder), progress(env, "importing", len(files))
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

func importTestsCommand(env cli.Env) *cobra.Command {
	var out, project string
	var format cli.Format
	cmd := &cobra.Command{
		Use:   "tests FILE... --out DATA",
		Short: "Import the names of failed tests for builds that the dataset has",
		Long: `Each table has the columns tr_build_id and test, and one row for each test that
failed. Its project is the file's name, with + for /, unless --project gives it.
Mine afterwards, to find the tests' files.`,
		Args: cobra.MinimumNArgs(1),
		RunE: cli.Action(func(_ context.Context, files []string) error {
			summary, err := importTests(env, files, store.Dataset(out), project)
			if err != nil {
				return err
			}
			return cli.Print(env, format, summary, func(out io.Writer, s failedtests.Summary) {
				fmt.Fprintf(out, "read %d rows and kept %d\ndropped %d on builds that passed, %d on builds not in the dataset, and %d without a name\n",
					s.Rows, s.Kept, s.OnPassedBuilds, s.OnUnknownBuilds, s.Unnamed)
			})
		}),
	}
	cmd.Flags().StringVar(&out, "out", "", "the dataset's folder")
	cmd.Flags().StringVar(&project, "project", "", "the project of every file")
	cli.FormatFlag(cmd, &format)
	cli.Require(cmd, "out")
	return cmd
}

func importTests(env cli.Env, files []string, dataset store.Dataset, projectName string) (summary failedtests.Summary, err error) {
	projects, err := dataset.Projects()
	if err != nil {
		return summary, err
	}
	var all []store.FailedTest
	matched := false
	for _, file := range files {
		name := cmp.Or(projectName, failedtests.ProjectOf(file))
		project := findProject(projects, name)
		if project == nil {
			env.Notef("%s is left out: the dataset has no project %q", file, name)
			continue
		}
		tests, err := failedtests.Read(file, project, &summary)
		if err != nil {
			return summary, err
		}
		all, matched = append(all, tests...), true
	}
	if !matched {
		return summary, errors.New("no file belongs to a project of the dataset; import its builds first, or pass --project")
	}
	return summary, dataset.AddFailedTests(all)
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
