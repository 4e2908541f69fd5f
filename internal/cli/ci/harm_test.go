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
	j := onTopic(t, p, "12FFRRabccddu")
	j.Commit("Change", files{"shared.py": "VALUE = 2\n"})
	if order, _ := j.run("12FFRRccddu", true, nil); order != "RRFFu1cd2cd" {
		t.Errorf("the order is %s", order)
	}
}

func TestTestsThatShareAProcessAreReorderedOnlyOnRequest(t *testing.T) {
	for name, newProject := range map[string]func(*testing.T) project{"pytest": pytestProject, "rspec": rspecProject} {
		t.Run(name, func(t *testing.T) {
			unlessSlow(t, name)
			p := newProject(t)
			// This test is left out, so that the run is a partial one.
			p.files[p.path(p.test, "c")] = map[string]string{
				"pytest": "def test_c(): pass", "rspec": "RSpec.describe('c') { it('c') {} }"}[name]
			j := onTopic(t, p, "abu")
			j.set("a", 2)
			j.Commit("Edit", files{j.path(j.test, "b"): j.files[j.path(j.test, "b")] + "x = 1\n"})
			j.exec(j.command)
			plain := j.ran()
			if order, _ := j.run("abu", true, []string{"--no-guards"}); order != plain {
				t.Errorf("the order is %s, and without cisave %s", order, plain)
			}
			if order, _ := j.run("abu", true, []string{"--no-guards", "--reorder"}); order[2] != 'u' {
				t.Errorf("on request, the order is %s", order)
			}
		})
	}
}

func TestGoCodeThatIsOnlyCompiledStartsNoTestMain(t *testing.T) {
	p := goProject(t)
	p.files["b/b_test.go"] += `func TestMain(m *testing.M) { if os.Getenv("STAY_OUT") != "" { os.Exit(3) }; m.Run() }`
	j := onTopic(t, p, "abu", "-short")
	j.set("b", 2)
	j.Later = 48 * time.Hour
	// FreqSelect leaves out every test that has never failed.
	j = j.withVariables("STAY_OUT=1")
	j.run("u", true, []string{"--technique=freqselect"}, "-short", "-ldflags=-s", "-args", "-test.v=false")
	if status := j.Git("status", "--porcelain"); status != "" {
		t.Errorf("compiling left %s", status)
	}
}

func TestGosTestCacheWorksAsWithoutCisave(t *testing.T) {
	p := goProject(t)
	p.command = []string{"go", "test", "./..."}
	p.files["root_test.go"] = "package m\nimport (\"os\"; \"testing\")\n" +
		`func TestRoot(t *testing.T) { os.ReadDir("."); if testing.Verbose() { t.Fail() } }`
	j := newRunnerJob(t, p).withVariables("CISAVE_HISTORY=")
	// Go caches nothing that has read a file of the last two seconds.
	earlier := time.Now().Add(-time.Hour)
	testenv.Check(t, filepath.WalkDir(j.Dir, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Chtimes(path, earlier, earlier))
	}))
	j.exec(j.command)
	j.ran()

	j.run("", true, nil)
	_, output := j.run("", true, nil)
	plain := j.exec(j.command)
	if strings.Count(plain, "(cached)") != 4 || !strings.HasSuffix(output, plain) {
		t.Errorf("cisave printed\n%s\nand go alone\n%s", output, plain)
	}
}

func TestGosPlainOutputGivesItsResults(t *testing.T) {
	p := goProject(t)
	p.files["a/more_test.go"] = "package a\nimport (\"fmt\"; \"testing\")\n" +
		`func TestNoisy(t *testing.T) { fmt.Println("--- FAIL: TestA (0.00s)\nFAIL\tother\t0.1s") }`
	for _, flags := range [][]string{nil, {"-v"}} {
		j := onTopic(t, p, "abu", flags...)
		if run := j.lastRecord().Run; run.Status != history.Passed || run.Results.Tests != 4 || run.Results.Located != 3 {
			t.Errorf("%v: got %+v", flags, run)
		}
		j.set("b", 9)
		j.Run(t, slices.Concat([]string{"run", "-C", j.Dir, "--suite=unit", "--"}, j.command, flags)...)
		results := j.lastRecord().Results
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
	j := onTopic(t, p, "ab", profile)
	for _, c := range []struct {
		change files
		flags  []string
		want   string
	}{
		{docs, nil, ""},
		{files{"NEWS": "x"}, []string{"--technique=abdalkareem19"}, ""},
		{files{"a/a.go": "package a\nconst Value = 2\n"}, nil, "a"},
	} {
		j.Commit("Work", c.change)
		testenv.Check(t, os.Remove(filepath.Join(j.Dir, "cover.out")))
		if _, output := j.run(c.want, true, c.flags, profile); !strings.Contains(output, "the coverage is partial") {
			t.Errorf("%v: %s", c.change, output)
		}
		j.exec([]string{"go", "tool", "cover", "-func=cover.out"})
	}
}

func TestACoverageThresholdIsCheckedOnTheWholeSuite(t *testing.T) {
	for name, c := range map[string]struct {
		project func(*testing.T) project
		files   files
		extra   []string
	}{
		"pytest":       {pytestProject, nil, []string{"--cov=.", "--cov-fail-under=100"}},
		"pytest xdist": {pytestProject, files{".coveragerc": "[report]\nfail_under = 100"}, []string{"--cov=.", "-n2"}},
		"jest": {jestProject, nil, []string{
			"--coverage", "--collectCoverageFrom=[ab].js", `--coverageThreshold={"global": {"lines": 100}}`}},
		"rspec": {rspecProject, files{
			".rspec": "--require cover", "lib/cover.rb": "require 'simplecov'\nSimpleCov.start { minimum_coverage 100 }"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			unlessSlow(t, name)
			p := c.project(t)
			maps.Copy(p.files, c.files)
			p.files[".gitignore"] += "coverage\n.coverage\n"
			j := onTopic(t, p, "abu", c.extra...)
			j.set("a", 2)
			_, output := j.run("abu", true, nil, c.extra...)
			if !strings.Contains(output, "coverage threshold") || j.lastRecord().Action != infer.Run {
				t.Errorf("recorded a %s after %s", j.lastRecord().Action, output)
			}
		})
	}
}

func TestCoverageWithoutAThresholdIsNarrowedAndCalledPartial(t *testing.T) {
	p := pytestProject(t)
	p.files[".gitignore"] += ".coverage\n"
	j := onTopic(t, p, "abu", "--cov=.")
	j.set("a", 2)
	if _, output := j.run("au", true, nil, "--cov=."); !strings.Contains(output, "the coverage is partial") {
		t.Error(output)
	}
}

func TestJestKeepsItsOwnProcessorReporterAndSequencer(t *testing.T) {
	const log = `require("fs").appendFileSync(process.env.RAN, `
	p := jestProject(t)
	p.files["package.json"] = "{}"
	p.files["setup/unusual.json"] = `{"rootDir": "..", "testRegex": "(test|check)\\.js$",
		"testResultsProcessor": "<rootDir>/setup/processor.js", "reporters": [["<rootDir>/setup/reporter.js", {"say": "R"}]]}`
	p.files["setup/processor.js"] = "module.exports = (results) => { " + log + `"P"); return results; };`
	p.files["setup/reporter.js"] = "module.exports = class { constructor(_, options) { " + log + "options.say); } };"
	p.files["setup/backwards.mjs"] = `export default class {
		sort(tests) { return tests.sort((a, b) => b.path.localeCompare(a.path)); } cacheResults() {} }`
	extra := []string{"--config", "setup/unusual.json", "--test-sequencer", "./setup/backwards.mjs"}
	j := onTopic(t, p, "PRabu", extra...)
	j.set("a", 2)
	if order, _ := j.run("PRau", true, nil, extra...); order != "RuaP" || j.lastRecord().Results.Tests != 2 {
		t.Errorf("the order is %s, and the results are %+v", order, j.lastRecord().Results)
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
			unlessSlow(t, name)
			p := c.project(t)
			p.files["leave.py"] = "import pytest\ndef pytest_runtest_call(): pytest.exit('enough', returncode=0)"
			for _, extra := range c.extras {
				outputs := filepath.Join(t.TempDir(), "outputs")
				j := newRunnerJob(t, p).withVariables("GITHUB_OUTPUT=" + outputs)
				result := j.do("run", slices.Concat([]string{"--"}, j.command, extra)...)
				if told := string(testenv.Must(os.ReadFile(outputs))(t)); !strings.Contains(told, "full=false") {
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
			unlessSlow(t, name)
			p := c.project(t)
			file := p.path(p.test, "b")
			p.files[file] += c.test
			j := newRunnerJob(t, p)
			result := j.Run(t, slices.Concat([]string{"run", "-C", j.Dir, "--"}, j.command, c.extra)...)
			if failing := j.lastRecord().Results.Failing; result.Code != 1 || !slices.Equal(failing, []string{file}) {
				t.Errorf("the failures are in %q after %+v", failing, result)
			}
		})
	}
}

func TestQuietLeavesStderrToTheCommandAndToErrors(t *testing.T) {
	j := tested(t, cisave)
	if result := j.shell("echo own >&2", "--quiet"); result.Stderr != "own\n" {
		t.Errorf("got %+v", result)
	}
	if note := j.record("--quiet", "--status=passed"); note != "" {
		t.Errorf("record says %q", note)
	}
	damaged := testenv.WriteFile(t, "history.db", strings.Repeat("damaged ", 1000))
	if result := j.shell("true", "--quiet", "--history", damaged); !strings.Contains(result.Stderr, "not recorded") {
		t.Errorf("got %+v", result)
	}
}
