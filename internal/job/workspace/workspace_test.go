package workspace_test

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/job/jobtest"
	"github.com/cisave/cisave/internal/job/workspace"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

type variables map[string]string

func open(t *testing.T, options workspace.Options, env variables) *workspace.Workspace {
	t.Helper()
	options.Getenv = func(name string) string { return env[name] }
	return testenv.Must(workspace.Open(t.Context(), options))(t)
}

// The digest is the start of `printf '["named" "unit" ""]' | sha256sum`.
func TestANamedSuiteKeepsItsStoredIdentity(t *testing.T) {
	if got := workspace.NamedSuite("unit"); got.ID != "1150fafe7cd61500492613c9" || got.Label != "unit" {
		t.Errorf("got %+v", got)
	}
}

func TestASuiteIsTheSameInAnotherCloneButNotWithOtherOptions(t *testing.T) {
	first := jobtest.NewShop(t)
	second := first.Clone()
	suiteIn := func(repo *gittest.Repo, env variables) string {
		command := []string{"pytest", filepath.Join(workspace.RealPath(repo.Dir), "tests")}
		return open(t, workspace.Options{Dir: repo.Dir, Command: command}, env).Suite().ID
	}

	usual := suiteIn(first, nil)
	if suiteIn(second, variables{"UNRELATED": "x"}) != usual {
		t.Error("another clone has another suite")
	}
	for _, name := range []string{"PYTEST_ADDOPTS", "CISAVE_MATRIX"} {
		if suiteIn(first, variables{name: "x"}) == usual {
			t.Errorf("%s makes no other suite", name)
		}
	}
}

func TestInCIOnlyPullRequestsAreUnprotected(t *testing.T) {
	repo := jobtest.NewShop(t)
	mergeRequest := variables{"GITLAB_CI": "true", "CI_MERGE_REQUEST_IID": "7"}
	mergeTrain := maps.Clone(mergeRequest)
	mergeTrain["CI_MERGE_REQUEST_EVENT_TYPE"] = "merge_train"
	for _, c := range []struct {
		options workspace.Options
		env     variables
		want    string
	}{
		{want: ""},
		{options: workspace.Options{Branch: "main"}, want: "is the default branch"},
		{env: variables{"CI": "true"}, want: "pass --pull-request"},
		{options: workspace.Options{PullRequest: 7}, env: variables{"CI": "true"}, want: ""},
		{env: mergeRequest, want: ""},
		{options: workspace.Options{Branch: "topic"}, env: mergeRequest, want: "only pull requests"},
		{env: mergeTrain, want: "a merge train"},
	} {
		c.options.Dir = repo.Dir
		got := open(t, c.options, c.env).WhyProtected(t.Context())
		if (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestASnapshotLeavesOutOnlyWhatIsIgnoredOrANewOutput(t *testing.T) {
	for _, c := range []struct {
		file         string
		view         workspace.View
		seen, edited bool
	}{
		{file: "new.py", seen: true},
		{file: "new.py", view: workspace.View{TrackedOnly: true}},
		{file: "shop/tax.py", view: workspace.View{TrackedOnly: true}, seen: true, edited: true},
		{file: "shop/tax.py", view: workspace.View{Ignore: []string{"shop"}}},
		{file: ".cisave/history.db"},
		{file: "report.md"},
		{file: "README.md", seen: true, edited: true},
	} {
		repo := jobtest.NewShop(t)
		repo.Write(gittest.Files{c.file: "changed"})
		w := open(t, workspace.Options{Dir: repo.Dir, Outputs: []string{filepath.Join(repo.Dir, "*.md")}}, nil)
		snapshot := testenv.Must(w.Snapshot(t.Context(), c.view))(t)
		if (snapshot.Uncommitted == c.file) != c.seen || (snapshot.Edits != "") != c.edited {
			t.Errorf("%+v: got %+v", c, snapshot)
		}
	}
}
