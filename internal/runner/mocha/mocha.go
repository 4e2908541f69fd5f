// Package mocha narrows and traces Mocha. Its unit is a file, and all files share one process.
//
// preload.cjs starts the tracer. fixture.cjs leaves files out, reports the results, and says which file is at work.
package mocha

import (
	"context"
	"embed"

	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/filelist"
	"github.com/cisave/cisave/internal/runner/nodejs"
)

// Runner is Mocha.
var Runner runner.Tracer = mocha{nodejs.Base{Package: "mocha", IsShared: true}}

//go:embed *.cjs
var pluginFiles embed.FS

var pattern = runner.NewCommandPattern(nodejs.Launcher + `PROGRAM(_?mocha|mocha\.js)`)

type mocha struct{ nodejs.Base }

func (mocha) Name() string               { return "mocha" }
func (mocha) Command() string            { return "mocha" }
func (mocha) Match(command []string) int { return pattern.Match(command) }

func (mocha) Exclusions(process runner.Process, files []string) []string {
	return nodejs.Options("--ignore=", filelist.Arguments(process, files))
}

func (m mocha) Narrow(_ context.Context, session *runner.Session) error {
	if err := m.NarrowByPreload(session, pluginFiles); err != nil {
		return err
	}
	session.InsertArgs("--require=" + nodejs.ScriptPath(session, "fixture.cjs"))
	return nil
}
