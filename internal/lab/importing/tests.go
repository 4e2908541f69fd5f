package importing

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/failedtests"
	"github.com/cisave/cisave/datasets/layout"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/datasets/testresults"
)

// TestsOptions says how to read tables of tests.
type TestsOptions struct {
	// Project names the project of every file. If it is empty, each file is named after its project.
	Project string
	Layout  layout.Layout
}

// TestsReport has a part for each kind of table that was given. The other part is nil.
type TestsReport struct {
	Results *testresults.Summary `json:"results,omitempty"`
	Names   *failedtests.Summary `json:"failed_test_names,omitempty"`
}

// Tests imports tables of two kinds, which it tells apart by their columns: those with the results of all tests, and
// those that only name the failed tests of known builds. It reads every file before it changes the dataset.
func (im Importer) Tests(files []string, options TestsOptions) (TestsReport, error) {
	existing, err := im.existingProjects()
	if err != nil {
		return TestsReport{}, err
	}
	reader := testsReader{Importer: im, options: options, existing: existing}
	nameFiles, resultFiles := reader.sortByKind(files)

	names, err := reader.readNames(nameFiles)
	if err != nil {
		return TestsReport{}, err
	}
	projects, err := reader.readResults(resultFiles)
	if err != nil {
		return TestsReport{}, err
	}

	if len(projects) > 0 {
		if _, err := im.Dataset.AddBuilds(projects); err != nil {
			return TestsReport{}, err
		}
	}
	if len(names) > 0 {
		if err := im.Dataset.AddFailedTests(names); err != nil {
			return TestsReport{}, err
		}
	}
	return reader.report, nil
}

// testsReader reads the files of one call of Importer.Tests.
type testsReader struct {
	Importer
	options  TestsOptions
	existing []*datasets.Project
	report   TestsReport
}

// sortByKind takes every file that is not clearly a table of names for a table of results. The reader of those says
// what is wrong with it, if anything is.
func (r *testsReader) sortByKind(files []string) (nameFiles, resultFiles []string) {
	for _, file := range files {
		if !r.options.Layout.MapsColumns() && failedtests.Recognizes(file) {
			nameFiles = append(nameFiles, file)
		} else {
			resultFiles = append(resultFiles, file)
		}
	}
	return nameFiles, resultFiles
}

// projectOf returns the name of a file's project, as the dataset spells it if it has that project.
func (r *testsReader) projectOf(file string) string {
	name := cmp.Or(r.options.Project, datasets.ProjectOf(file))
	if project := datasets.FindProject(r.existing, name); project != nil {
		return project.Name
	}
	return name
}

// readNames reads the tables that name failed tests. It passes over those of unknown projects, unless all are.
func (r *testsReader) readNames(files []string) ([]store.FailedTest, error) {
	if len(files) == 0 {
		return nil, nil
	}
	r.report.Names = &failedtests.Summary{}

	var all []store.FailedTest
	filesRead := 0
	for _, file := range files {
		name := r.projectOf(file)
		project := datasets.FindProject(r.existing, name)
		if project == nil {
			r.Notef("%s is left out: the dataset has no project %q", file, name)
			continue
		}
		tests, err := failedtests.Read(file, project, r.report.Names)
		if err != nil {
			return nil, err
		}
		all = append(all, tests...)
		filesRead++
	}

	if filesRead == 0 {
		return nil, errors.New("no table of failed tests belongs to a project of the dataset; " +
			"import its builds first, or pass --project")
	}
	return all, nil
}

// readResults reads the tables of results, one project after another.
func (r *testsReader) readResults(files []string) ([]*datasets.Project, error) {
	if len(files) == 0 {
		return nil, nil
	}
	r.report.Results = &testresults.Summary{}

	filesOf := map[string][]string{}
	for _, file := range files {
		name := r.projectOf(file)
		filesOf[name] = append(filesOf[name], file)
	}

	var projects []*datasets.Project
	step := r.Progress(len(files))
	for _, name := range slices.Sorted(maps.Keys(filesOf)) {
		results := &testresults.Importer{Layout: r.options.Layout, Summary: r.report.Results}
		for _, file := range filesOf[name] {
			if err := results.Read(file); err != nil {
				return nil, err
			}
			step()
		}
		builds, err := r.buildsToAdd(name, results)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", filesOf[name][0], err)
		}
		projects = append(projects, &datasets.Project{Name: name, Builds: builds})
	}
	return projects, nil
}

// buildsToAdd returns the builds of a project that fit with those in the dataset. It is an error if there are none.
func (r *testsReader) buildsToAdd(project string, results *testresults.Importer) ([]datasets.Build, error) {
	known := datasets.FindProject(r.existing, project)
	builds, err := results.Builds(known)
	if err != nil {
		return nil, err
	}
	if len(builds) == 0 {
		return nil, errors.New("no test ran in it")
	}

	builds = r.report.Results.Keep(builds, known)
	if len(builds) == 0 {
		const remedy = "name them differently with --project, or import into another folder"
		return nil, fmt.Errorf("the dataset has other builds of %q, and none of these; %s", project, remedy)
	}
	return builds, nil
}
