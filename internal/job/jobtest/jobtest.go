// Package jobtest has the small project, and the checks, that the tests of jobs and of their commands share.
package jobtest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/job/plans"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

// These are changes to the shop. Docs can affect no test, and Code only tests/test_tax.py.
var (
	Docs = gittest.Files{"README.md": "Reworded\n"}
	Code = gittest.Files{"shop/tax.py": "RATE = 2\n"}
)

// NoAudits is a configuration under which no commit is drawn for an audit.
const NoAudits = "[guards]\noff = ['audit']\n"

// NoCheapTests follows NoAudits, and lets a model skip the shop's tests, although they take only seconds.
const NoCheapTests = "cheap_seconds = 1\n"

// NewShop returns a Python project with two tests, on a new branch "topic" off main.
//
// Commit IDs are the same on every run, and they decide which commits are audited. So a test that leaves the audits on
// may start to fail when a file or a commit message changes.
func NewShop(t testing.TB) *gittest.Repo {
	t.Helper()
	repo := gittest.New(t)
	repo.Commit("Start", gittest.Files{
		"README.md":           "A shop\n",
		".gitignore":          "*.log\n",
		"shop/tax.py":         "RATE = 1\n",
		"tests/test_tax.py":   "from shop import tax\ndef test(): pass\n",
		"tests/test_other.py": "def test(): assert True\n",
	})
	repo.Git("checkout", "-qb", "topic")
	return repo
}

// NewShopTestedBy returns the shop without audits, on a branch "topic" off main. It calls recordPass while main is
// checked out, with a report in which both tests pass.
func NewShopTestedBy(t testing.TB, recordPass func(repo *gittest.Repo, report string)) *gittest.Repo {
	t.Helper()
	repo := NewShop(t)
	repo.Git("checkout", "-q", "main")
	repo.Commit("Configure", gittest.Files{".cisave.toml": NoAudits + NoCheapTests})
	recordPass(repo, JUnit(t, "test_tax", "test_other"))
	repo.Git("checkout", "-qB", "topic")
	return repo
}

// JUnit writes a report, and returns its path. It has one test of two seconds for each name of a file in the shop's
// folder of tests. The test passes, unless the name ends in "!".
func JUnit(t testing.TB, names ...string) string {
	t.Helper()
	text := "<testsuite>"
	for _, name := range names {
		name, fails := strings.CutSuffix(name, "!")
		text += fmt.Sprintf(`<testcase classname="tests.%s" name="test" time="2">`, name)
		if fails {
			text += "<failure/>"
		}
		text += "</testcase>"
	}
	return testenv.WriteFile(t, "report.xml", text+"</testsuite>")
}

// ExpectPlan checks a plan's action, and that its reasons have a text in them.
func ExpectPlan(t testing.TB, plan plans.Plan, action infer.Action, reason string) {
	t.Helper()
	if plan.Action != action || !strings.Contains(strings.Join(plan.Reasons, "\n"), reason) {
		t.Errorf("got %s for %q, want %s for %q", plan.Action, plan.Reasons, action, reason)
	}
}

// ExpectBase checks that a plan's base is a revision of a repository.
func ExpectBase(t testing.TB, plan plans.Plan, repo *gittest.Repo, revision string) {
	t.Helper()
	if want := repo.Git("rev-parse", revision); plan.Base != want {
		t.Errorf("the base is %q, want %s (%s); reasons: %q", plan.Base, want, revision, plan.Reasons)
	}
}

// Running names the shop's tests that a plan runs, in order, such as "tax other".
func Running(plan plans.Plan) string {
	var names []string
	for _, test := range plan.Tests {
		if test.Run {
			name := strings.TrimPrefix(test.File, "tests/test_")
			names = append(names, strings.TrimSuffix(name, ".py"))
		}
	}
	return strings.Join(names, " ")
}

// LastRecord returns the run that started last, of those in a store's file or folder.
func LastRecord(t testing.TB, store string) history.Record {
	t.Helper()
	db := testenv.Must(sqlite.Open(t.Context(), store))(t)
	defer db.Close()
	runs := testenv.Must(db.Runs(t.Context()))(t)
	last := runs[len(runs)-1]
	details := testenv.Must(db.Details(t.Context(), last.ID))(t)
	return history.Record{Run: last, Details: details[0]}
}
