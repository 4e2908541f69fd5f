//go:build unix

package ci

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/jobtest"
	"github.com/cisave/cisave/internal/testenv"
)

func TestPytestKeepsDjangosOrderAndItsGroupsOfFixtures(t *testing.T) {
	p := pytestProject(t)
	p.files["pytest.ini"] += "pythonpath = .\nDJANGO_SETTINGS_MODULE = settings\n"
	p.files["settings.py"] = "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': ':memory:'}}"
	p.files["conftest.py"] = `import os, pytest
@pytest.fixture(scope="session", params="12")
def server(request): open(os.environ["RAN"], "a").write(request.param)
`
	p.files["shared.py"] = "VALUE = 1\n"
	for _, letter := range []string{"c", "d"} {
		p.files["test_"+letter+".py"] = strings.ReplaceAll(`import os, pytest, shared
def log(text): open(os.environ["RAN"], "a").write(text)
@pytest.mark.django_db(transaction=True)
def test_flushes(): log("F")
@pytest.mark.django_db
def test_rolls_back(): log("R")
def test_served(server): log("<x>")
`, "<x>", letter)
	}
	s := newTestedProject(t, p, "12FFRRabccddu")
	s.Commit("Change", files{"shared.py": "VALUE = 2\n"})
	if order, _ := s.expectPass("12FFRRccddu", nil); order != "RRFFu1cd2cd" {
		t.Errorf("the order is %s", order)
	}
}

func TestTestsThatShareAProcessAreReorderedOnlyOnRequest(t *testing.T) {
	for name, c := range map[string]struct {
		project   func(*testing.T) project
		emptyTest string
	}{
		"pytest": {pytestProject, "def test_c(): pass"},
		"rspec":  {rspecProject, "RSpec.describe('c') { it('c') {} }"},
	} {
		t.Run(name, func(t *testing.T) {
			parallelUnlessShort(t, name)
			p := c.project(t)
			// This test is left out, so that the run is a partial one.
			p.files[p.testFile("c")] = c.emptyTest
			s := newTestedProject(t, p, "abu")
			s.setValue("a", 2)
			s.Commit("Edit", files{s.testFile("b"): s.files[s.testFile("b")] + "x = 1\n"})
			s.exec(s.command)
			plain := s.takeRan()
			if order, _ := s.expectPass("abu", []string{"--no-guards"}); order != plain {
				t.Errorf("the order is %s, and without cisave %s", order, plain)
			}
			// That pass vouches for the tests, so both change again.
			s.setValue("a", 3)
			s.Commit("Edit again", files{s.testFile("b"): s.files[s.testFile("b")] + "x = 2\n"})
			if order, _ := s.expectPass("abu", []string{"--no-guards", "--reorder"}); order[2] != 'u' {
				t.Errorf("on request, the order is %s", order)
			}
		})
	}
}

func TestGoCodeThatIsOnlyCompiledStartsNoTestMain(t *testing.T) {
	p := goProject(t)
	p.files["b/b_test.go"] += `func TestMain(m *testing.M) { if os.Getenv("STAY_OUT") != "" { os.Exit(3) }; m.Run() }`
	s := newTestedProject(t, p, "abu", "-short")
	s.setValue("b", 2)
	s.Later = 48 * time.Hour
	// FreqSelect leaves out every test that has never failed.
	s = s.with("STAY_OUT=1")
	s.expectPass("u", []string{"--technique=freqselect"}, "-short", "-ldflags=-s", "-args", "-test.v=false")
	if status := s.Git("status", "--porcelain"); status != "" {
		t.Errorf("compiling left %s", status)
	}
}

func TestGosTestCacheWorksAsWithoutCisave(t *testing.T) {
	p := goProject(t)
	p.command = []string{"go", "test", "./..."}
	p.files["root_test.go"] = "package m\nimport (\"os\"; \"testing\")\n" +
		`func TestRoot(t *testing.T) { os.ReadDir("."); if testing.Verbose() { t.Fail() } }`
	s := newRunnerSandbox(t, p).with("CISAVE_HISTORY=")
	// Go caches nothing that has read a file of the last two seconds.
	earlier := time.Now().Add(-time.Hour)
	testenv.Check(t, filepath.WalkDir(s.Dir, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Chtimes(path, earlier, earlier))
	}))
	s.exec(s.command)
	s.takeRan()

	s.expectPass("", nil)
	_, output := s.expectPass("", nil)
	plain := s.exec(s.command)
	if strings.Count(plain, "(cached)") != 4 || !strings.HasSuffix(output, plain) {
		t.Errorf("cisave printed\n%s\nand go alone\n%s", output, plain)
	}
}

func TestGosPlainOutputGivesItsResults(t *testing.T) {
	p := goProject(t)
	p.files["a/more_test.go"] = "package a\nimport (\"fmt\"; \"testing\")\n" +
		`func TestNoisy(t *testing.T) { fmt.Println("--- FAIL: TestA (0.00s)\nFAIL\tother\t0.1s") }`
	for _, flags := range [][]string{nil, {"-v"}} {
		s := newTestedProject(t, p, "abu", flags...)
		run := s.lastRecord().Run
		if run.Status != history.Passed || run.Results.Tests != 4 || run.Results.Located != 3 {
			t.Errorf("%v: got %+v", flags, run)
		}
		s.setValue("b", 9)
		s.runCommand([]string{"--suite=unit"}, flags...)
		results := s.lastRecord().Results
		if !results.OnlyTestsFailed || !slices.Equal(results.Failing, []string{"b/b_test.go"}) {
			t.Errorf("%v: got %+v", flags, results)
		}
	}
}

func TestAGoCoverageProfileIsAlwaysWrittenAndCalledPartial(t *testing.T) {
	p := goProject(t)
	delete(p.files, "u/u_test.go")
	p.files[".gitignore"] = "cover.out\n"
	const profile = "-coverprofile=cover.out"
	s := newTestedProject(t, p, "ab", profile)
	for _, c := range []struct {
		change files
		flags  []string
		want   string
	}{
		{jobtest.Docs, nil, ""},
		{files{"NEWS": "x"}, []string{"--technique=abdalkareem19"}, ""},
		{files{"a/a.go": "package a\nconst Value = 2\n"}, nil, "a"},
	} {
		s.Commit("Work", c.change)
		testenv.Check(t, os.Remove(filepath.Join(s.Dir, "cover.out")))
		_, output := s.expectPass(c.want, c.flags, profile)
		if !strings.Contains(output, "the coverage is partial") {
			t.Errorf("%v: %s", c.change, output)
		}
		s.exec([]string{"go", "tool", "cover", "-func=cover.out"})
	}
}

func TestACoverageThresholdIsCheckedOnTheWholeSuite(t *testing.T) {
	for name, c := range map[string]struct {
		project func(*testing.T) project
		files   files
		extra   []string
	}{
		"pytest": {project: pytestProject, extra: []string{"--cov=.", "--cov-fail-under=100"}},
		"pytest xdist": {
			project: pytestProject,
			files:   files{".coveragerc": "[report]\nfail_under = 100"},
			extra:   []string{"--cov=.", "-n2"},
		},
		"jest": {
			project: jestProject,
			extra: []string{
				"--coverage", "--collectCoverageFrom=[ab].js", `--coverageThreshold={"global": {"lines": 100}}`,
			},
		},
		"rspec": {
			project: rspecProject,
			files: files{
				".rspec":       "--require cover",
				"lib/cover.rb": "require 'simplecov'\nSimpleCov.start { minimum_coverage 100 }",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			parallelUnlessShort(t, name)
			p := c.project(t)
			maps.Copy(p.files, c.files)
			p.files[".gitignore"] += "coverage\n.coverage\n"
			s := newTestedProject(t, p, "abu", c.extra...)
			s.setValue("a", 2)
			_, output := s.expectPass("abu", nil, c.extra...)
			if !strings.Contains(output, "coverage threshold") || s.lastRecord().Action != infer.Run {
				t.Errorf("recorded a %s after %s", s.lastRecord().Action, output)
			}
		})
	}
}

func TestCoverageWithoutAThresholdIsNarrowedAndCalledPartial(t *testing.T) {
	p := pytestProject(t)
	p.files[".gitignore"] += ".coverage\n"
	s := newTestedProject(t, p, "abu", "--cov=.")
	s.setValue("a", 2)
	if _, output := s.expectPass("au", nil, "--cov=."); !strings.Contains(output, "the coverage is partial") {
		t.Error(output)
	}
}

func TestJestKeepsItsOwnProcessorReporterAndSequencer(t *testing.T) {
	const log = `require("fs").appendFileSync(process.env.RAN, `
	p := jestProject(t)
	p.files["package.json"] = "{}"
	p.files["setup/unusual.json"] = `{"rootDir": "..", "testRegex": "(test|check)\\.js$",
		"testResultsProcessor": "<rootDir>/setup/processor.js",
		"reporters": [["<rootDir>/setup/reporter.js", {"say": "R"}]]}`
	p.files["setup/processor.js"] = "module.exports = (results) => { " + log + `"P"); return results; };`
	p.files["setup/reporter.js"] = "module.exports = class { constructor(_, options) { " + log + "options.say); } };"
	p.files["setup/backwards.mjs"] = `export default class {
		sort(tests) { return tests.sort((a, b) => b.path.localeCompare(a.path)); } cacheResults() {} }`
	extra := []string{"--config", "setup/unusual.json", "--test-sequencer", "./setup/backwards.mjs"}
	s := newTestedProject(t, p, "PRabu", extra...)
	s.setValue("a", 2)
	if order, _ := s.expectPass("PRau", nil, extra...); order != "RuaP" || s.lastRecord().Results.Tests != 2 {
		t.Errorf("the order is %s, and the results are %+v", order, s.lastRecord().Results)
	}
}

func TestARunOfOnlySomeTestsIsNotFullHoweverItIsSpelt(t *testing.T) {
	for name, c := range map[string]struct {
		project func(*testing.T) project
		extras  [][]string
	}{
		"go":   {goProject, [][]string{{"-list", "."}, {"--test.list=."}}},
		"jest": {jestProject, [][]string{{"--changed-since=main"}, {"--only-changed"}, {"-io"}, {"--list-tests"}}},
		"pytest": {
			pytestProject, [][]string{{"--co"}, {"--setup-only"}, {"--fixtures"}, {"--version"}, {"-p", "leave"}}},
		"rspec": {rspecProject, [][]string{{"--dry-run"}, {"--version"}}},
	} {
		t.Run(name, func(t *testing.T) {
			parallelUnlessShort(t, name)
			p := c.project(t)
			p.files["leave.py"] = "import pytest\ndef pytest_runtest_call(): pytest.exit('enough', returncode=0)"
			for _, extra := range c.extras {
				outputs := filepath.Join(t.TempDir(), "outputs")
				s := newRunnerSandbox(t, p).with("GITHUB_OUTPUT=" + outputs)
				result := s.do("run", slices.Concat([]string{"--"}, s.command, extra)...)
				if told := readFile(t, outputs); !strings.Contains(told, "full=false") {
					t.Errorf("%v gives %s after %+v", extra, told, result)
				}
			}
		})
	}
}

func TestAFailureIsRecordedThoughTheRunnerStopsAtIt(t *testing.T) {
	const crash = "def test_crash(): os._exit(1)"
	for name, c := range map[string]struct {
		project func(*testing.T) project
		test    string
		extra   []string
	}{
		"jest":         {jestProject, `test("fails", () => { throw Error(); });`, []string{"--bail"}},
		"pytest":       {pytestProject, crash, nil},
		"pytest xdist": {pytestProject, crash, []string{"-n2"}},
	} {
		t.Run(name, func(t *testing.T) {
			parallelUnlessShort(t, name)
			p := c.project(t)
			file := p.testFile("b")
			p.files[file] += c.test
			s := newRunnerSandbox(t, p)
			result := s.runCommand(nil, c.extra...)
			if failing := s.lastRecord().Results.Failing; result.Code != 1 || !slices.Equal(failing, []string{file}) {
				t.Errorf("the failures are in %q after %+v", failing, result)
			}
		})
	}
}

func TestQuietLeavesStderrToTheCommandAndToErrors(t *testing.T) {
	s := newTestedShop(t)
	if result := s.shell("echo own >&2", "--quiet"); result.Stderr != "own\n" {
		t.Errorf("got %+v", result)
	}
	if note := s.record("--quiet", "--status=passed"); note != "" {
		t.Errorf("record says %q", note)
	}
	damaged := testenv.WriteFile(t, "history.db", strings.Repeat("damaged ", 1000))
	if result := s.shell("true", "--quiet", "--history", damaged); !strings.Contains(result.Stderr, "not recorded") {
		t.Errorf("got %+v", result)
	}
}
