package ci

// This file has a small project for each real runner, and the sandbox in which cisave runs its tests.

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/job/jobtest"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/runner/jvm/jvmtest"
	"github.com/cisave/cisave/internal/testenv"
)

// project has the modules a and b, each with a test, and a test u that git may not know of. That starts
// a process or skips itself, and so runs after any change to code.
//
// A module holds the value 1, and its test fails if that is above 5. Each test appends its letter to the file $RAN, so
// "au" means that the test of b was left out.
type project struct {
	files     files
	command   []string
	variables []string
	// modulePath and testPath are templates for [fill].
	modulePath, testPath string
	// onlyB holds the runner's own arguments for running only the test of b.
	onlyB []string
	// listCommand prints the runner's own list of tests, and commandForList runs the tests that are named after it.
	// Both are nil if the runner cannot list its tests.
	listCommand, commandForList []string
}

// fill puts a letter in the place of <x>, and its capital in the place of <X>.
func fill(template, letter string) string {
	return strings.NewReplacer("<x>", letter, "<X>", strings.ToUpper(letter)).Replace(template)
}

func (p project) testFile(letter string) string { return fill(p.testPath, letter) }

// addModules adds a and b with their tests, from templates for [fill].
func (p project) addModules(module, test string) {
	for _, letter := range []string{"a", "b"} {
		p.files[fill(p.modulePath, letter)] = fill(module, letter)
		p.files[p.testFile(letter)] = fill(test, letter)
	}
}

// listsTests is also true of exactly those runners that can be given an order.
func (p project) listsTests() bool { return p.listCommand != nil }

func goProject(*testing.T) project {
	const testStart = "package <x>\nimport (\"os\"; \"testing\")\nfunc Test<X>(t *testing.T) { " +
		`f, _ := os.OpenFile(os.Getenv("RAN"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); f.WriteString("<x>")`
	p := project{
		files: files{
			"go.mod":      "module example.invalid/m\ngo 1.22\n",
			"u/u_test.go": fill(testStart, "u") + `; os.Getenv("PATH") }`,
			// Git does not see the test u, as if a step had generated it.
			".gitignore": "u/\n",
		},
		command:        []string{"go", "test", "-count=1", "-p", "1", "./..."},
		modulePath:     "<x>/<x>.go",
		testPath:       "<x>/<x>_test.go",
		onlyB:          []string{"-run", "TestB"},
		listCommand:    []string{"go", "list", "./..."},
		commandForList: []string{"go", "test", "-count=1"},
	}
	p.addModules("package <x>\nconst Value = 1\n", testStart+`; if Value > 5 { t.Error("too big") } }`+"\n")
	return p
}

// jsonGoProject has `go test` report every test, where goProject has it report only packages and failures.
func jsonGoProject(t *testing.T) project {
	p := goProject(t)
	p.command = []string{"go", "test", "-json", "-count=1", "-p", "1", "./..."}
	return p
}

func pytestProject(t *testing.T) project {
	const testStart = "import os\ndef test_<x>():\n    open(os.environ['RAN'], 'a').write('<x>')\n"
	pytest := []string{testenv.PythonPath(t), "-B", "-m", "pytest"}
	p := project{
		files: files{
			"pytest.ini": "[pytest]\npython_files = test_*.py check_*.py\n",
			// A trace shows every test, so u skips itself, which leaves it without evidence.
			"check_u.py": fill(testStart, "u") + "    import pytest; pytest.skip()\n",
			".gitignore": "__pycache__\n",
		},
		command:        pytest,
		modulePath:     "<x>.py",
		testPath:       "test_<x>.py",
		onlyB:          []string{"-k", "test_b"},
		listCommand:    slices.Concat(pytest, []string{"--collect-only", "-q"}),
		commandForList: pytest,
	}
	p.addModules("VALUE = 1\n", "import <x>\n"+testStart+"    assert <x>.VALUE < 5, 'too big'\n")
	return p
}

func jestProject(t *testing.T) project {
	const testStart = `test("<x>", () => { require("fs").appendFileSync(process.env.RAN, "<x>"); `
	jest := testenv.Program(t, "jest")
	p := project{
		files: files{
			"package.json": `{"jest": {"testRegex": "(test|check)\\.js$"}}`,
			"u.check.js":   fill(testStart, "u") + `require("child_process").execSync("true"); });`,
		},
		command:        []string{jest, "--runInBand"},
		modulePath:     "<x>.js",
		testPath:       "<x>.test.js",
		onlyB:          []string{`b\.test`},
		listCommand:    []string{jest, "--listTests"},
		commandForList: []string{jest, "--runTestsByPath"},
	}
	p.addModules("exports.value = 1;\n", testStart+`if (require("./<x>").value > 5) throw Error("too big"); });`)
	return p
}

func rspecProject(t *testing.T) project {
	const testStart = "RSpec.describe '<x>' do\n  it('works as <x>') { File.write(ENV['RAN'], '<x>', mode: 'a'); "
	const helper = "RSpec.configure { |c| c.run_all_when_everything_filtered = true; c.fail_if_no_examples = true }\n"
	rspec := testenv.Program(t, "rspec")
	p := project{
		files: files{
			".rspec":             "--require spec_helper\n",
			"lib/spec_helper.rb": helper,
			"spec/u_spec.rb":     fill(testStart, "u") + "system('true') }\nend\n",
			".gitignore":         "u_spec.rb\n",
		},
		command:        []string{rspec},
		modulePath:     "lib/<x>.rb",
		testPath:       "spec/<x>_spec.rb",
		onlyB:          []string{"-e", "works as b"},
		listCommand:    []string{"find", "spec"},
		commandForList: []string{rspec},
	}
	p.addModules("VALUE_<X> = 1\n", "require '<x>'\n"+testStart+"raise 'too big' if VALUE_<X> > 5 }\nend\n")
	return p
}

// javaProject lacks the build's files and its command.
func javaProject() project {
	const testStart = "package shop;\npublic class <X>Test { @org.junit.Test public void test() throws Exception { " +
		`try (var f = new java.io.FileWriter(System.getenv("RAN"), true)) { f.write("<x>"); }`
	p := project{
		files: files{
			"src/test/java/shop/UTest.java": fill(testStart, "u") + ` new ProcessBuilder("true").start(); } }`,
			".gitignore":                    "target\nbuild\n.gradle\nUTest.java\n",
		},
		modulePath: "src/main/java/shop/<X>.java",
		testPath:   "src/test/java/shop/<X>Test.java",
	}
	const module = "package shop;\nclass <X> { static int value<X> = 1; }\n"
	p.addModules(module, testStart+` if (<X>.value<X> > 5) throw new Error("too big"); } }`)
	return p
}

func javaLibraries(t *testing.T) string {
	const description = "a Maven repository laid out as Debian's, with JUnit 4 and the default plug-ins"
	return testenv.Variable(t, "CISAVE_MAVEN_REPO", description)
}

func mavenProject(t *testing.T) project {
	p := javaProject()
	p.files["pom.xml"] = `<project>
	<modelVersion>4.0.0</modelVersion><groupId>g</groupId><artifactId>a</artifactId><version>1</version>
	<properties>
		<maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target>
	</properties>
	<dependencies>
		<dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency>
	</dependencies>
</project>`
	// Surefire runs no nested class unless its exclusions are replaced.
	const outer = "package shop;\npublic class Outer { public static class InnerTest extends UTest {} }"
	p.files["src/test/java/shop/Outer.java"] = outer
	p.files[".gitignore"] += "Outer.java\n"

	maven := testenv.Program(t, "mvn")
	libraries := "-Dmaven.repo.local=" + javaLibraries(t)
	p.command = []string{maven, "--offline", "--quiet", libraries, "test"}
	p.variables = []string{"MAVEN_OPTS=-XX:TieredStopAtLevel=1"}
	p.onlyB = []string{"-Dtest=BTest"}
	return p
}

func gradleProject(t *testing.T) project {
	const script = `plugins { id 'java' }
dependencies {
	testImplementation fileTree(dir: '%s', include: ['junit/junit/4.x/*.jar', 'org/hamcrest/*/debian/*.jar'])
}
test.outputs.upToDateWhen { false }
`
	gradle := testenv.Program(t, "gradle")
	p := javaProject()
	p.files["build.gradle"] = fmt.Sprintf(script, javaLibraries(t))
	p.files["settings.gradle"] = ""
	p.command = []string{gradle, "--offline", "--info", "test"}
	p.variables = []string{"GRADLE_USER_HOME=" + jvmtest.GradleHome(t, gradle)}
	p.onlyB = []string{"--tests", "*BTest"}
	return p
}

// parallelUnlessShort runs a test in parallel. In a short run it skips the test, unless the runner's name is Go's.
func parallelUnlessShort(t *testing.T, runnerName string) {
	t.Helper()
	if testing.Short() && !strings.HasPrefix(runnerName, "go") {
		t.Skip("starts a slow program")
	}
	t.Parallel()
}

// runnerSandbox is a sandbox that holds a project.
type runnerSandbox struct {
	sandbox
	project
}

// newRunnerSandbox commits a project on main.
func newRunnerSandbox(t *testing.T, p project) runnerSandbox {
	t.Helper()
	s := runnerSandbox{sandbox: newSandbox(t, gittest.New(t)), project: p}
	s = s.with(p.variables...).with("RAN=" + filepath.Join(t.TempDir(), "ran"))
	p.files[".cisave.toml"] = jobtest.NoAudits
	s.Commit("Start", p.files)
	return s
}

// newTestedProject returns a project on a new branch, after the suite "unit" has passed on main.
// The extra arguments are the runner's, and with them it must run the tests wanted.
func newTestedProject(t *testing.T, p project, want string, extra ...string) runnerSandbox {
	t.Helper()
	s := newRunnerSandbox(t, p)
	s.expectPass(want, nil, extra...)
	s.Git("checkout", "-qb", "topic")
	return s
}

func (s runnerSandbox) with(variables ...string) runnerSandbox {
	s.sandbox = s.sandbox.with(variables...)
	return s
}

// setValue commits a new value of a module.
func (s runnerSandbox) setValue(letter string, value int) {
	file := fill(s.modulePath, letter)
	text := strings.Replace(s.files[file], "= 1", fmt.Sprint("= ", value), 1)
	s.Commit("Set "+letter, files{file: text})
}

// takeRan returns the letters of the tests that have run since the last call, in order.
func (s runnerSandbox) takeRan() string {
	log := s.Variables["RAN"]
	letters, _ := os.ReadFile(log) // If no test has run, there is no file.
	testenv.Check(s.t, os.RemoveAll(log))
	return string(letters)
}

func sortLetters(letters string) string {
	sorted := []byte(letters)
	slices.Sort(sorted)
	return string(sorted)
}

// runCommand gives `cisave run` some flags and the project's command, with extra arguments for the runner.
func (s runnerSandbox) runCommand(flags []string, extra ...string) clitest.Result {
	s.t.Helper()
	return s.try("run", slices.Concat(flags, []string{"--"}, s.command, extra)...)
}

// expectPass runs the suite "unit", which must pass. want holds the letters of the tests that must run, sorted.
// It returns the order in which they ran, and all output.
func (s runnerSandbox) expectPass(want string, flags []string, extra ...string) (order, output string) {
	s.t.Helper()
	return s.expectRun(want, true, flags, extra)
}

// expectFailure is like expectPass, for a run that must fail.
func (s runnerSandbox) expectFailure(want string, flags []string, extra ...string) (order, output string) {
	s.t.Helper()
	return s.expectRun(want, false, flags, extra)
}

func (s runnerSandbox) expectRun(want string, passes bool, flags, extra []string) (order, output string) {
	s.t.Helper()
	result := s.runCommand(append([]string{"--suite=unit"}, flags...), extra...)
	order = s.takeRan()
	output = result.Stderr + result.Stdout
	if sortLetters(order) != want || (result.Code == 0) != passes {
		const text = "%v %v ran %q and exited with %d, want %q and passing %v:\n%s"
		s.t.Fatalf(text, flags, extra, order, result.Code, want, passes, output)
	}
	return order, output
}

// exec runs a command without cisave. It must succeed.
func (s runnerSandbox) exec(command []string) string {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), command[0], command[1:]...)
	cmd.Dir = s.Dir
	cmd.Env = s.Environment()
	return string(testenv.Must(cmd.Output())(s.t))
}
