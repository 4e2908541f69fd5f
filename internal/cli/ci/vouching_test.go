//go:build unix

package ci

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/hub/store"
	"github.com/cisave/cisave/internal/testenv"
)

// onTopic returns a job on a new branch, after main has passed with the tests wanted.
func onTopic(t *testing.T, p project, want string, extra ...string) runnerJob {
	t.Helper()
	j := newRunnerJob(t, p)
	j.run(want, true, nil, extra...)
	j.Git("checkout", "-qb", "topic")
	return j
}

func (j runnerJob) withVariables(variables ...string) runnerJob {
	j.ciJob = j.ciJob.with(variables...)
	return j
}

// jsonGoProject has `go test` report every test, where goProject has it report only packages and failures.
func jsonGoProject(t *testing.T) project {
	p := goProject(t)
	p.command = []string{"go", "test", "-json", "-count=1", "-p", "1", "./..."}
	return p
}

// unlessSlow skips, in a short run, every runner but Go's.
func unlessSlow(t *testing.T, name string) {
	t.Helper()
	if testing.Short() && !strings.HasPrefix(name, "go") {
		t.Skip("starts a slow program")
	}
	t.Parallel()
}

func TestAFileWithATestThatSkippedItselfIsNotLeftOut(t *testing.T) {
	const goTest = `func TestService(t *testing.T) { if os.Getenv("SERVICE") == "" { t.Skip() }; t.Fail() }`
	for name, c := range map[string]struct {
		project func(*testing.T) project
		test    string
	}{
		"go":      {goProject, goTest},
		"go json": {jsonGoProject, goTest},
		"pytest": {pytestProject, "import pytest\n@pytest.mark.skipif('SERVICE' not in os.environ, reason='')\n" +
			"def test_service(): assert False"},
		"jest":  {jestProject, `(process.env.SERVICE ? test : test.skip)("service", () => { throw Error(); });`},
		"rspec": {rspecProject, "RSpec.describe('service') { it('works') { skip unless ENV['SERVICE']; raise } }"},
	} {
		t.Run(name, func(t *testing.T) {
			unlessSlow(t, name)
			p := c.project(t)
			p.files[p.path(p.test, "b")] += c.test
			j := onTopic(t, p, "abu")
			j.set("a", 2)
			j.withVariables("SERVICE=up").run("abu", false, nil)
		})
	}
}

func TestAFileThatHasGainedATestSinceTheBaseIsNotLeftOut(t *testing.T) {
	for name, c := range map[string]struct {
		project func(*testing.T) project
		test    string
	}{
		"pytest": {pytestProject, "import pytest\n@pytest.mark.parametrize('s', ['', *os.environ.get('SERVICE', '')])\n" +
			"def test_service(s): assert not s"},
		"jest":  {jestProject, "\nif (process.env.SERVICE) {\n  test('service', () => { throw Error(); });\n}"},
		"rspec": {rspecProject, "RSpec.describe('service') { it('works') { raise } if ENV['SERVICE'] }"},
	} {
		t.Run(name, func(t *testing.T) {
			unlessSlow(t, name)
			p := c.project(t)
			p.files[p.path(p.test, "b")] += c.test
			j := onTopic(t, p, "abu")
			j.set("a", 2)
			j.withVariables("SERVICE=up").run("abu", false, nil)
		})
	}
}

func TestAGoPackageThatMaySkipThroughAHelperOrTestMainIsNotLeftOut(t *testing.T) {
	for name, more := range map[string]files{
		"a helper": {
			"need/need.go": "package need\nimport \"os\"\n" +
				`func Service(t interface{ SkipNow() }) { if os.Getenv("SERVICE") == "" { t.SkipNow() } }`,
			"b/more_test.go": "package b\nimport (\"testing\"; \"example.invalid/m/need\")\n" +
				"func TestService(t *testing.T) { need.Service(t); t.Fail() }",
		},
		"TestMain": {"b/more_test.go": "package b\nimport (\"os\"; \"testing\")\n" +
			`func TestMain(m *testing.M) { m.Run(); if os.Getenv("SERVICE") != "" { os.Exit(1) } }`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := goProject(t)
			for file, content := range more {
				p.files[file] = content
			}
			j := onTopic(t, p, "abu")
			j.set("a", 2)
			j.withVariables("SERVICE=up").run("abu", false, nil)
		})
	}
}

func TestGoFilesWithoutTestsToRunKeepNoPackageFromBeingLeftOut(t *testing.T) {
	for name, newProject := range map[string]func(*testing.T) project{"json": jsonGoProject, "text": goProject} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			p.files["b/export_test.go"] = "package b\nvar Exported = Value\n"
			p.files["b/slow_test.go"] = "//go:build slow\n\npackage b\nimport \"testing\"\nfunc TestSlow(t *testing.T) {}\n"
			j := onTopic(t, p, "abu", "-skip=TestNone")
			j.set("a", 2)
			j.run("au", true, nil, "-skip=TestNone")
		})
	}
}

func TestAFileThatAFilterRanInPartIsNotLeftOut(t *testing.T) {
	for name, c := range map[string]struct {
		project func(*testing.T) project
		test    string
		filter  []string
	}{
		"go": {goProject, "func TestZ(t *testing.T) { t.Fail() }", []string{"-skip", "TestZ"}},
		"go subtests": {
			goProject, `func TestZ(t *testing.T) { t.Run("z", func(t *testing.T) { t.Fail() }) }`, []string{"-skip", "TestZ/z"}},
		"go json":        {jsonGoProject, "func TestZ(t *testing.T) { t.Fail() }", []string{"-skip", "TestZ"}},
		"go after -args": {goProject, "func TestZ(t *testing.T) { t.Fail() }", []string{"-args", "-test.skip=TestZ"}},
		"pytest":         {pytestProject, "def test_zz(): assert False", []string{"-k", "not test_zz"}},
		"pytest names": {
			pytestProject, "def test_z(): assert False", []string{"test_a.py", "check_u.py", "test_b.py::test_b"}},
		"jest":  {jestProject, `test("z", () => { throw Error(); });`, []string{"-t", "^[abu]$"}},
		"rspec": {rspecProject, "RSpec.describe('z') { it('fails') { raise } }", []string{"-e", "works"}},
	} {
		t.Run(name, func(t *testing.T) {
			unlessSlow(t, name)
			p := c.project(t)
			p.files[p.path(p.test, "b")] += c.test
			j := onTopic(t, p, "abu", c.filter...)
			j.set("a", 2)
			j.run("abu", false, nil)
		})
	}
}

func TestAPassVouchesOnlyForWhatItsReportsShow(t *testing.T) {
	for name, c := range map[string]struct {
		reports []string
		flags   []string
		want    string
	}{
		"both tests":                     {[]string{junit(t, "test_tax", "test_other")}, nil, "tax"},
		"one test":                       {[]string{junit(t, "test_tax")}, nil, "other tax"},
		"no report":                      {nil, nil, "other tax"},
		"no report, and the user's word": {nil, []string{"--base=main"}, "tax"},
		"one test, and the user's word":  {[]string{junit(t, "test_tax")}, []string{"--base=main"}, "other tax"},
	} {
		onHub := hubtest.Start(t, hubtest.SQLite(t)).Variables("shop", store.Write)
		for _, history := range [][]string{{"CISAVE_HISTORY=" + t.TempDir()}, onHub} {
			j := tested(t, cisave).with(history...)
			j.record(append([]string{"--status=passed", "--full", "--branch=main"}, c.reports...)...)
			j.Commit("Code", code)
			plan := j.decide(c.flags...)
			if got := strings.Fields(running(plan)); strings.Join(slices.Sorted(slices.Values(got)), " ") != c.want {
				t.Errorf("%s, with %s: %q run, for %q", name, history[0], got, plan.Reasons)
			}
		}
	}
}

func TestAReportOfAnEarlierRunVouchesForNothing(t *testing.T) {
	j := tested(t, cisave)
	j.Commit("Next", docs)
	stale := junit(t, "test_other")
	before := time.Unix(testenv.Must(strconv.ParseInt(j.Git("log", "-1", "--format=%ct"), 10, 64))(t), 0).Add(-time.Hour)
	testenv.Check(t, os.Chtimes(stale, before, before))
	j.record("--status=passed", "--full", junit(t, "test_tax"), stale)
	j.Commit("Code", code)
	if plan := j.decide(); !strings.Contains(running(plan), "other") {
		t.Errorf("%q run, for %q", running(plan), plan.Reasons)
	}
}

func TestALinkToATestIsATestOfItsOwn(t *testing.T) {
	p := pytestProject(t)
	p.files["pytest.ini"] += "pythonpath = .\naddopts = --import-mode=importlib\n"
	for _, letter := range []string{"a", "b"} {
		p.files["on_"+letter+"/conftest.py"] = "import pytest, " + letter + "\n@pytest.fixture\ndef store(): return " + letter
	}
	p.files["on_a/test_store.py"] = "def test_store(store): assert store.VALUE == 1"
	j := newRunnerJob(t, p)
	testenv.Check(t, os.Symlink("../on_a/test_store.py", filepath.Join(j.Dir, "on_b", "test_store.py")))
	j.Commit("Link", nil)
	j.run("abu", true, nil)
	j.Git("checkout", "-qb", "topic")
	j.set("b", 2)

	// The checkout is reached through a link too, which must not keep a from being left out.
	alias := filepath.Join(t.TempDir(), "alias")
	testenv.Check(t, os.Symlink(j.Dir, alias))
	j.run("bu", false, nil, alias)
	if failing := j.lastRecord().Results.Failing; !slices.Equal(failing, []string{"on_b/test_store.py"}) {
		t.Errorf("the failures are in %q", failing)
	}
}

func TestCircleCINeverReducesTheDefaultBranch(t *testing.T) {
	circleCI := cisave.With("CIRCLECI=true", "CIRCLE_PULL_REQUEST=https://example.invalid/o/r/pull/7")
	for _, c := range []struct {
		originsDefault, mainsName, building string
		protected                           bool
	}{
		{"stable", "main", "stable", true},
		{"stable", "main", "topic", false},
		{"main", "main", "develop", false},
		{"", "main", "develop", true},
		{"", "main", "topic", false},
		{"", "stable", "stable", true},
	} {
		r := topic(t)
		r.Git("branch", "-M", "main", c.mainsName)
		if c.originsDefault != "" {
			r.Git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/"+c.originsDefault)
		}
		plan := decide(t, circleCI.With("CIRCLE_BRANCH="+c.building), r.Dir)
		if slices.Contains(plan.Guards, infer.GuardProtected) != c.protected {
			t.Errorf("%+v: got %q", c, plan.Reasons)
		}
	}
}

func TestOnJenkinsAPassDoesNotUndoAFailureOfTheSameBuild(t *testing.T) {
	j := tested(t, cisave.With("BUILD_TAG=jenkins-shop-1"))
	j.Commit("Code", code)
	j.record("--status=failed", "--full")
	j.pass()
	j.Commit("Docs", docs)
	j.expectBase(j.with("BUILD_TAG=jenkins-shop-2").decide(), "main")
}

func TestTestsOfOneNameStayApart(t *testing.T) {
	for name, c := range map[string]struct {
		project func(*testing.T) project
		tests   string
	}{
		"jest":  {jestProject, `test.each([1, 2])("same", (n) => expect(n).toBe(2));`},
		"rspec": {rspecProject, "RSpec.describe('twice', order: :random) { it('same') { raise }; it('same') {} }"},
	} {
		t.Run(name, func(t *testing.T) {
			unlessSlow(t, name)
			p := c.project(t)
			p.files[p.path(p.test, "b")] += c.tests
			j := newRunnerJob(t, p)
			for range 3 {
				j.run("abu", false, nil)
			}
			results := j.lastRecord().Results
			status := j.do("status").Stdout
			if results.Tests != 5 || !results.OnlyTestsFailed || strings.Contains(status, "flaky") {
				t.Errorf("got %+v and %s", results, status)
			}
		})
	}
}

func TestCasesWhoseValuesAreHiddenAreNotTakenForOneFlakyTest(t *testing.T) {
	unlessSlow(t, "pytest")
	p := pytestProject(t)
	p.files["users"] = "ann bob"
	p.files["test_login.py"] = "import pytest\n@pytest.mark.parametrize('user', open('users').read().split())\n" +
		"def test_login(user): assert user < 'b'"
	j := newRunnerJob(t, p).withVariables("GITLAB_CI=true", "CI_PIPELINE_ID=1", "CI_NODE_TOTAL=2")
	j.withVariables("CI_NODE_INDEX=1", "CI_JOB_NAME=test 1/2").run("", true, nil, "-k", "ann")
	j.withVariables("CI_NODE_INDEX=2", "CI_JOB_NAME=test 2/2").run("", false, nil, "-k", "bob")
	if status := j.do("status").Stdout; strings.Contains(status, "flaky") {
		t.Error(status)
	}
}

func TestSecretsFromAnySourceStayOutOfTheStore(t *testing.T) {
	secrets := testenv.WriteFile(t, "secrets", "hush-hush\nshush")
	for name, c := range map[string]struct {
		project func(*testing.T) project
		test    string
	}{
		"go": {jsonGoProject, `func TestZ(t *testing.T) { s, _ := os.ReadFile(os.Getenv("F"))
			t.Run(string(s), func(*testing.T) {}) }`},
		"pytest": {pytestProject, "import pytest\n@pytest.mark.parametrize('s', [open(os.environ['F']).read()])\n" +
			"def test_z(s): pass"},
		"jest":  {jestProject, `test.each([require("fs").readFileSync(process.env.F, "utf8")])("z %s", () => {});`},
		"rspec": {rspecProject, `RSpec.describe(File.read(ENV["F"])) { it("z") {} }`},
	} {
		t.Run(name, func(t *testing.T) {
			unlessSlow(t, name)
			p := c.project(t)
			p.files[p.path(p.test, "b")] += c.test
			p.variables = append(p.variables, "F="+secrets)
			stored := string(testenv.Must(json.Marshal(onTopic(t, p, "abu").lastRecord()))(t))
			if strings.Contains(stored, "hush") || !strings.Contains(stored, "…") {
				t.Error(stored)
			}
		})
	}
}
