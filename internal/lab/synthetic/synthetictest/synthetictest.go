// Package synthetictest gives tests synthetic projects, imported, with per-test results, and mined.
package synthetictest

import (
	"slices"
	"testing"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/testresults"
	"github.com/cisave/cisave/datasets/travistorrent"
	"github.com/cisave/cisave/internal/lab/synthetic"
	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/repo/mine"
	"github.com/cisave/cisave/internal/table"
	"github.com/cisave/cisave/internal/testenv"
)

// Projects returns at most nine projects, and the checkout of each.
func Projects(t testing.TB, count, builds int) (projects []*datasets.Project, checkouts []string) {
	t.Helper()
	corpus := testenv.Must(synthetic.Generate(t.Context(), t.TempDir(), count, builds, 1))(t)
	importer := travistorrent.NewImporter(table.DetectOrder)
	testenv.Check(t, importer.Read(corpus.Builds))
	projects, _ = importer.Curate(travistorrent.Filters{})
	for p, project := range projects {
		results := testresults.Importer{Summary: &testresults.Summary{}}
		testenv.Check(t, results.Read(corpus.Tests[p]))
		for b, build := range testenv.Must(results.Builds())(t) {
			project.Builds[b].Tests = build.Tests
		}
		project.Commits = map[string]*datasets.Commit{}
		repo := testenv.Must(git.Open(t.Context(), corpus.Checkouts[p]))(t)
		testenv.Must(mine.Project(t.Context(), repo, project, func() error { return nil }))(t)
	}
	return projects, corpus.Checkouts
}

// Flipped returns a copy of a project in which the chosen builds had the other
// outcome, other failed tests and another duration.
func Flipped(project *datasets.Project, chosen func(build int) bool) *datasets.Project {
	flipped := &datasets.Project{Name: project.Name, Builds: slices.Clone(project.Builds), Commits: map[string]*datasets.Commit{}}
	for id, commit := range project.Commits {
		flipped.Commits[id] = new(*commit)
	}
	for i := range flipped.Builds {
		if build := &flipped.Builds[i]; chosen(i) {
			build.Failed = !build.Failed
			build.Seconds = build.Seconds * 3
			build.FailedTests = []string{"other"}
			build.Tests = slices.Clone(build.Tests)
			for t, result := range build.Tests {
				build.Tests[t].Failed, build.Tests[t].Seconds = t == 1 && build.Failed, result.Seconds*3
			}
			flipped.Commits[build.Commit].Resolved = map[string]*datasets.TestFile{"other": {Path: "tests/test_part1.py", Cases: 1}}
		}
	}
	return flipped
}
