package git

import (
	"testing"

	"github.com/cisave/cisave/internal/repo/gittest"
)

func TestBranch(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit("Start", nil)
	repo.Git("checkout", "--quiet", "-b", "topic/one")
	opened := open(t, repo)
	checkEqual(t, opened.Branch(t.Context()), "topic/one")

	repo.Git("checkout", "--quiet", "--detach")
	checkEqual(t, opened.Branch(t.Context()), "")
}

func checkMayBeDefault(t *testing.T, repo *Repo, want map[string]bool) {
	t.Helper()
	got := map[string]bool{}
	for branch := range want {
		got[branch] = repo.MayBeDefaultBranch(t.Context(), branch)
	}
	checkEqual(t, got, want)
}

func TestOriginNamesTheDefaultBranch(t *testing.T) {
	origin := gittest.New(t)
	origin.Commit("Start", nil)
	origin.Git("checkout", "--quiet", "-b", "stable")
	clone := open(t, origin.Clone())

	checkEqual(t, clone.DefaultBranches(t.Context()), []string{"stable"})
	checkMayBeDefault(t, clone, map[string]bool{"stable": true, "main": false, "develop": false})
}

func TestWithoutOriginTheDefaultBranchIsGuessed(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit("Start", nil)
	opened := open(t, repo)
	checkEqual(t, opened.DefaultBranches(t.Context()), []string{"main", "master", "trunk"})
	checkMayBeDefault(t, opened, map[string]bool{"main": true, "master": true, "develop": true, "topic": false})

	// Once no branch has a usual name, any may be the default.
	repo.Git("branch", "--move", "stable")
	checkMayBeDefault(t, opened, map[string]bool{"stable": true, "topic": true})
}
