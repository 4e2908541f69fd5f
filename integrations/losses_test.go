//go:build unix

package integrations

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/testenv"
)

// collectAgain runs the job "result" of the last workflow run, with nothing broken.
func (g *gitHub) collectAgain() {
	run := g.lastRun()
	run.broken = nil
	g.runJob(run, "result", contexts{})
}

// In each case the pull request already has a cache, which would let a run be reduced.
func TestLostFailureRunsEverything(t *testing.T) {
	t.Parallel()
	const noMarker = "test marker"
	damage := func(g *gitHub, file string) {
		testenv.Check(g.t, os.WriteFile(file, []byte("damaged"), 0o600))
	}
	cases := map[string]struct {
		// whileFailing breaks parts of the run that fails, and afterwards parts of the next one.
		whileFailing, afterwards []string
		// between changes the server's state between those two runs.
		between func(g *gitHub)
	}{
		"the export fails":             {whileFailing: []string{"test export"}},
		"the upload fails":             {whileFailing: []string{"test upload"}},
		"collect never runs":           {whileFailing: []string{"result"}},
		"the download fails":           {whileFailing: []string{"result download", noMarker}},
		"collect's restore fails":      {whileFailing: []string{"result own"}},
		"the save fails":               {whileFailing: []string{"result actions/cache/save"}},
		"the next job's restore fails": {afterwards: []string{"test own", "test own-marker"}},
		"the next job cannot load":     {afterwards: []string{"test load"}},
		"the caches are evicted": {between: func(g *gitHub) {
			g.caches = slices.DeleteFunc(g.caches, func(c cache) bool { return c.ref != "refs/heads/main" })
		}},
		"the cache is damaged": {whileFailing: []string{noMarker}, between: func(g *gitHub) {
			damage(g, filepath.Join(g.lastHistory("refs/pull/1/merge").folder, "history.db"))
		}},
		"the record is damaged": {whileFailing: []string{"result", noMarker}, between: func(g *gitHub) {
			record := g.lastArtifact()
			damage(g, filepath.Join(record.folder, record.name+".db"))
			g.collectAgain()
		}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			g := newSmallWorkflow(t)
			repo := newProject(t)
			g.expectHistoryToWork(repo)
			repo.Commit("Break a", setValue("a", "9"))
			g.expect("the failure", g.pullRequest(repo, 1, c.whileFailing...), fails, ran{"a": 1})
			if c.between != nil {
				c.between(g)
			}
			// The code is now as on the default branch, so only the loss can make the tests run.
			repo.Commit("Mend a", setValue("a", "1"))
			repo.Commit("Tell of it", files{"NEWS": "mended"})
			g.expect("after the loss", g.pullRequest(repo, 1, c.afterwards...), passes, ran{"a": 1, "b": 1})
			repo.Commit("Change b", setValue("b", "2"))
			g.expect("after a full pass", g.pullRequest(repo, 1), passes, ran{"b": 1})
		})
	}
}

func TestLossIsSettledForEachSuiteByAllItsShards(t *testing.T) {
	g := newShardedWorkflow(t)
	repo := newProject(t)
	g.expect("the first push", push(repo), passes, ran{"a": 2, "b": 2})
	repo.Git("checkout", "-qb", "topic")
	repo.Commit("Change a", setValue("a", "2"))
	g.expect("the download fails", g.pullRequest(repo, 1, "result download"), passes, ran{"a": 2})

	repo.Commit("Change a", setValue("a", "3"))
	g.expect("both suites run in full", g.pullRequest(repo, 1, "result"), fails, ran{"a": 2, "b": 2})
	// The last shard's artifact goes missing.
	g.lastArtifact().name = "missing"
	g.collectAgain()

	repo.Commit("Change a", setValue("a", "4"))
	g.expect("only the sharded suite is still in doubt", g.pullRequest(repo, 1), passes, ran{"a": 2, "b": 1})
	repo.Commit("Change a", setValue("a", "5"))
	g.expect("both are settled", g.pullRequest(repo, 1), passes, ran{"a": 2})
}

func TestLostFailureOnTheTarget(t *testing.T) {
	g := newSmallWorkflow(t)
	repo := newProject(t)
	g.expect("the first push", push(repo), passes, ran{"a": 1, "b": 1})
	repo.Commit("Break a", setValue("a", "9"))
	g.expect("the target fails", push(repo, "result"), fails, ran{"a": 1, "b": 1})
	repo.Git("checkout", "-qb", "topic")
	repo.Commit("Mend a", setValue("a", "2"))
	g.expect("a pull request", g.pullRequest(repo, 1), passes, ran{"a": 1, "b": 1})
}

func TestCollectedFailureLeavesNoDoubt(t *testing.T) {
	g := newSmallWorkflow(t)
	repo := newProject(t)
	repo.Commit("Forgive failures", files{".cisave.toml": "guards.off = ['audit', 'failed-tests', 'open-failure']"})
	g.expectHistoryToWork(repo)
	repo.Commit("Break a", setValue("a", "9"))
	g.expect("the failure", g.pullRequest(repo, 1), fails, ran{"a": 1})
	repo.Commit("Mend a", setValue("a", "3"))
	g.expect("the configuration decides", g.pullRequest(repo, 1), passes, ran{"a": 1})
}

func TestFailedRestoreHidesNoCache(t *testing.T) {
	for _, broken := range [][]string{{"result own"}, {"result own", "result api"}} {
		t.Run(strings.Join(broken, " and "), func(t *testing.T) {
			g := newSmallWorkflow(t)
			repo := newProject(t)
			g.expect("the first push", push(repo), passes, ran{"a": 1, "b": 1})
			saved := len(g.caches)
			repo.Commit("Change a", setValue("a", "2"))
			g.expect("the restore fails", push(repo, broken...), passes, ran{"a": 1, "b": 1})
			if len(g.caches) != saved {
				t.Errorf("these caches were saved: %v", g.caches[saved:])
			}
			repo.Commit("Change a", setValue("a", "3"))
			g.expect("the next push", push(repo), passes, ran{"a": 1, "b": 1})
			lines := g.linesOnMain()
			if len(lines) != 3 {
				t.Errorf("the history has the runs %q, want all three", lines)
			}
		})
	}
}
