package evidencetest

// This file checks that every way of running a suite uses the same evidence, and that doubt makes tests run.

import (
	"bytes"
	"database/sql"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/job/jobtest"
	"github.com/cisave/cisave/internal/testenv"
)

const (
	installedRecord = "generated/site-packages/money-1.dist-info/RECORD"
	shopCode        = "def tax(): return 1\ndef fee(): return 1\ndef tip(): return 1\n"
	everyTest       = "fee rate tax tip"
)

// newTestedShop returns a project whose suite has passed on main. Each of its four tests fails for a value above 5.
func newTestedShop(t *testing.T) sandbox {
	t.Helper()
	project := files{
		"README.md":          "A shop\n",
		"shop.py":            shopCode,
		"conftest.py":        "import shop\n",
		"generated/rate.dat": "1",
		installedRecord:      "money.py,sha256=one,1\n",
		"test_prices.py": "import shop\ndef test_tax(): assert shop.tax() < 5\n" +
			"def test_fee(): assert shop.fee() < 5\n",
		"test_tip.py":  "import shop\ndef test_tip(): assert shop.tip() < 5\n",
		"test_rate.py": "def test_rate(): assert int(open('generated/rate.dat').read()) < 5\n",
	}
	s := newPytestSandbox(t, testenv.PythonPath(t), project)
	s = s.with("PYTHONPATH=generated/site-packages")
	s.expect(s.run("--suite=unit"), everyTest)
	return s
}

// shopWith returns a change after which some functions return other values, each given as NAME=VALUE.
func shopWith(values ...string) files {
	code := shopCode
	for _, value := range values {
		name, number, _ := strings.Cut(value, "=")
		code = strings.Replace(code, name+"(): return 1", name+"(): return "+number, 1)
	}
	return files{"shop.py": code}
}

// fork returns a sandbox with a copy of the store, so that its runs are no evidence for other checks.
func (s sandbox) fork() sandbox { return s.with("CISAVE_HISTORY=" + s.copyOfStore()) }

// plan decides for the suite "unit", and returns the plan's file.
func (s sandbox) plan(flags ...string) string {
	s.t.Helper()
	file := filepath.Join(s.t.TempDir(), "plan.json")
	s.do("decide", append(flags, "--suite=unit", "--out", file)...)
	return file
}

func TestAPlanIsFollowedWhileItsAssumptionsHold(t *testing.T) {
	// `list` has no command, and asks the pytest on the PATH what is installed.
	t.Setenv("PATH", filepath.Dir(testenv.PythonPath(t))+string(os.PathListSeparator)+os.Getenv("PATH"))
	s := newTestedShop(t)
	s.branch("topic", shopWith("tax=2"))
	plan := s.plan()
	s.expect(s.fork().run("--plan", plan), "tax")

	s.cisave.Stdin = "test_prices.py\ntest_rate.py\ntest_tip.py\n"
	for kind, want := range map[string]string{"include": "test_prices.py\n", "rest": "test_rate.py\ntest_tip.py\n"} {
		if got := s.do("list", kind, "--plan", plan, "--runner=pytest"); got != want {
			t.Errorf("the list %q is %q, want %q", kind, got, want)
		}
	}

	s.Write(files{"generated/rate.dat": "9"})
	s.expect(s.fork().run("--plan", plan), "fee rate! tax tip")
	s.Write(files{"generated/rate.dat": "1", installedRecord: "money.py,sha256=two,1\n"})
	s.expect(s.fork().run("--plan", plan), everyTest)
	if got := s.do("list", "include", "--plan", plan, "--runner=pytest"); got != s.cisave.Stdin {
		t.Errorf("after an upgrade, the list is %q", got)
	}
}

func TestShardsShareWhatAChangeReachesAndRecordOneTrace(t *testing.T) {
	t.Parallel()
	s := newTestedShop(t)
	runShards := func() result {
		plan := s.plan("--shards=2")
		first, second := s.run("--plan", plan, "--shard=1/2"), s.run("--plan", plan, "--shard=2/2")
		if len(first.outcomes) == 0 || len(second.outcomes) == 0 {
			t.Errorf("one shard ran %q, and the other %q", first.ids(), second.ids())
		}
		maps.Copy(first.outcomes, second.outcomes)
		first.Code += second.Code
		return first
	}
	// Only the shards leave a trace in this store.
	s = s.with("CISAVE_HISTORY=" + t.TempDir())
	s.expect(runShards(), everyTest)
	s.branch("topic", shopWith("tax=2", "tip=9"))
	s.expect(runShards(), "tax tip!")
}

func TestANarrowedPassIsEvidenceOnlyForItsOwnBranch(t *testing.T) {
	t.Parallel()
	s := newTestedShop(t)
	s.branch("topic", shopWith("tax=2"))
	s.expect(s.run("--suite=unit"), "tax")
	s.Commit("Raise the tip", shopWith("tax=2", "tip=2"))
	s.expect(s.run("--suite=unit"), "tip")
	s.Commit("Reword", jobtest.Docs)
	s.expect(s.run("--suite=unit"), "")

	s.branch("other", shopWith("tax=2", "tip=2"))
	s.expect(s.run("--suite=unit"), "tax tip")
	s.Git("checkout", "-q", "topic")

	// The fee's test has not run on this branch, and the trace must still know what it uses.
	s.Commit("Raise the fee", shopWith("tax=2", "tip=2", "fee=9"))
	s.expect(s.run("--suite=unit"), "fee!")
	s.Commit("Reword again", files{"README.md": "A dear shop\n"})
	if r := s.run("--suite=unit"); r.Code == 0 {
		t.Errorf("a failure was forgotten:\n%s", r.Stderr)
	}
}

func TestEverythingRunsAfterATestLeavesNewStateBehind(t *testing.T) {
	t.Parallel()
	const tests = "import shop\ndef test_buy(): shop.buy(shop.SOLD)\ndef test_empty(): assert shop.SOLD == []\n"
	project := files{"shop.py": "SOLD = []\ndef buy(basket): pass\n", "test_shop.py": tests}
	s := newPytestSandbox(t, testenv.PythonPath(t), project)
	s.pass()
	s.branch("topic", files{"shop.py": "SOLD = []\ndef buy(basket): basket.append(1)\n"})
	r := s.run()
	s.expect(r, "buy empty!")
	if want := `the tests now change SOLD in "shop.py"`; !strings.Contains(r.Stderr, want) {
		t.Errorf("cisave does not say %q:\n%s", want, r.Stderr)
	}
}

func TestAShallowCloneNeedsNoBase(t *testing.T) {
	t.Parallel()
	s := newTestedShop(t)
	s.branch("topic", shopWith("tax=9"))
	s.Commit("Reword", jobtest.Docs)
	s.Git("checkout", "-q", "main")
	s.Repo = s.Clone("--depth=1", "--branch=topic")
	s.Write(files{"generated/rate.dat": "1", installedRecord: "money.py,sha256=one,1\n"})
	s.expect(s.run("--suite=unit"), "tax!")
}

func TestAnObservationAndAnAuditSayWhatWouldHaveBeenMissed(t *testing.T) {
	t.Parallel()
	// No trace shows a file outside the repository.
	outside := testenv.WriteFile(t, "service", "up")
	project := files{
		".cisave.toml": "[guards]\naudit_one_in = 1\n",
		"shop.py":      shopCode,
		"test_shop.py": "import shop\ndef test_tax(): assert shop.tax() < 5\n" +
			"def test_service(): assert open('" + outside + "').read() == 'up'\n",
	}
	s := newPytestSandbox(t, testenv.PythonPath(t), project)
	s.pass()
	expectMiss := func(s sandbox, want bool) {
		t.Helper()
		if plan := jobtest.LastRecord(t, s.store()).Plan; plan.Would != infer.Partial || plan.WouldMiss != want {
			t.Errorf("recorded %+v, want a miss: %v", plan, want)
		}
	}

	s.branch("caught", shopWith("tax=9"))
	observer := s.fork()
	s.expect(observer.run("--observe", "--no-guards"), "service tax!")
	expectMiss(observer, false)

	s.branch("missed", shopWith("tax=2"))
	testenv.Check(t, os.WriteFile(outside, []byte("down"), 0o600))
	s.expect(s.run(), "service! tax")
	expectMiss(s, true)
}

// database opens the store as a program other than cisave would.
func (s sandbox) database() *sql.DB {
	s.t.Helper()
	db := testenv.Must(sql.Open("sqlite", filepath.Join(s.store(), "history.db")))(s.t)
	s.t.Cleanup(func() { testenv.Check(s.t, db.Close()) })
	return db
}

func TestWithoutASoundTraceEverythingRuns(t *testing.T) {
	t.Parallel()
	s := newTestedShop(t)
	s.branch("topic", shopWith("tax=2"))
	for _, damage := range []string{"UPDATE traces SET content = substr(content, 1, 200)", "DELETE FROM traces"} {
		damaged := s.fork()
		testenv.Must(damaged.database().ExecContext(t.Context(), damage))(t)
		r := damaged.run("--suite=unit")
		s.expect(r, everyTest)
		if !strings.Contains(r.Stderr, "trace") {
			t.Errorf("after %s, the trace is not named as the cause:\n%s", damage, r.Stderr)
		}
	}
}

func TestATraceHoldsNoSourceTextAndNoValue(t *testing.T) {
	t.Parallel()
	project := files{
		"shop.py": `"""hunter2 in a docstring"""
import os
TOKEN = "hunter2"  # hunter2 in a comment
if TOKEN == "hunter2.dotted":
    def unused(password="hunter2_default"): pass
def log_in(): return os.environ["PASSWORD"], open("data.dat").read(), eval("'hunter2'")
`,
		"data.dat": "hunter2",
		"test_shop.py": `import os, pytest, shop, subprocess
@pytest.fixture(scope="module", params=["hunter2_fixture"])
def account(request): return request.param
@pytest.mark.parametrize("password", ["hunter2::a", os.environ["PASSWORD"]])
def test_log_in(password, account):
    shop.log_in()
    subprocess.run(["true", password])
`,
	}
	s := newPytestSandbox(t, testenv.PythonPath(t), project).with("PASSWORD=hunter2_variable")
	s.pass()

	var stored []byte
	testenv.Check(t, s.database().QueryRowContext(t.Context(), "SELECT content FROM traces").Scan(&stored))
	decompressor := testenv.Must(zstd.NewReader(nil))(t)
	defer decompressor.Close()
	// The first byte is the format's version.
	content := testenv.Must(decompressor.DecodeAll(stored[1:], nil))(t)
	holds := func(text string) bool { return bytes.Contains(content, []byte(text)) }
	if !holds("test_log_in") || !holds("PASSWORD") {
		t.Error("the trace lacks the names that it should have")
	}
	if slices.ContainsFunc([]string{"hunter2", "os.environ"}, holds) {
		t.Errorf("the trace holds a secret: %q", content)
	}
}
