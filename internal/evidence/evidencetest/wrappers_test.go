package evidencetest

// A wrapper's hooks start cisave again, so these tests need the built program.

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cisave/cisave/internal/testenv"
)

var buildProgram = sync.OnceValues(func() (string, error) {
	program := filepath.Join(sharedCache, "cisave")
	return program, exec.Command("go", "build", "-o", program, filepath.Join(testenv.Root(), "cmd", "cisave")).Run()
})

// through returns a sandbox whose command is a wrapper.
func (s sandbox) through(command ...string) sandbox {
	testenv.Program(s.t, command[0])
	s.cisave.Executable = testenv.Must(buildProgram())(s.t)
	s.command = command
	return s
}

// Each project has two tests, of which an edit to the first function reaches one.
var (
	wrappedJavaScript = files{
		"lib.js":           "export const compute = () => 1;\nexport const helper = () => 2;\n",
		"breaks_1.test.js": "import { compute } from './lib.js';\ncheck compute() === 1\n",
		"spared_1.test.js": "import { helper } from './lib.js';\ncheck helper() === 2\n",
	}
	wrappedPython = files{
		"lib.py": "def compute(): return 1\ndef helper(): return 2\n",
		"test_lib.py": "import lib\ndef test_breaks_1(): assert lib.compute() == 1\n" +
			"def test_spared_1(): assert lib.helper() == 2\n",
		"pytest.ini": "[pytest]\naddopts = -rpf -p no:cacheprovider\n",
	}
	wrappedRuby = files{
		"lib.rb":           "module Lib\n  def self.compute = 1\n  def self.helper = 2\nend\n",
		"breaks_1_test.rb": "require './lib'\ncheck Lib.compute == 1\n",
		"spared_1_test.rb": "require './lib'\ncheck Lib.helper == 2\n",
	}
	wrappedGo = files{
		"lib/a.go":      "func compute() int { return 1 }\nfunc helper() int { return 2 }\n",
		"lib/a_test.go": "check TestBreaks_1 compute() == 1\ncheck TestSpared_1 helper() == 2\n",
	}
)

func withScript(script string) files {
	manifest := `{"type": "module", "scripts": {"test": "` + script + `"}}`
	return together(wrappedJavaScript, files{"package.json": manifest})
}

// withFault returns the project's code with another result for the first function.
func withFault(project files) files {
	for _, name := range []string{"lib.js", "lib.py", "lib.rb", "lib/a.go"} {
		if content, exists := project[name]; exists {
			return files{name: strings.Replace(content, "1", "3", 1)}
		}
	}
	return nil
}

func TestRunnersAreNarrowedThroughWrappers(t *testing.T) {
	python := testenv.PythonPath(t)
	const (
		tox = "[tox]\nskipsdist = true\n[testenv]\nsitepackages = true\nset_env = PYTEST_DISABLE_PLUGIN_AUTOLOAD=1\n" +
			"commands = python -m pytest\n"
		minitestTask = "require 'rake/testtask'\n" +
			"Rake::TestTask.new { |t| t.test_files = Dir['test/*_test.rb']; t.options = '-v' }\n"
		rspecTask = "require 'rspec/core/rake_task'\n" +
			"RSpec::Core::RakeTask.new { |t| t.pattern = 'test/*_test.rb'; t.rspec_opts = '-fd' }\n"
	)
	for _, c := range []struct {
		command []string
		on      stage
		project files
	}{
		{[]string{"npm", "test"}, jest.stage(), withScript(strings.Join(jest.command[:2], " "))},
		{[]string{"pnpm", "test"}, vitest.stage(), withScript(strings.Join(vitest.command, " "))},
		{[]string{"yarn", "test"}, mocha.stage(), withScript("mocha --reporter=tap *.test.js")},
		{[]string{"npm", "run", "test"}, nodeTest.stage(), withScript(strings.Join(nodeTest.command, " "))},
		{[]string{"make"}, goStage("go"),
			together(wrappedGo, files{"Makefile": "test:\n\tgo test -v -count=1 ./...\n"})},
		{[]string{"gotestsum", "--format=standard-verbose", "--", "-count=1", "./..."},
			goStage("gotestsum"), wrappedGo},
		{[]string{"tox"}, pytestUnder(python), together(wrappedPython, files{"tox.ini": tox})},
		{[]string{"uv", "run", "--offline", "--python", python, "python", "-m", "pytest"},
			pytestUnder(python), wrappedPython},
		{[]string{"env", "A=b", "timeout", "300", python, "-m", "pytest"}, pytestUnder(python), wrappedPython},
		{[]string{"rake", "test"}, minitestStage, together(wrappedRuby, files{"Rakefile": minitestTask})},
		{[]string{"rake", "spec"}, rspecStage, together(wrappedRuby, files{"Rakefile": rspecTask})},
	} {
		t.Run(strings.Join(c.command[:min(2, len(c.command))], " "), func(t *testing.T) {
			t.Parallel()
			project := c.on.open(t, c.on.expanded(c.project), nil).through(c.command...)
			project.pass()
			project.branch("topic", c.on.expanded(withFault(c.project)))
			project.expect(project.run(), "breaks_1!")
		})
	}
}

func TestAWrappersOtherStepsStillRun(t *testing.T) {
	t.Parallel()
	on := goStage("go")
	const makefile = "test:\n\tgo test -v -count=1 ./... >generated.log; cat generated.log\n" +
		"\t! grep -q TODO lib/a.go\n" +
		"\ttest ! -e strict || grep -q Spared generated.log\n"
	project := on.open(t, on.expanded(together(wrappedGo, files{"Makefile": makefile, "README.md": ""})), nil)
	project = project.through("make")
	// git opens a file that is as new as its index, which the watch would take for the wrapper's use.
	project.makeOld("README.md")
	project.Git("add", "README.md")
	project.pass()
	harmless := strings.Replace(wrappedGo["lib/a.go"], "return 1", "return 0 + 1", 1)

	project.branch("harmless", on.expanded(files{"lib/a.go": harmless}))
	narrowed := project.run()
	project.expect(narrowed, "breaks_1")
	if strings.Contains(narrowed.Stderr, "recorded a full run") {
		t.Errorf("a narrowed run counts as a full one:\n%s", narrowed.Stderr)
	}

	project.branch("untidy", on.expanded(files{"lib/a.go": wrappedGo["lib/a.go"] + "// TODO\n"}))
	if untidy := project.run(); untidy.Code == 0 {
		t.Errorf("the linter did not run:\n%s", untidy.Stderr)
	}

	// The last step now needs all tests, as a check of coverage would.
	project.branch("strict", on.expanded(files{"lib/a.go": harmless, "strict": ""}))
	project.expect(project.run(), "breaks_1 spared_1")

	project.branch("prose", files{"README.md": "Hello\n"})
	if prose := project.run(); !strings.Contains(prose.Stderr, "recorded a skip") || prose.Stdout != "" {
		t.Errorf("the wrapper was not skipped:\n%s%s", prose.Stderr, prose.Stdout)
	}
}

func TestTryEstimatesTheRunnerInsideAWrapper(t *testing.T) {
	t.Parallel()
	on := goStage("go")
	project := on.open(t, on.expanded(wrappedGo), nil).through("sh", "-c", "go test -count=1 ./...")
	project.Commit("Edit", on.expanded(files{"lib/a.go": strings.Replace(wrappedGo["lib/a.go"], "1", "0 + 1", 1)}))

	got := project.do("try", slices.Concat([]string{"--"}, project.command)...)
	if !strings.Contains(got, "1 narrowed") {
		t.Errorf("the commit would not have been narrowed:\n%s", got)
	}
}

func TestARunnerThatCannotBeNarrowedInItsWrapperRunsWholeAndSaysWhy(t *testing.T) {
	on := goStage("go")
	goTest := []string{testenv.Program(t, "go"), "test", "-v", "-count=1", "./..."}
	for reason, command := range map[string][]string{
		"no test runner that cisave knows was reached": {"sh", "-c", strings.Join(goTest, " ")},
		"Turborepo would keep a partial run":           slices.Concat([]string{"env", "TURBO_HASH=1"}, goTest),
	} {
		project := on.open(t, on.expanded(wrappedGo), nil).through(command...)
		project.pass()
		project.branch("topic", on.expanded(withFault(wrappedGo)))
		whole := project.run("--verbose")
		project.expect(whole, "breaks_1! spared_1")
		if !strings.Contains(whole.Stderr, reason) {
			t.Errorf("the reason %q is missing from:\n%s", reason, whole.Stderr)
		}
	}
}
