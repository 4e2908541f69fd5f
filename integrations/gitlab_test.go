//go:build unix

package integrations

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/cisave/cisave/internal/testenv"
)

// expect triggers a pipeline, and checks its result and which tests ran.
func (g *gitLab) expect(what string, p gitLabPipeline, wantPassed bool, want ran) {
	g.t.Helper()
	g.check(what, g.trigger(p), wantPassed, want)
}

func TestGitLabKeepsAFailure(t *testing.T) {
	cases := map[string]struct{ whileFailing, afterwards string }{
		"nothing is lost":              {},
		"the upload fails":             {whileFailing: "test artifacts"},
		"collect never runs":           {whileFailing: "collect"},
		"the next job's restore fails": {afterwards: "test cisave-request-1"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			g := newGitLab(t)
			repo := newProject(t)
			request := func(number, broken string) gitLabPipeline {
				return gitLabPipeline{source: repo, request: number, broken: broken}
			}
			g.expect("the first push", gitLabPipeline{source: repo}, passes, ran{"a": 1, "b": 1})
			repo.Git("checkout", "-qb", "topic")
			repo.Commit("Break a", setValue("a", "9"))
			g.expect("a merge request, from the target's base", request("1", c.whileFailing), fails, ran{"a": 1})
			repo.Commit("Mend a", setValue("a", "2"))
			g.expect("the failure was kept", request("1", c.afterwards), passes, ran{"a": 1, "b": 1})
			repo.Commit("Docs", files{"README.md": "x"})
			g.expect("its own last run is the base", request("1", ""), passes, ran{})
			g.expect("that vouches for no other request", request("2", ""), passes, ran{"a": 1})
		})
	}
}

func TestGitLabHidesNoCache(t *testing.T) {
	const key = "cisave-branch-main"
	g := newGitLab(t)
	repo := newProject(t)
	g.expect("the first push", gitLabPipeline{source: repo}, passes, ran{"a": 1, "b": 1})
	saved := g.caches[key]
	g.expect("the restore fails", gitLabPipeline{source: repo, broken: "collect " + key}, passes, ran{"a": 1, "b": 1})
	if g.caches[key] != saved {
		t.Error("the cache was replaced")
	}
}

func TestGitLabReplacesADamagedCache(t *testing.T) {
	g := newGitLab(t)
	repo := newProject(t)
	folder := t.TempDir()
	testenv.Check(t, os.WriteFile(filepath.Join(folder, "history.db"), []byte("damaged"), 0o600))
	g.caches["cisave-branch-main"] = folder
	g.expect("a push", gitLabPipeline{source: repo}, passes, ran{"a": 1, "b": 1})
	g.expect("the next push, which is traced", gitLabPipeline{source: repo}, passes, ran{"a": 1, "b": 1})
	repo.Git("checkout", "-qb", "topic")
	repo.Commit("Change a", setValue("a", "2"))
	g.expect("a merge request", gitLabPipeline{source: repo, request: "1"}, passes, ran{"a": 1})
}
