// Package pytest narrows and traces pytest. Its unit is a file, out of which a trace may leave single cases.
//
// pytest loads cisave_pytest.py, which loads the rest of the plug-in:
//
//   - cisave_plugin.py leaves tests out, and reports the results.
//   - cisave_tracing.py tells the tracer which test is running. cisave_tracer.py records the functions entered,
//     cisave_classes.py the classes, cisave_variables.py the environment, and cisave_inputs.py all else that is used.
//     cisave_libraries.py and cisave_shared.py find the state that one test leaves for another.
//
// The parser runs in a process of its own. cisave_parse.py starts it, cisave_definitions.py divides a file into
// definitions, cisave_names.py reads each one, and cisave_state.py finds the state that a function keeps.
package pytest

import (
	"context"
	"embed"
	"os"
	"path/filepath"
	"strings"

	"github.com/cisave/cisave/internal/repo/source"
	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/filelist"
	"github.com/cisave/cisave/internal/runner/plugin"
)

// Runner is pytest.
var Runner runner.Tracer = pytest{}

//go:embed cisave_pytest.py cisave_plugin.py cisave_variables.py
//go:embed cisave_tracing.py cisave_tracer.py cisave_inputs.py cisave_libraries.py cisave_classes.py cisave_shared.py
var pluginFiles embed.FS

// These are the parts of the command's pattern. Python's options -E and -I are not accepted, since with them it ignores
// PYTHONPATH.
const (
	launcher    = `PROGRAM(uv|poetry|pipenv|pdm) run (?:--[\w-]+(?:=[^\x00]*)? )*`
	direct      = `PROGRAM(pytest|py\.test)`
	viaPython   = `PROGRAM(python[\d.]*|py) (?:-[BubsO]+ |-[XW] [^\x00]+ )*`
	viaCoverage = `(?:-m coverage|PROGRAM(coverage)) run (?:-p |-a |--[\w-]+(?:=[^\x00]*)? )*-m pytest`
)

var pattern = runner.NewCommandPattern(
	`(?:` + launcher + `)?(?:` + viaPython + `-m pytest|(?:` + viaPython + `)?(?:` + direct + `|` + viaCoverage + `))`)

// exitNoTests is pytest's exit code for a run in which there was no test.
const exitNoTests = 5

type pytest struct{}

func (pytest) Name() string                    { return "pytest" }
func (pytest) Command() string                 { return "pytest" }
func (pytest) Language() source.Language       { return source.Python }
func (pytest) SharesProcess() bool             { return true }
func (pytest) Unit(file string) (string, bool) { return filelist.Unit(file, ".py") }
func (pytest) Match(command []string) int      { return pattern.Match(command) }
func (pytest) ListsTests() bool                { return true }
func (pytest) NothingToRun() string            { return "--collect-only" }

func (pytest) ReadList(process runner.Process, _, lines []string) []runner.Candidate {
	return filelist.Read(process, lines)
}

func (pytest) Exclusions(process runner.Process, files []string) []string {
	var options []string
	for _, path := range filelist.Arguments(process, files) {
		options = append(options, "--ignore="+path)
	}
	return options
}

func (pytest) Narrow(_ context.Context, session *runner.Session) error {
	installed, err := plugin.Install(session, pluginFiles)
	if err != nil {
		return err
	}
	if err := plugin.WriteSelection(session); err != nil {
		return err
	}

	appendToPythonPath(session, installed.Folder)
	session.InsertArgs("-p", "cisave_pytest")
	session.Finish = func(code int) (int, error) { return finish(session, installed, code) }
	return nil
}

func appendToPythonPath(session *runner.Session, folder string) {
	folders := filepath.SplitList(session.Getenv("PYTHONPATH"))
	folders = append(folders, folder)
	session.SetVariable("PYTHONPATH", strings.Join(folders, string(os.PathListSeparator)))
}

func finish(session *runner.Session, installed plugin.Plugin, code int) (int, error) {
	progress, err := installed.ReadResults(code)
	if code != 0 && !progress.Loaded && err == nil {
		session.RerunPlain("pytest did not load cisave's plug-in, as happens if Python is told to ignore PYTHONPATH")
	}
	// pytest has found tests, and it is only cisave that has left them all out.
	if code == exitNoTests && session.LeavesOut {
		code = 0
	}
	if code == 0 && err == nil {
		err = installed.ReadRecordings()
	}
	return code, err
}
