package evidencetest

// This file runs the scenarios in testdata. Each is a small project before and after an edit:
//
//	== A constant
//	-- lib.py --
//	LIMIT = «1→2»
//	-- test_lib.py --
//	import lib
//	def test_breaks(): assert lib.LIMIT == 1
//	def test_spared(): pass
//
// A file's name may be followed by "(new)" or "(deleted)". Lines below the title may give the runner arguments, as
// "args: -n 2", and variables, as "env: MODE=«a→b»".
//
// The project must pass before the edit. After it, cisave must give each test the outcome that the plain command does,
// and leave out none that fails. Some names of tests say more:
//
//   - test_breaks must fail.
//   - test_holds must run and pass.
//   - test_spared must be left out.
//
// In the other languages, which have a folder each, such a name starts with the word itself or with "Test".

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

var alone = flag.Bool("alone", false, "give each scenario its own repository, so that no other's edit runs its tests")

func TestScenariosThatShareARepository(t *testing.T) {
	for _, table := range []string{"names", "classes", "registries", "caches", "modules", "fixtures", "inputs"} {
		t.Run(table, func(t *testing.T) {
			checkTogether(t, pytestUnder(testenv.PythonPath(t)), readScenarios(t, table))
		})
	}
}

// These edits may reach every test, or would be hidden by any other edit.
func TestScenariosThatNeedTheirOwnRepository(t *testing.T) {
	checkEachAlone(t, pytestUnder(testenv.PythonPath(t)), readScenarios(t, "alone"))
}

// stage is a runner on which scenarios can be played.
type stage struct {
	// open commits a project, with whatever else the runner needs.
	open func(t *testing.T, project files, args []string) sandbox
	// bystander has one test that no scenario reaches, whose ID is bystanderID.
	bystander   files
	bystanderID string
	// expand, unless nil, makes a file from the short form in which scenarios have it.
	expand func(name, content string) string
	// place, unless nil, returns the path of a file that they only name.
	place func(name string) string
}

// otherBystanderID is for another runner than pytest.
const otherBystanderID = "::test_spared_999"

func pytestUnder(python string) stage {
	open := func(t *testing.T, project files, args []string) sandbox {
		return newPytestSandbox(t, python, together(files{"conftest.py": fixedDurations}, project), args...)
	}
	bystander := files{"test_bystander.py": "def test_spared(): pass\n"}
	return stage{open: open, bystander: bystander, bystanderID: "test_bystander.py::test_spared"}
}

// together returns the files of both, and prefers the second.
func together(first, second files) files {
	both := maps.Clone(first)
	maps.Copy(both, second)
	return both
}

func (on stage) expanded(project files) files {
	whole := files{}
	for name, content := range project {
		if on.expand != nil && content != gittest.Deleted {
			content = on.expand(name, content)
		}
		if on.place != nil {
			name = on.place(name)
		}
		whole[name] = content
	}
	return whole
}

// scenario is a project and an edit to it.
type scenario struct {
	title string
	// suffix is in the path of each of its tests, and of no other scenario's.
	suffix       string
	before, edit files
	args         []string
	// These hold variables as NAME=VALUE.
	variablesBefore, variablesAfter []string
}

var (
	editMark = regexp.MustCompile(`(?s)«(.*?)→(.*?)»`)
	// A change spreads by names, so these get a suffix in each scenario. That keeps apart those in one repository.
	commonName = regexp.MustCompile(
		`\b(test_)?(lib|mid|extra|pkg|LIMIT|TABLE|limit|table|compute|helper|fetch|thing|Thing|Base)\b|` +
			`\b(Test)?([Bb]reaks|[Hh]olds|[Ss]pared)[A-Za-z0-9]*`)
)

func beforeEdit(text string) string { return editMark.ReplaceAllString(text, "$1") }
func afterEdit(text string) string  { return editMark.ReplaceAllString(text, "$2") }

func readScenarios(t *testing.T, tables ...string) []scenario {
	t.Helper()
	var scenarios []scenario
	for _, table := range tables {
		content := testenv.Must(os.ReadFile(filepath.Join("testdata", table+".txt")))(t)
		for _, text := range strings.Split(string(content), "\n== ")[1:] {
			scenarios = append(scenarios, parseScenario(text, len(scenarios)))
		}
	}
	if len(scenarios) == 0 {
		t.Fatalf("%q hold no scenario", tables)
	}
	return scenarios
}

func parseScenario(text string, number int) scenario {
	title, body, _ := strings.Cut(text, "\n")
	s := scenario{title: title, suffix: fmt.Sprintf("_%03d", number), before: files{}, edit: files{}}
	archive := txtar.Parse([]byte(commonName.ReplaceAllString(body, "${0}"+s.suffix)))
	for line := range strings.Lines(string(archive.Comment)) {
		key, value, _ := strings.Cut(line, ":")
		switch key {
		case "args":
			s.args = strings.Fields(value)
		case "env":
			s.variablesBefore = strings.Fields(beforeEdit(value))
			s.variablesAfter = strings.Fields(afterEdit(value))
		}
	}
	for _, file := range archive.Files {
		s.addFile(file.Name, string(file.Data))
	}
	return s
}

func (s scenario) addFile(heading, content string) {
	name, fate, _ := strings.Cut(heading, " ")
	switch {
	case fate == "(new)":
		s.edit[name] = content
	case fate == "(deleted)":
		s.before[name] = content
		s.edit[name] = gittest.Deleted
	case editMark.MatchString(content):
		s.before[name] = beforeEdit(content)
		s.edit[name] = afterEdit(content)
	default:
		s.before[name] = content
	}
}

// checkTogether puts the scenarios in one repository, and makes all of their edits at once.
func checkTogether(t *testing.T, on stage, scenarios []scenario) {
	if *alone {
		checkEachAlone(t, on, scenarios)
		return
	}
	t.Parallel()
	all := scenario{before: maps.Clone(on.bystander), edit: files{}}
	for _, s := range scenarios {
		maps.Copy(all.before, s.before)
		maps.Copy(all.edit, s.edit)
		all.args = append(all.args, s.args...)
		all.variablesBefore = append(all.variablesBefore, s.variablesBefore...)
		all.variablesAfter = append(all.variablesAfter, s.variablesAfter...)
	}
	plain, narrowed := all.play(t, on)
	if plain.outcomes[on.bystanderID] != "PASSED" {
		t.Fatalf("the plain command did not get to the tests:\n%s%s", plain.Stderr, plain.Stdout)
	}
	if narrowed.outcomes[on.bystanderID] != "" {
		t.Fatalf("everything ran:\n%s", narrowed.Stderr)
	}
	for _, s := range scenarios {
		t.Run(s.title, func(t *testing.T) { checkOutcomes(t, plain.only(s.suffix), narrowed.only(s.suffix)) })
	}
}

func checkEachAlone(t *testing.T, on stage, scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.title, func(t *testing.T) {
			t.Parallel()
			plain, narrowed := s.play(t, on)
			checkOutcomes(t, plain, narrowed)
			if t.Failed() {
				t.Log(narrowed.Stderr)
			}
		})
	}
}

// fixedDurations is a conftest.py. cisave runs the quickest test that loads a changed file, and that must not be one
// that breaks by chance.
const fixedDurations = `import pytest
@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    report.duration = 2 * ("breaks" in item.name) + ("spared" in item.name)
    return report
`

// play records a pass, makes the edit, and then runs the command without cisave and with it.
func (s scenario) play(t *testing.T, on stage) (plain, narrowed result) {
	t.Helper()
	project := on.open(t, on.expanded(s.before), s.args)
	project.with(s.variablesBefore...).pass()
	// Everything runs if git sees no change, and an edit may be only to variables or to ignored files.
	project.Write(files{"NOTES.md": "Edited\n"})
	project.branch("topic", on.expanded(s.edit))
	project = project.with(s.variablesAfter...)
	narrowed = project.run()
	plain = project.runPlain()
	if (narrowed.Code == 0) != (plain.Code == 0) {
		t.Errorf("cisave exits with %d, and the plain command with %d", narrowed.Code, plain.Code)
	}
	return plain, narrowed
}

// only drops the outcomes of the tests whose IDs lack a text.
func (r result) only(text string) result {
	r.outcomes = maps.Clone(r.outcomes)
	maps.DeleteFunc(r.outcomes, func(id string, _ outcome) bool { return !strings.Contains(id, text) })
	return r
}

func (r result) hasFailure() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(r.outcomes)), outcome.isFailure)
}

func checkOutcomes(t *testing.T, plain, narrowed result) {
	t.Helper()
	checkSameVerdicts(t, plain, narrowed)
	checksSomething := plain.hasFailure() || plain.Code != 0 && len(plain.outcomes) == 0
	for _, id := range plain.ids() {
		switch {
		case strings.Contains(id, "test_breaks") && !plain.outcomes[id].isFailure():
			t.Errorf("the scenario is wrong: %s does not fail without cisave", id)
		case strings.Contains(id, "test_holds") && narrowed.outcomes[id] != "PASSED":
			t.Errorf("%s did not run and pass", id)
		case strings.Contains(id, "test_spared") && narrowed.outcomes[id] != "":
			t.Errorf("%s ran needlessly", id)
		}
		checksSomething = checksSomething || strings.Contains(id, "test_holds") || strings.Contains(id, "test_spared")
	}
	if !checksSomething {
		t.Error("the scenario is wrong: it expects nothing")
	}
}

// checkSameVerdicts checks that leaving tests out has neither hidden a failure nor caused one.
func checkSameVerdicts(t *testing.T, plain, narrowed result) {
	t.Helper()
	for _, id := range narrowed.ids() {
		if narrowed.outcomes[id] != plain.outcomes[id] {
			t.Errorf("%s is %q under cisave, and %q without it", id, narrowed.outcomes[id], plain.outcomes[id])
		}
	}
	for _, id := range plain.ids() {
		// One file that cannot be loaded is enough to show a broken import.
		isExcused := !strings.Contains(id, "::") && narrowed.hasFailure()
		if plain.outcomes[id].isFailure() && narrowed.outcomes[id] == "" && !isExcused {
			t.Errorf("%s fails, and was left out", id)
		}
	}
}

// tablesIn returns the names of some tables in a language's folder, which are separated by spaces.
func tablesIn(folder, names string) []string {
	var tables []string
	for name := range strings.FieldsSeq(names) {
		tables = append(tables, folder+"/"+name)
	}
	return tables
}
