package datasets

import (
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// The value is the start of the SHA-256 of these lines, and stands in released bundles:
//
//	a/b 1
//	7 abc main 1704067200 true 1.5 1 [x]
//	[{x 1.5 true false false}]
//	8 def pull request 3 -62135596800 false NaN 0 []
func TestFingerprintNeverChanges(t *testing.T) {
	const want = "16c5a60989164208130a032265c5b435"
	project := &Project{
		Name:    "a/b",
		Commits: map[string]*Commit{"abc": {}},
		Builds: []Build{
			{
				ID:              7,
				Commit:          "abc",
				Branch:          "main",
				StartedAt:       time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC),
				Failed:          true,
				Seconds:         1.5,
				FailedTestCount: 1,
				FailedTests:     []string{"x"},
				Tests:           []TestResult{{Test: "x", Seconds: 1.5, Failed: true}},
			},
			{ID: 8, Commit: "def", PullRequest: 3, Seconds: math.NaN()},
		},
	}
	if got := Fingerprint([]*Project{project}); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestBuildByID(t *testing.T) {
	project := &Project{Builds: []Build{{ID: 2}, {ID: 5}, {ID: 9}}}
	if got := project.Build(5); got != &project.Builds[1] {
		t.Errorf("build 5 is %+v", got)
	}
	var noProject *Project
	if project.Build(6) != nil || noProject.Build(5) != nil {
		t.Error("a build that does not exist was found")
	}
}

func TestFindProjectPrefersTheExactName(t *testing.T) {
	projects := []*Project{{Name: "Acme/Shop"}, {Name: "acme/shop"}}
	for name, want := range map[string]*Project{
		"acme/shop": projects[1],
		"ACME/SHOP": projects[0],
		"acme/blog": nil,
	} {
		if got := FindProject(projects, name); got != want {
			t.Errorf("%s finds %+v, want %+v", name, got, want)
		}
	}
}

// partlyMinedProject has a build at a mined commit, one at an incomplete commit and one at an unknown commit.
// Two names of the first lead to one file, a third leads nowhere, and a fourth was never looked up.
func partlyMinedProject() *Project {
	cart := &TestFile{Path: "cart_test.py", Cases: 2}
	return &Project{
		Builds: []Build{
			{ID: 1, Commit: "mined", Failed: true, FailedTests: []string{"add", "late", "lost", "remove"}},
			{ID: 2, Commit: "incomplete"},
			{ID: 3, Commit: "unknown", Failed: true, FailedTests: []string{"add"}},
		},
		Commits: map[string]*Commit{
			"mined":      {Resolved: map[string]*TestFile{"add": cart, "remove": cart, "lost": nil}},
			"incomplete": {Incomplete: true},
		},
	}
}

func TestFailingTests(t *testing.T) {
	project := partlyMinedProject()
	want := []*TestFile{{Path: "cart_test.py", Cases: 2}}
	if diff := cmp.Diff(want, project.FailingTests(project.Builds[0])); diff != "" {
		t.Error(diff)
	}

	passed := project.Builds[0]
	passed.Failed = false
	for _, build := range []Build{passed, project.Builds[2]} {
		if got := project.FailingTests(build); got != nil {
			t.Errorf("%+v has the failing tests %v", build, got)
		}
	}
}

func TestIsMinedNeedsACompleteCommit(t *testing.T) {
	project := partlyMinedProject()
	if !project.IsMined() {
		t.Error("a project with a complete commit is not mined")
	}
	delete(project.Commits, "mined")
	if project.IsMined() {
		t.Error("a project with only an incomplete commit is mined")
	}
}

func TestCoverage(t *testing.T) {
	var once Coverage
	once.Add(partlyMinedProject())
	want := Coverage{
		Builds:         3,
		MinedBuilds:    1,
		FailedBuilds:   2,
		NamedBuilds:    2,
		ResolvedBuilds: 1,
		Names:          5,
		ResolvedNames:  2,
		UntriedNames:   1,
	}
	if diff := cmp.Diff(want, once); diff != "" {
		t.Error(diff)
	}

	twice := once
	twice.Add(partlyMinedProject())
	if diff := cmp.Diff(twice, once.Plus(once)); diff != "" {
		t.Error(diff)
	}
}
