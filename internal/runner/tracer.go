package runner

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/parallel"
)

// Tracer is a [Runner] whose plug-in can record what each test uses. If [Selection.Trace] is set, its Finish function
// fills [Session.Recordings]. Package evidence does all else with those, and with the answers of these methods.
type Tracer interface {
	Runner
	// Installation finds out what a command would run with. program and args are as in a [Session].
	// If program is empty, the runner is looked for on the PATH.
	Installation(ctx context.Context, process Process, program, args []string) (trace.Installation, error)

	// IsSource reports whether a file is code that Parse can read.
	IsSource(file string) bool
	// ModuleOf returns the name that a [trace.Source] has for such a file.
	ModuleOf(file string) trace.Symbol
	// Parse returns the definitions in some files, by path. A file that cannot be parsed is absent.
	// If the installation is zero, the parser is looked for on the PATH.
	Parse(
		ctx context.Context, process Process, installation trace.Installation, contents map[string][]byte,
	) (map[string]*trace.Source, error)

	// MayHoldTests reports whether the runner may find tests in a file, with its default collectors.
	MayHoldTests(file string) bool
	// IsSettings reports whether a file may configure the runner wherever it lies, even if no read of it was seen.
	IsSettings(file string) bool
	// Settings returns the part of a file's content that can change how tests run.
	Settings(file string, content []byte) []byte
}

// CaseResult is how a test ended, under the name that it has in a trace.
type CaseResult struct {
	File, Name string
	Seconds    float64
	Failed     bool
}

// DigestOfFiles returns the version of a tracer whose plug-in and parser are some embedded files. What another version
// has recorded may mean something else.
func DigestOfFiles(folders ...fs.FS) string {
	digest := sha256.New()
	for _, folder := range folders {
		// Embedded files can always be read, and a folder adds nothing.
		_ = fs.WalkDir(folder, ".", func(name string, _ fs.DirEntry, _ error) error {
			content, _ := fs.ReadFile(folder, name)
			digest.Write(content)
			return nil
		})
	}
	return fmt.Sprintf("%.4x", digest.Sum(nil))
}

// ParseEach helps to implement [Tracer.Parse] with a parser in Go, which returns nil for a file that it cannot read.
func ParseEach(
	contents map[string][]byte, parse func(path string, content []byte) *trace.Source,
) map[string]*trace.Source {
	paths := slices.Collect(maps.Keys(contents))
	parsed := make([]*trace.Source, len(paths))
	parallel.Each(len(paths), func(i int) { parsed[i] = parse(paths[i], contents[paths[i]]) })

	sources := map[string]*trace.Source{}
	for i, source := range parsed {
		if source != nil {
			sources[paths[i]] = source
		}
	}
	return sources
}
