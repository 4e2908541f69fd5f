package runner

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/reports"
)

// goOutput reads `go test -json`, and prints what the user's own command would have.
type goOutput struct {
	stream         reports.GoStream
	stdout, stderr io.Writer
	raw, verbose   bool

	partial []byte
	// held is each package's output by test, until it is known whether that failed.
	held map[string]map[string][]string
}

func (g *goOutput) Write(chunk []byte) (int, error) {
	for line := range bytes.Lines(chunk) {
		if g.partial = append(g.partial, line...); line[len(line)-1] == '\n' {
			g.line(g.partial)
			g.partial = g.partial[:0]
		}
	}
	return len(chunk), nil
}

func (g *goOutput) line(line []byte) {
	event, isEvent := reports.ParseGoEvent(line)
	if isEvent {
		g.stream.Add(event)
	}
	switch {
	case g.raw || !isEvent:
		fmt.Fprintf(g.stdout, "%s", line)
	case event.Action == "build-output":
		fmt.Fprint(g.stderr, event.Output)
	case g.verbose:
		fmt.Fprint(g.stdout, event.Output)
	default:
		g.hold(event)
	}
}

func (g *goOutput) hold(event reports.GoEvent) {
	if g.held == nil {
		g.held = map[string]map[string][]string{}
	}
	if g.held[event.Package] == nil {
		g.held[event.Package] = map[string][]string{}
	}
	held := g.held[event.Package]
	switch ends := event.Action == "pass" || event.Action == "skip"; {
	case event.Action == "output" && !strings.HasPrefix(event.Output, "=== "):
		held[event.Test] = append(held[event.Test], event.Output)
	case event.Action == "fail" && event.Test == "":
		g.release(event.Package)
	case event.Action == "fail":
		fmt.Fprint(g.stdout, strings.Join(held[event.Test], ""))
		delete(held, event.Test)
	case ends && event.Test == "":
		if lines := held[""]; len(lines) > 0 {
			fmt.Fprint(g.stdout, lines[len(lines)-1])
		}
		delete(g.held, event.Package)
	case ends:
		delete(held, event.Test)
	}
}

// release prints the output of tests that never ended, and last the package's own.
func (g *goOutput) release(importPath string) {
	for _, test := range slices.Backward(slices.Sorted(maps.Keys(g.held[importPath]))) {
		fmt.Fprint(g.stdout, strings.Join(g.held[importPath][test], ""))
	}
	delete(g.held, importPath)
}

func (g *goOutput) close() {
	g.line(g.partial)
	for _, importPath := range slices.Sorted(maps.Keys(g.held)) {
		g.release(importPath)
	}
	g.stream.Close()
}
