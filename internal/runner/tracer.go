package runner

import (
	"context"

	"github.com/cisave/cisave/internal/evidence/trace"
)

// Tracer is a [Runner] whose plug-in can record what each test uses. If [Selection.Trace] is set, its Finish function
// fills [Session.Recordings]. Package evidence does all else with those, and with the answers of these methods.
type Tracer interface {
	Runner
	// Installation finds out what a command would run with. program holds the command's words that start the runner.
	// If it is empty, the runner is looked for on the PATH.
	Installation(ctx context.Context, process Process, program []string) (trace.Installation, error)

	// IsSource reports whether a file is code that Parse can read.
	IsSource(file string) bool
	// ModuleOf returns the name that a [trace.Source] has for such a file.
	ModuleOf(file string) trace.Symbol
	// Parse returns the definitions in some files, by path. A file that cannot be parsed is absent.
	// interpreter is that of an installation. If it is empty, one is looked for on the PATH.
	Parse(
		ctx context.Context, process Process, interpreter string, contents map[string][]byte,
	) (map[string]*trace.Source, error)

	// MayHoldTests reports whether the runner may find tests in a file, with its default collectors.
	MayHoldTests(file string) bool
	// Settings returns the part of a file's content that can change how tests run.
	Settings(file string, content []byte) []byte
}

// CaseResult is how a test ended, under the name that it has in a trace.
type CaseResult struct {
	File, Name string
	Seconds    float64
	Failed     bool
}
