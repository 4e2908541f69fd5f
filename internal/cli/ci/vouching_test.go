//go:build unix

package ci

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/testenv"
)

// extraTest is code to add to the test file of b.
type extraTest struct {
	project func(*testing.T) project
	code    string
}

// expectServiceTestsRun takes tests that run, and fail, only if $SERVICE is set. A pass without that variable must not
// vouch for their file, although the change does not reach it.
func expectServiceTestsRun(t *testing.T, tests map[string]extraTest) {
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			parallelUnlessShort(t, name)
			p := test.project(t)
			p.files[p.testFile("b")] += test.code
			s := newTestedProject(t, p, "abu")
			s.setValue("a", 2)
			want := "abu"
			if name == "pytest" {
				want = "au" // A trace vouches for the other test in the file.
			}
			s.with("SERVICE=up").expectFailure(want, nil)
		})
	}
}

func TestAFileWithATestThatSkippedItselfIsNotLeftOut(t *testing.T) {
	const goTest = `func TestService(t *testing.T) { if os.Getenv("SERVICE") == "" { t.Skip() }; t.Fail() }`
	expectServiceTestsRun(t, map[string]extraTest{
		"go":      {goProject, goTest},
		"go json": {jsonGoProject, goTest},
		"pytest": {pytestProject, "import pytest\n@pytest.mark.skipif('SERVICE' not in os.environ, reason='')\n" +
			"def test_service(): assert False"},
		"jest":  {jestProject, `(process.env.SERVICE ? test : test.skip)("service", () => { throw Error(); });`},
		"rspec": {rspecProject, "RSpec.describe('service') { it('works') { skip unless ENV['SERVICE']; raise } }"},
	})
}

func TestAFileThatHasGainedATestSinceTheBaseIsNotLeftOut(t *testing.T) {
	expectServiceTestsRun(t, map[string]extraTest{
		"pytest": {pytestProject, "import pytest\n" +
			"@pytest.mark.parametrize('s', ['', *os.environ.get('SERVICE', '')])\n" +
			"def test_service(s): assert not s"},
		"jest":  {jestProject, "\nif (process.env.SERVICE) {\n  test('service', () => { throw Error(); });\n}"},
		"rspec": {rspecProject, "RSpec.describe('service') { it('works') { raise } if ENV['SERVICE'] }"},
	})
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
			maps.Copy(p.files, more)
			s := newTestedProject(t, p, "abu")
			s.setValue("a", 2)
			s.with("SERVICE=up").expectFailure("abu", nil)
		})
	}
}

func TestGoFilesWithoutTestsToRunKeepNoPackageFromBeingLeftOut(t *testing.T) {
	for name, newProject := range map[string]func(*testing.T) project{"json": jsonGoProject, "text": goProject} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			p.files["b/export_test.go"] = "package b\nvar Exported = Value\n"
			p.files["b/slow_test.go"] = "//go:build slow\n\n" +
				"package b\nimport \"testing\"\nfunc TestSlow(t *testing.T) {}\n"
			s := newTestedProject(t, p, "abu", "-skip=TestNone")
			s.setValue("a", 2)
			s.expectPass("au", nil, "-skip=TestNone")
		})
	}
}

func TestAFileThatAFilterRanInPartIsNotLeftOut(t *testing.T) {
	const goTest = "func TestZ(t *testing.T) { t.Fail() }"
	const goSubtest = `func TestZ(t *testing.T) { t.Run("z", func(t *testing.T) { t.Fail() }) }`
	const pythonTest = "def test_zz(): assert False"
	for name, c := range map[string]struct {
		project func(*testing.T) project
		test    string
		filter  []string
	}{
		"go":             {goProject, goTest, []string{"-skip", "TestZ"}},
		"go subtests":    {goProject, goSubtest, []string{"-skip", "TestZ/z"}},
		"go json":        {jsonGoProject, goTest, []string{"-skip", "TestZ"}},
		"go after -args": {goProject, goTest, []string{"-args", "-test.skip=TestZ"}},
		"pytest":         {pytestProject, pythonTest, []string{"-k", "not test_zz"}},
		"pytest names":   {pytestProject, pythonTest, []string{"test_a.py", "check_u.py", "test_b.py::test_b"}},
		"jest":           {jestProject, `test("z", () => { throw Error(); });`, []string{"-t", "^[abu]$"}},
		"rspec":          {rspecProject, "RSpec.describe('z') { it('fails') { raise } }", []string{"-e", "works"}},
	} {
		t.Run(name, func(t *testing.T) {
			parallelUnlessShort(t, name)
			p := c.project(t)
			p.files[p.testFile("b")] += c.test
			s := newTestedProject(t, p, "abu", c.filter...)
			s.setValue("a", 2)
			s.expectFailure("abu", nil)
		})
	}
}

func TestALinkToATestIsATestOfItsOwn(t *testing.T) {
	p := pytestProject(t)
	p.files["pytest.ini"] += "pythonpath = .\naddopts = --import-mode=importlib\n"
	for _, letter := range []string{"a", "b"} {
		const conftest = "import pytest, <x>\n@pytest.fixture\ndef store(): return <x>"
		p.files[fill("on_<x>/conftest.py", letter)] = fill(conftest, letter)
	}
	p.files["on_a/test_store.py"] = "def test_store(store): assert store.VALUE == 1"
	s := newRunnerSandbox(t, p)
	testenv.Check(t, os.Symlink("../on_a/test_store.py", filepath.Join(s.Dir, "on_b", "test_store.py")))
	s.Commit("Link", nil)
	s.expectPass("abu", nil)
	s.Git("checkout", "-qb", "topic")
	s.setValue("b", 2)

	// The checkout is reached through a link too, which must not keep a from being left out.
	alias := filepath.Join(t.TempDir(), "alias")
	testenv.Check(t, os.Symlink(s.Dir, alias))
	s.expectFailure("bu", nil, alias)
	if failing := s.lastRecord().Results.Failing; !slices.Equal(failing, []string{"on_b/test_store.py"}) {
		t.Errorf("the failures are in %q", failing)
	}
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
			parallelUnlessShort(t, name)
			p := c.project(t)
			p.files[p.testFile("b")] += c.tests
			s := newRunnerSandbox(t, p)
			for range 3 {
				s.expectFailure("abu", nil)
			}
			results := s.lastRecord().Results
			status := s.do("status").Stdout
			if results.Tests != 5 || !results.OnlyTestsFailed || strings.Contains(status, "flaky") {
				t.Errorf("got %+v and %s", results, status)
			}
		})
	}
}

func TestCasesWhoseValuesAreHiddenAreNotTakenForOneFlakyTest(t *testing.T) {
	parallelUnlessShort(t, "pytest")
	p := pytestProject(t)
	p.files["users"] = "ann bob"
	p.files["test_login.py"] = "import pytest\n@pytest.mark.parametrize('user', open('users').read().split())\n" +
		"def test_login(user): assert user < 'b'"
	s := newRunnerSandbox(t, p).with("GITLAB_CI=true", "CI_PIPELINE_ID=1", "CI_NODE_TOTAL=2")
	s.with("CI_NODE_INDEX=1", "CI_JOB_NAME=test 1/2").expectPass("", nil, "-k", "ann")
	s.with("CI_NODE_INDEX=2", "CI_JOB_NAME=test 2/2").expectFailure("", nil, "-k", "bob")
	if status := s.do("status").Stdout; strings.Contains(status, "flaky") {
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
			parallelUnlessShort(t, name)
			p := c.project(t)
			p.files[p.testFile("b")] += c.test
			p.variables = append(p.variables, "F="+secrets)
			record := newTestedProject(t, p, "abu").lastRecord()
			stored := string(testenv.Must(json.Marshal(record))(t))
			if strings.Contains(stored, "hush") || !strings.Contains(stored, "…") {
				t.Error(stored)
			}
		})
	}
}
