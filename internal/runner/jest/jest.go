// Package jest narrows and traces Jest. Its unit is a file.
//
// It first asks Jest for its configuration (config.go). It then adds a test sequencer that leaves files out
// (sequencer.cjs), and a reporter that writes the results (reporter.cjs). preload.cjs traces the test files, and
// typecheck.cjs has ts-jest check those that are left out.
package jest

import (
	"context"
	"embed"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/filelist"
	"github.com/cisave/cisave/internal/runner/nodejs"
	"github.com/cisave/cisave/internal/runner/plugin"
)

// Runner is Jest.
var Runner runner.Tracer = jest{nodejs.Base{Package: "jest"}}

//go:embed *.cjs
var pluginFiles embed.FS

var pattern = runner.NewCommandPattern(nodejs.Launcher + `PROGRAM(jest|jest\.js)`)

// exitNoTests is Jest's exit code for a run in which it found no test file.
const exitNoTests = 1

type jest struct{ nodejs.Base }

func (jest) Name() string               { return "jest" }
func (jest) Command() string            { return "jest" }
func (jest) Match(command []string) int { return pattern.Match(command) }
func (jest) ListsTests() bool           { return true }
func (jest) NothingToRun() string       { return "--version" }

func (jest) ReadList(process runner.Process, _, lines []string) []runner.Candidate {
	return filelist.Read(process, lines)
}

func (j jest) Narrow(ctx context.Context, session *runner.Session) error {
	config, err := readConfig(ctx, session)
	if err != nil {
		session.Incomplete = true
		return err
	}
	if config.listsOrWatches() {
		session.Incomplete = true
		return runner.CannotNarrow("the command lists or watches Jest's tests")
	}
	session.Incomplete = config.OnlyChanged || config.OnlyFailures
	if config.TestSequencer == "" {
		return runner.CannotNarrow("this version of Jest takes no test sequencer")
	}

	session.MeasuresCoverage = config.CollectCoverage
	if config.checksCoverage() {
		session.RunWhole(plugin.ChecksCoverage)
	}
	if config.filtersByName() {
		session.RunUnguarded()
	}
	if config.hasOwnSequencer() && !session.Selection().OrderAsked {
		session.KeepOrder()
	}
	return j.addPlugin(session, config)
}

// sequencerSettings is what sequencer.cjs needs besides the selection.
type sequencerSettings struct {
	// Sequencer is the path of the sequencer that Jest would have used.
	Sequencer string `json:"sequencer"`
	// HasReporters means that reporters are configured. The sequencer must then add cisave's to them, since one that
	// was named on the command line would replace them.
	HasReporters bool `json:"hasReporters"`
}

func (j jest) addPlugin(session *runner.Session, config globalConfig) error {
	installed, err := nodejs.Install(session, pluginFiles, session.Selection().Trace)
	if err != nil {
		return err
	}
	settings := sequencerSettings{Sequencer: config.TestSequencer, HasReporters: config.Reporters != nil}
	if err := plugin.WriteJSON(session, "settings.json", settings); err != nil {
		return err
	}

	var args []string
	if !settings.HasReporters {
		args = append(args, "--reporters=default", "--reporters="+nodejs.ScriptPath(session, "reporter.cjs"))
	}
	// Jest must not fail just because cisave has left every file out.
	addsPassWithNoTests := config.failsWithoutTests() && !session.Selection().IsWhole()
	if addsPassWithNoTests {
		args = append(args, "--passWithNoTests=true")
	}
	// This comes last, since --reporters would take a word that followed it.
	args = append(args, "--testSequencer="+nodejs.ScriptPath(session, "sequencer.cjs"))
	session.Args = withoutSequencerFlag(session.Args)
	session.InsertArgs(args...)

	session.Finish = func(code int) (int, error) {
		progress, err := installed.ReadResults(code)
		if config.filtersByName() {
			nodejs.MarkSkipsAsFiltered(&session.Report)
		}
		if code == 0 && err == nil {
			err = j.ReadLogs(session, installed, progress)
		}
		foundNoTests := progress.Finished && len(session.Offered) == 0
		if code == 0 && foundNoTests && addsPassWithNoTests {
			return exitNoTests, err // Jest would have failed without cisave.
		}
		return code, err
	}
	return nil
}

// withoutSequencerFlag drops the user's flag, since Jest takes only one. cisave's sequencer calls the user's.
func withoutSequencerFlag(args []string) []string {
	for i, arg := range args {
		name, _, hasValue := strings.Cut(arg, "=")
		if name != "--testSequencer" && name != "--test-sequencer" {
			continue
		}
		end := i + 1
		if !hasValue && end < len(args) {
			end++
		}
		return slices.Concat(args[:i], args[end:])
	}
	return args
}
