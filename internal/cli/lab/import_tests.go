package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/failedtests"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/datasets/testresults"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/parquetfile"
	"github.com/cisave/cisave/internal/table"
)

type importTestsOptions struct {
	out, project string
	columns      []string
	layout       testresults.Layout
	format       cli.Format
}

// testsImported has a part for each kind of table that was given.
type testsImported struct {
	Results *testresults.Summary `json:"results,omitempty"`
	Names   *failedtests.Summary `json:"failed_test_names,omitempty"`
}

func importTestsCommand(env cli.Env) *cobra.Command {
	var o importTestsOptions
	cmd := &cobra.Command{
		Use:   "tests FILE... --out DATA",
		Short: "Import per-test results (CSV, CSV.gz or Parquet)",
		Long: `Each table has a row for each run of a test, with the columns build, test and
outcome, and optionally seconds, started_at, commit, branch, pull_request and
false_positive. Its project is the file's name, with + for /, or --project.

A table with only tr_build_id and test names the failed tests of builds that the
dataset already has.`,
		Args: cobra.MinimumNArgs(1),
		RunE: cli.Action(func(_ context.Context, files []string) error {
			for _, pair := range o.columns {
				if err := o.layout.Map(pair); err != nil {
					return cli.Usagef("--column: %w", err)
				}
			}
			imported, err := o.importTests(env, files)
			if err != nil {
				return err
			}
			return cli.Print(env, o.format, imported, printTestsImported)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&o.out, "out", "", "the dataset's folder")
	flags.StringVar(&o.project, "project", "", "the project of every file")
	flags.StringSliceVar(&o.columns, "column", nil, "FIELD=NAME, for a column of another name, such as seconds=duration; may be repeated")
	flags.StringSliceVar(&o.layout.Passed, "passed", nil, "further outcomes that mean a pass")
	flags.StringSliceVar(&o.layout.Failed, "failed", nil, "further outcomes that mean a failure")
	flags.StringSliceVar(&o.layout.Skipped, "skipped", nil, "further outcomes that mean the test did not run")
	cli.Choice(cmd, &o.layout.Unit, "time-unit", "the unit of the durations (default s)", testresults.InSeconds, testresults.InMilliseconds, testresults.InMinutes)
	dateOrderFlag(cmd, &o.layout.DateOrder)
	cli.FormatFlag(cmd, &o.format)
	cli.Require(cmd, "out")
	return cmd
}

func dateOrderFlag(cmd *cobra.Command, order *table.DateOrder) {
	cli.Choice(cmd, order, "date-order", "how to read 01/02/2016 if no other date settles it", table.DayFirst, table.MonthFirst)
}

// importTests reads every file before it changes the dataset.
func (o importTestsOptions) importTests(env cli.Env, files []string) (imported testsImported, err error) {
	dataset := store.Dataset(o.out)
	existing, err := dataset.Projects()
	if err != nil && !errors.Is(err, store.ErrNoDataset) {
		return imported, err
	}
	var nameFiles, resultFiles []string
	for _, file := range files {
		if len(o.columns) == 0 && namesFailuresOnly(file) {
			nameFiles = append(nameFiles, file)
		} else {
			resultFiles = append(resultFiles, file)
		}
	}
	var names []store.FailedTest
	if len(nameFiles) > 0 {
		imported.Names = &failedtests.Summary{}
		names, err = o.readNames(env, nameFiles, existing, imported.Names)
		if err != nil {
			return imported, err
		}
	}
	if len(resultFiles) > 0 {
		imported.Results = &testresults.Summary{}
		projects, err := o.readResults(env, resultFiles, existing, imported.Results)
		if err == nil {
			_, err = dataset.AddBuilds(projects)
		}
		if err != nil {
			return imported, err
		}
	}
	if len(names) == 0 {
		return imported, nil
	}
	return imported, dataset.AddFailedTests(names)
}

// namesFailuresOnly leaves it to the reader of results to say what is wrong with any other file.
func namesFailuresOnly(path string) bool {
	rows, err := parquetfile.OpenTable(path, "tr_build_id", "test")
	if err != nil {
		return false
	}
	defer rows.Close()
	return rows.Column("tr_build_id") != table.Absent && rows.Column(string(testresults.Outcome)) == table.Absent
}

func (o importTestsOptions) readResults(env cli.Env, files []string, existing []*datasets.Project, summary *testresults.Summary) (projects []*datasets.Project, err error) {
	filesOf := map[string][]string{}
	step := progress(env, "importing", len(files))
	for _, file := range files {
		name := projectName(existing, cmp.Or(o.project, datasets.ProjectOf(file)))
		filesOf[name] = append(filesOf[name], file)
	}
	for _, name := range slices.Sorted(maps.Keys(filesOf)) {
		importer := testresults.Importer{Layout: o.layout, Summary: summary}
		for _, file := range filesOf[name] {
			if err := importer.Read(file); err != nil {
				return nil, err
			}
			step()
		}
		builds, err := importer.Builds()
		if err == nil && len(builds) == 0 {
			err = errors.New("no test ran in it")
		} else if builds = summary.Keep(builds, findProject(existing, name)); err == nil && len(builds) == 0 {
			err = fmt.Errorf("the dataset has other builds of %q, and none of these; name them differently with --project, or import into another folder", name)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", filesOf[name][0], err)
		}
		projects = append(projects, &datasets.Project{Name: name, Builds: builds})
	}
	return projects, nil
}

func (o importTestsOptions) readNames(env cli.Env, files []string, existing []*datasets.Project, summary *failedtests.Summary) (all []store.FailedTest, err error) {
	matched := false
	for _, file := range files {
		name := cmp.Or(o.project, datasets.ProjectOf(file))
		project := findProject(existing, name)
		if project == nil {
			env.Notef("%s is left out: the dataset has no project %q", file, name)
			continue
		}
		tests, err := failedtests.Read(file, project, summary)
		if err != nil {
			return nil, err
		}
		all = append(all, tests...)
		matched = true
	}
	if !matched {
		return nil, errors.New("no table of failed tests belongs to a project of the dataset; import its builds first, or pass --project")
	}
	return all, nil
}

func printTestsImported(out io.Writer, imported testsImported) {
	if s := imported.Results; s != nil {
		fmt.Fprintf(out, "read %d rows, of which %d repeat a test in a build\n", s.Rows, s.Repeats)
		fmt.Fprintf(out, "dropped %d skipped tests, and %d results of builds not in the dataset\n", s.Skipped, s.OnUnknownBuilds)
		fmt.Fprintf(out, "kept %d results of %d builds: %d failed, %d have no duration\n", s.Results, s.Builds, s.Failed, s.Untimed)
	}
	if s := imported.Names; s != nil {
		fmt.Fprintf(out, "read %d rows and kept %d\ndropped %d on builds that passed, %d on builds not in the dataset, and %d without a name\n",
			s.Rows, s.Kept, s.OnPassedBuilds, s.OnUnknownBuilds, s.Unnamed)
	}
}
