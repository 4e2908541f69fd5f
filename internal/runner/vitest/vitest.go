// Package vitest narrows and traces Vitest. Its unit is a file.
//
// Node.js loads preload.cjs into each process. controller.cjs leaves files out and reports the results, and worker.cjs
// traces the files that run.
package vitest

import (
	"context"
	"embed"

	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/filelist"
	"github.com/cisave/cisave/internal/runner/nodejs"
)

// Runner is Vitest.
var Runner runner.Tracer = vitest{nodejs.Base{Package: "vitest"}}

//go:embed *.cjs
var pluginFiles embed.FS

var pattern = runner.NewCommandPattern(nodejs.Launcher + `PROGRAM(vitest|vitest\.mjs)`)

type vitest struct{ nodejs.Base }

func (vitest) Name() string               { return "vitest" }
func (vitest) Command() string            { return "vitest" }
func (vitest) Match(command []string) int { return pattern.Match(command) }

func (vitest) Exclusions(process runner.Process, files []string) []string {
	return nodejs.Options("--exclude=", filelist.Arguments(process, files))
}

func (v vitest) Narrow(_ context.Context, session *runner.Session) error {
	return v.NarrowByPreload(session, pluginFiles)
}
