// Package synthetictest gives tests synthetic projects that are already imported and mined, and have per-test results.
// Start with [Projects].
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
	"github.com/cisave/cisave/internal/testenv"
)

// Projects returns projects with about the given number of builds, and the checkout of each.
// The count may be at most nine, since beyond that the projects' names do not sort in the order of their files.
func Projects(t testing.TB, count, builds int) (projects []*datasets.Project, checkouts []string) {
	t.Helper()
	const seed = 1
	corpus := testenv.Must(synthetic.Generate(t.Context(), t.TempDir(), count, builds, seed))(t)

	importer := travistorrent.NewImporter(datasets.DetectDateOrder)
	testenv.Check(t, importer.Read(corpus.Builds))
	projects, _ = importer.Curate(travistorrent.Filters{})
	for i, project := range projects {
		addTestResults(t, project, corpus.Tests[i])
		addCommits(t, project, corpus.Checkouts[i])
	}
	return projects, corpus.Checkouts
}

func addTestResults(t testing.TB, project *datasets.Project, path string) {
	t.Helper()
	importer := testresults.Importer{Summary: &testresults.Summary{}}
	testenv.Check(t, importer.Read(path))
	for i, build := range testenv.Must(importer.Builds(nil))(t) {
		project.Builds[i].Tests = build.Tests
	}
}

func addCommits(t testing.TB, project *datasets.Project, checkout string) {
	t.Helper()
	project.Commits = map[string]*datasets.Commit{}
	repo := testenv.Must(git.Open(t.Context(), checkout))(t)
	saveNothing := func() error { return nil }
	testenv.Must(mine.Project(t.Context(), repo, project, saveNothing))(t)
}

// Flipped returns a copy of a project in which the builds at the chosen indexes had the other outcome, other failed
// tests and other durations. A test uses it to show that a decision does not depend on those.
func Flipped(project *datasets.Project, chosen func(build int) bool) *datasets.Project {
	flipped := &datasets.Project{
		Name:    project.Name,
		Builds:  slices.Clone(project.Builds),
		Commits: map[string]*datasets.Commit{},
	}
	for id, commit := range project.Commits {
		flipped.Commits[id] = new(*commit)
	}
	for i := range flipped.Builds {
		if chosen(i) {
			build := &flipped.Builds[i]
			flip(build, flipped.Commits[build.Commit])
		}
	}
	return flipped
}

// flip changes everything that is known only after a build has run. If the build now fails, the second test does.
func flip(build *datasets.Build, commit *datasets.Commit) {
	const (
		slowdown    = 3
		failingTest = 1
		failingName = "other"
		failingPath = "tests/test_part1.py"
	)

	build.Failed = !build.Failed
	build.Seconds *= slowdown
	build.FailedTests = []string{failingName}
	commit.Resolved = map[string]*datasets.TestFile{failingName: {Path: failingPath, Cases: 1}}

	build.Tests = slices.Clone(build.Tests)
	for i := range build.Tests {
		build.Tests[i].Failed = build.Failed && i == failingTest
		build.Tests[i].Seconds *= slowdown
	}
}
