package datasets

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestMergerJoinsPartsUntilOneRepeats(t *testing.T) {
	failure := Build{ID: 11, Commit: "a", Seconds: 2, Failed: true, FailedTestCount: 1, FailedTests: []string{"x"}}
	parts := []struct {
		project, part string
		build         Build
		joins         bool
	}{
		{project: "shop", part: "lint", build: Build{ID: 10, Commit: "a", Seconds: 1}},
		{project: "shop", part: "unit", build: failure, joins: true},
		// A pull request is another line. Its ID is raised above that of the build before it.
		{project: "shop", part: "docs", build: Build{ID: 10, Commit: "a", Seconds: 4, PullRequest: 1}},
		// A re-run starts a new build, which later parts join.
		{project: "shop", part: "unit", build: Build{ID: 20, Commit: "a", Seconds: 8}},
		{project: "shop", part: "lint", build: Build{ID: 21, Commit: "a", Seconds: 16}, joins: true},
		{project: "blog", part: "docs", build: Build{ID: 22, Commit: "a", Seconds: 32}},
	}
	var merger Merger
	for _, p := range parts {
		if joined := merger.Add(p.project, p.part, p.build); joined != p.joins {
			t.Errorf("adding %+v returns %t", p, joined)
		}
	}

	want := []*Project{
		{Name: "blog", Builds: []Build{{ID: 22, Commit: "a", Seconds: 32}}},
		{Name: "shop", Builds: []Build{
			{ID: 10, Commit: "a", Seconds: 3, Failed: true, FailedTestCount: 1, FailedTests: []string{"x"}},
			{ID: 11, Commit: "a", Seconds: 4, PullRequest: 1},
			{ID: 20, Commit: "a", Seconds: 24},
		}},
	}
	if diff := cmp.Diff(want, merger.Projects()); diff != "" {
		t.Error(diff)
	}
}
