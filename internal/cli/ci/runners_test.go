package ci

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/reports"
	"github.com/cisave/cisave/internal/runner/runners"
	"github.com/cisave/cisave/internal/testenv"
)

// project has modules a and b, each with a test, and a test u that cisave does not
// know to be one. A module holds a 1, and its test appends its letter to the file $RAN.
type project struct {
	files   files
	command []string
	// module and test are the paths for a letter, and testOf a test's text.
	module, test string
	// onlyB is a filter of the user's. candidates lists the tests, and takesList goes before a list of them.
	onlyB, candidates, takesList []string
	ordered                      bool
	variables                    []string
}

func (p project) with(module, test, unknown string) project {
	for _, letter := range []string{"a", "b"} {
		fill := strings.NewReplacer("<x>", letter, "<X>", strings.ToUpper(letter)).Replace
		p.files[fill(p.module)], p.files[fill(p.test)] = fill(module), fill(test)
	}
	p.files[unknown] = strings.NewReplacer("<x>", "u", "<X>", "U").Replace(p.files[unknown])
	return p
}

func (p project) path(pattern, letter string) string {
	return strings.NewReplacer("<x>", letter, "<X>", strings.ToUpper(letter)).Replace(pattern)
}

func goProject(*testing.T) project {
	const log = `f, _ := os.OpenFile(os.Getenv("RAN"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); f.WriteString("<x>")`
	const header = "package <x>\nimport (\"os\"; \"testing\")\n"
	return project{
		// Git does not see this test, as if a step had generated it.
		files:   files{"go.mod": "module example.invalid/m\ngo 1.22\n", "u/u_test.go": header + "func TestU(t *testing.T) { " + log + " }\n", ".gitignore": "u/\n"},
		command: []string{"go", "test", "-count=1", "-p", "1", "./..."}, module: "<x>/<x>.go", test: "<x>/<x>_test.go", ordered: true,
		onlyB: []string{"-run", "TestB"}, candidates: []string{"go", "list", "./..."}, takesList: []string{"go", "test", "-count=1"},
	}.with("package <x>\nconst Value = 1\n", header+"func Test<X>(t *testing.T) { "+log+`; if Value > 5 { t.Error("too big") } }`+"\n", "u/u_test.go")
}

func pytestProject(t *testing.T) project {
	const log = "import os\ndef test_<x>():\n    open(os.environ['RAN'], 'a').write('<x>')\n"
	pytest := []string{testenv.PythonPath(t), "-B", "-m", "pytest"}
	return project{
		files:   files{"pytest.ini": "[pytest]\npython_files = test_*.py check_*.py\n", "check_u.py": log, ".gitignore": "__pycache__\n"},
		command: pytest, module: "<x>.py", test: "test_<x>.py", ordered: true,
		onlyB: []string{"-k", "test_b"}, candidates: append(slices.Clip(pytest), "--collect-only", "-q"), takesList: pytest,
	}.with("VALUE = 1\n", "import <x>\n"+log+"    assert <x>.VALUE < 5, 'too big'\n", "check_u.py")
}

func jestProject(t *testing.T) project {
	const log = `test("<x>", () => { require("fs").appendFileSync(process.env.RAN, "<x>"); `
	jest := testenv.Program(t, "jest")
	return project{
		files:   files{"package.json": `{"jest": {"testRegex": "(test|check)\\.js$"}}`, "u.check.js": log + "});"},
		command: []string{jest, "--runInBand"}, module: "<x>.js", test: "<x>.test.js", ordered: true,
		onlyB: []string{`b\.test`}, candidates: []string{jest, "--listTests"}, takesList: []string{jest, "--runTestsByPath"},
	}.with("exports.value = 1;\n", log+`if (require("./<x>").value > 5) throw Error("too big"); });`, "u.check.js")
}

func rspecProject(t *testing.T) project {
	const log = "RSpec.describe '<x>' do\n  it('works as <x>') { File.write(ENV['RAN'], '<x>', mode: 'a'); "
	rspec := testenv.Program(t, "rspec")
	return project{
		files: files{
			".rspec": "--require spec_helper\n", ".gitignore": "u_spec.rb\n", "spec/u_spec.rb": log + "}\nend\n",
			"lib/spec_helper.rb": "RSpec.configure { |c| c.run_all_when_everything_filtered = true; c.fail_if_no_examples = true }\n",
		},
		command: []string{rspec}, module: "lib/<x>.rb", test: "spec/<x>_spec.rb", ordered: true,
		onlyB: []string{"-e", "works as b"}, candidates: []string{"find", "spec"}, takesList: []string{rspec},
	}.with("VALUE_<X> = 1\n", "require '<x>'\n"+log+"raise 'too big' if VALUE_<X> > 5 }\nend\n", "spec/u_spec.rb")
}

func javaProject(build files, command []string) project {
	const log = `try (var f = new java.io.FileWriter(System.getenv("RAN"), true)) { f.write("<x>"); }`
	const class = "package shop;\npublic class <X>Test { @org.junit.Test public void test() throws Exception { " + log
	build[".gitignore"], build["src/test/java/shop/UTest.java"] = "target\nbuild\n.gradle\nUTest.java\n", class+" } }"
	return project{files: build, command: command, module: "src/main/java/shop/<X>.java", test: "src/test/java/shop/<X>Test.java"}.
		with("package shop;\nclass <X> { static int value = 1; }\n", class+` if (<X>.value > 5) throw new Error("too big"); } }`, "src/test/java/shop/UTest.java")
}

func javaLibraries(t *testing.T) string {
	return testenv.Variable(t, "CISAVE_MAVEN_REPO", "a Maven repository laid out as Debian's, with JUnit 4 and the default plug-ins")
}

func mavenProject(t *testing.T) project {
	const pom = `<project><modelVersion>4.0.0</modelVersion><groupId>g</groupId><artifactId>a</artifactId><version>1</version>
<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies></project>`
	p := javaProject(files{"pom.xml": pom}, []string{testenv.Program(t, "mvn"), "--offline", "--quiet", "-DforkCount=0", "-Dmaven.repo.local=" + javaLibraries(t), "test"})
	// Surefire runs no nested class unless its exclusions are replaced.
	p.files["src/test/java/shop/Outer.java"] = "package shop;\npublic class Outer { public static class InnerTest extends UTest {} }"
	p.files[".gitignore"] += "Outer.java\n"
	p.onlyB = []string{"-Dtest=BTest"}
	p.variables = []string{"MAVEN_OPTS=-XX:TieredStopAtLevel=1"}
	return p
}

func gradleProject(t *testing.T) project {
	gradle := testenv.Program(t, "gradle")
	script := fmt.Sprintf("plugins { id 'java' }\ndependencies { testImplementation fileTree(dir: '%s', include: ['junit/junit/4.x/*.jar', 'org/hamcrest/*/debian/*.jar']) }\n", javaLibraries(t))
	p := javaProject(files{"build.gradle": script + "test.outputs.upToDateWhen { false }\n", "settings.gradle": ""}, []string{gradle, "--offline", "--info", "test"})
	home := testenv.Must(os.MkdirTemp("", "gradle"))(t) //nolint:usetesting // The daemon writes here even as it stops, which would fail t.TempDir.
	p.onlyB = []string{"--tests", "*BTest"}
	p.variables = []string{"GRADLE_USER_HOME=" + home}
	t.Cleanup(func() {
		stop := exec.Command(gradle, "--stop") //nolint:noctx // The test's context has ended by now.
		stop.Env = append(os.Environ(), p.variables...)
		testenv.Check(t, stop.Run())
		os.RemoveAll(home)
	})
	return p
}

// runnerJob is a project whose main branch has passed under the name "unit".
type runnerJob struct {
	ciJob
	project
	log string
}

func newRunnerJob(t *testing.T, p project) runnerJob {
	t.Helper()
	j := runnerJob{project: p, log: filepath.Join(t.TempDir(), "ran")}
	j.ciJob = ciJob{cisave.With(append(p.variables, "RAN="+j.log, "CISAVE_HISTORY="+t.TempDir())...), gittest.New(t), t}
	p.files[".cisave.toml"] = noAudits
	j.Commit("Start", p.files)
	return j
}

// ran returns the letters of the tests that have run since the last call, in order.
func (j runnerJob) ran() string {
	letters, _ := os.ReadFile(j.log) // No test, no file.
	testenv.Check(j.t, os.RemoveAll(j.log))
	return string(letters)
}

func sorted(letters string) string { return string(slices.Sorted(slices.Values([]byte(letters)))) }

// run expects the tests that run, in any order, and whether they pass. It returns their order and all output.
func (j runnerJob) run(want string, passes bool, flags []string, extra ...string) (order, output string) {
	j.t.Helper()
	result := j.Run(j.t, slices.Concat([]string{"run", "-C", j.Dir, "--suite=unit"}, flags, []string{"--"}, j.command, extra)...)
	order = j.ran()
	if sorted(order) != want || (result.Code == 0) != passes {
		j.t.Fatalf("%v %v ran %q and exited with %d, want %q and passing %v:\n%s%s", flags, extra, order, result.Code, want, passes, result.Stderr, result.Stdout)
	}
	return order, result.Stderr + result.Stdout
}

func (j runnerJob) set(letter string, value int) {
	file := j.path(j.module, letter)
	j.Commit("Set "+letter, files{file: strings.Replace(j.files[file], "= 1", fmt.Sprint("= ", value), 1)})
}

func (j ciJob) lastRecord() history.Record {
	j.t.Helper()
	store := testenv.Must(sqlite.Open(j.t.Context(), j.Variables["CISAVE_HISTORY"]))(j.t)
	defer store.Close()
	runs := testenv.Must(store.Runs(j.t.Context()))(j.t)
	return history.Record{Run: runs[len(runs)-1], Details: testenv.Must(store.Details(j.t.Context(), runs[len(runs)-1].ID))(j.t)[0]}
}

func (j runnerJob) exec(command []string) string {
	j.t.Helper()
	cmd := exec.CommandContext(j.t.Context(), command[0], command[1:]...)
	cmd.Dir = j.Dir
	cmd.Env = j.Environment()
	return string(testenv.Must(cmd.Output())(j.t))
}

var neverSkip = []string{"--threshold=0"}

func forEachRunner(t *testing.T, test func(*testing.T, runnerJob)) {
	for name, newProject := range map[string]func(*testing.T) project{
		"go": goProject, "pytest": pytestProject, "jest": jestProject, "rspec": rspecProject, "maven": mavenProject, "gradle": gradleProject,
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && name != "go" {
				t.Skip("starts a slow program")
			}
			t.Parallel()
			test(t, newRunnerJob(t, newProject(t)))
		})
	}
}

// Traps 14, 16, 17, 18, 19 and 23, and the runners' own.
func TestRealRunners(t *testing.T) {
	forEachRunner(t, func(t *testing.T, j runnerJob) {
		j.run("abu", true, nil)
		if results := j.lastRecord().Results; results.Tests != 3 || results.Located < 2 {
			t.Errorf("got %+v", results)
		}
		j.Git("checkout", "-qb", "topic")
		j.set("a", 2)
		j.checkFilters()
		j.checkShards()
		j.checkLists()
		j.checkLongSelection()

		j.set("b", 9)
		j.set("a", 1)
		j.Git("reset", "-q", "--soft", "main")
		j.Commit("Only b", nil)
		order, output := j.run("bu", false, []string{"--reorder"})
		if failing := j.lastRecord().Results.Failing; !slices.Equal(failing, []string{j.path(j.test, "b")}) || !strings.Contains(output, "too big") || (j.ordered && order != "bu") {
			t.Errorf("ran %s, and recorded failures in %v:\n%s", order, failing, output)
		}
		j.set("b", 3)
		j.run("abu", true, neverSkip)
		if !j.ordered {
			return
		}
		// This full run starts with the test that has failed.
		if order, _ := j.run("abu", true, []string{"--technique=googletcp"}); order[0] != 'b' || j.lastRecord().Action != infer.Run {
			t.Errorf("ran %s", order)
		}
	})
}

func (j runnerJob) checkFilters() {
	flags := append([]string{"--base=main", "--history", j.t.TempDir()}, neverSkip...)
	if !j.ordered { // These filters replace exclusions, so the command is left alone.
		j.run("b", true, flags, j.onlyB...)
		return
	}
	// The user wants only b, and the change cannot affect it.
	j.run("", true, flags, j.onlyB...)
}

func (j runnerJob) checkShards() {
	plan := filepath.Join(j.t.TempDir(), "plan.json")
	j.do("decide", "--suite=unit", "--shards=3", "--select=all", "--threshold=0", "--out", plan)
	store := j.t.TempDir()
	all := ""
	for shard := 1; shard <= 3; shard++ {
		j.do("run", slices.Concat([]string{"--history", store, "--plan", plan, "--shard", fmt.Sprint(shard, "/3"), "--"}, j.command)...)
		all += j.ran() + " "
	}
	// Maven and Gradle can only be told what to leave out, so each shard with work also runs the unknown test.
	if want := map[bool]string{true: "   abu", false: "   abuu"}[j.ordered]; sorted(all) != want || !strings.HasSuffix(all, "  ") {
		j.t.Errorf("the shards ran %q", all)
	}
	j.Write(docs)
	j.expectBase(j.decide("--suite=unit", "--history", store), "HEAD")
	j.Write(files{"README.md": gittest.Deleted})
}

func (j runnerJob) checkLists() {
	plan := filepath.Join(j.t.TempDir(), "plan.json")
	j.do("decide", "--suite=unit", "--threshold=0", "--out", plan)
	r := runners.Detect(j.command)
	list := func(kind string) []string {
		return strings.Fields(j.do("list", kind, "--plan", plan, "--runner", r.Name()).Stdout)
	}
	if excluded := list("exclude"); !strings.Contains(strings.ToLower(excluded[0]), "b") || len(excluded) > 2 {
		j.t.Errorf("the exclusions are %q", excluded)
	}
	if j.candidates == nil {
		j.Fails(j.t, cli.ExitUsage, "use exclude", "list", "include", "-C", j.Dir, "--plan", plan, "--runner", r.Name())
		if rest := list("rest"); !slices.Equal(rest, list("exclude")) {
			j.t.Errorf("the rest is %q", rest)
		}
		return
	}
	j.Stdin = j.exec(j.candidates)
	if r.Name() == "pytest" { // As the manual does it.
		asArguments := list
		list = func(kind string) []string {
			return []string{"@" + testenv.WriteFile(j.t, "list", strings.Join(asArguments(kind), "\n"))}
		}
	}
	for kind, want := range map[string]string{"include": "au", "rest": "b"} {
		j.exec(slices.Concat(j.takesList, list(kind)))
		if sorted(j.ran()) != want {
			j.t.Errorf("%s lists %q, want %s", kind, list(kind), want)
		}
	}
	j.do("decide", "--suite=unit", "--threshold=1", "--out", plan)
	j.exec(slices.Concat(j.takesList, list("include")))
	if j.ran() != "" {
		j.t.Errorf("%q runs tests", list("include"))
	}
}

func (j runnerJob) checkLongSelection() {
	r := runners.Detect(j.command)
	selection := runner.Selection{Unknown: true, Files: map[string]bool{j.path(j.test, "b"): true}}
	for i := range 50000 {
		name := fmt.Sprint("some_long_name_", i)
		if i == 25000 {
			name = "b"
		}
		unit, _ := r.Unit(j.path(j.test, name))
		selection.Skip = append(selection.Skip, unit)
	}
	var output strings.Builder
	root := testenv.Must(filepath.EvalSymlinks(j.Dir))(j.t)
	session := runner.Prepare(j.t.Context(), runners.Detect(j.command), j.command, selection, runner.Process{Root: root, Dir: root, Variables: j.Environment(), Stdout: &output}, nil)
	defer session.Close()
	if outcome, ran := testenv.Must(session.Run(j.t.Context()))(j.t), sorted(j.ran()); outcome.Code != 0 || ran != "au" {
		j.t.Errorf("ran %q and exited with %d:\n%s", ran, outcome.Code, &output)
	}
}

func TestAffectedGoCodeWithoutTestsIsStillCompiled(t *testing.T) {
	p := goProject(t)
	p.files["cmd/main.go"] = "package main\nimport \"example.invalid/m/a\"\nvar small int8 = a.Value * 100\nfunc main() {}\n"
	j := newRunnerJob(t, p)
	j.set("a", 2)
	if _, output := j.run("au", false, []string{"--base=HEAD~", "--no-guards", "--threshold=0"}); !strings.Contains(output, "overflows") || j.lastRecord().Results.OnlyTestsFailed {
		t.Errorf("got %+v after %s", j.lastRecord().Results, output)
	}
}

// pytest's own XML writes a failed attempt as a pass.
func TestPytestRetriesAndWorkers(t *testing.T) {
	p := pytestProject(t)
	p.files["test_a.py"] += `
import pytest
tries = []
@pytest.mark.parametrize("name", ["é::[x] y"])
def test_flaky(name):
    tries.append(name)
    assert len(tries) > 1
`
	j := newRunnerJob(t, p)
	j.set("a", 2)
	flags := []string{"--base=HEAD~", "--no-guards", "--threshold=0"}
	j.run("au", true, flags, "--reruns=2", "-n", "2")
	tests := j.lastRecord().Details.Tests
	flaky := tests[slices.IndexFunc(tests, func(test reports.Test) bool { return strings.Contains(test.ID, "flaky") })]
	if len(tests) != 3 || flaky.File != "test_a.py" || !slices.Equal(flaky.Attempts, []reports.Outcome{reports.Failed, reports.Passed}) {
		t.Errorf("got %+v", tests)
	}
	j.run("", true, flags, "-k", "test_b", "-n", "2")
	// A filter that matches nothing fails, as it does without cisave.
	j.run("", false, flags, "-k", "no_such_test")
}

func TestARunThatTheRunnersOwnSettingsCutShortIsNoBase(t *testing.T) {
	lastFailed := pytestProject(t)
	focused := rspecProject(t)
	lastFailed.files["pytest.ini"] += "addopts = --lf\n"
	focused.files["lib/spec_helper.rb"] += "RSpec.configure { |c| c.filter_run_when_matching :focus }\n"
	focused.files["spec/a_spec.rb"] = strings.Replace(focused.files["spec/a_spec.rb"], "it(", "fit(", 1)
	for want, p := range map[string]project{"abu": lastFailed, "a": focused} {
		j := newRunnerJob(t, p)
		j.run(want, true, nil)
		if j.lastRecord().Action != infer.Partial {
			t.Errorf("%v: got %+v", p.command, j.lastRecord().Run)
		}
	}
}
