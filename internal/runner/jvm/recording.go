package jvm

// This file makes a recording from the logs that the agent writes, one for each JVM.
//
// A line of the kind "session", "tests" or "initialiser" starts a scope, and those that follow say what that has used.
// A source is named by its package and its file.

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/plugin"
	"github.com/cisave/cisave/internal/runner/servers"
)

var (
	codeFile    = regexp.MustCompile(`\.(java|kt|groovy|scala)$`)
	packageLine = regexp.MustCompile(`^\s*package\s+([\w.$]+)`)
	outside     = trace.Key{Kind: trace.Outside}
	wholeRun    = trace.Key{Kind: trace.Session}
)

// projectCode is the code on disk, in any language of the JVM.
type projectCode struct {
	packages map[string]bool
	// javaFiles holds the paths from the repository's root, by the name that the agent has for a source.
	javaFiles map[string][]string
}

func findCode(root string) projectCode {
	code := projectCode{packages: map[string]bool{}, javaFiles: map[string][]string{}}
	files := os.DirFS(root)
	// What cannot be read cannot be compiled either.
	_ = fs.WalkDir(files, ".", func(file string, entry fs.DirEntry, _ error) error {
		if name := path.Base(file); name == ".git" || name == "node_modules" {
			return fs.SkipDir
		}
		if entry == nil || entry.IsDir() || !codeFile.MatchString(file) {
			return nil
		}
		content, _ := fs.ReadFile(files, file)
		name := packageOf(content)
		code.packages[name] = true
		if (BuildTool{}).IsSource(file) {
			source := strings.ReplaceAll(name, ".", "/") + "/" + path.Base(file)
			code.javaFiles[source] = append(code.javaFiles[source], file)
		}
		return nil
	})
	return code
}

func packageOf(content []byte) string {
	for line := range bytes.Lines(bytes.TrimPrefix(content, []byte("\ufeff"))) {
		if !bytes.Contains(line, []byte("package")) {
			continue
		}
		if match := packageLine.FindSubmatch(line); match != nil {
			return string(match[1])
		}
	}
	return ""
}

// traceTests gives the build's plug-in the options for the agent. It returns a function to call after a pass.
func traceTests(ctx context.Context, session *runner.Session) (record func(), err error) {
	var options []string
	record = func() {}
	if session.Selection().Trace {
		isExistingServer := servers.Existing()
		options, err = writeAgent(ctx, session, findCode(session.Root))
		record = func() { session.Recordings = readLogs(session, isExistingServer) }
	}
	if err != nil {
		options = nil
		problem := "cisave's agent does not compile: " + err.Error()
		record = func() { session.Recordings = []trace.Recording{{Problem: problem}} }
	}
	_, err = session.WriteFile(agentOptionsFile, []byte(strings.Join(options, "\n")))
	return record, err
}

type logReader struct {
	trace.Recorder
	process          runner.Process
	code             projectCode
	isExistingServer func(host string, port int) bool
	// scopes holds the nodes that the current lines are about. Two modules may have a source of one name.
	scopes []trace.Key
}

func readLogs(session *runner.Session, isExistingServer func(string, int) bool) []trace.Recording {
	lines, err := plugin.ReadLogs(session)
	if err != nil || len(lines) == 0 {
		return nil
	}
	// The build may have generated more code.
	r := &logReader{process: session.Process, code: findCode(session.Root), isExistingServer: isExistingServer}
	r.Traits = trace.Traits{SearchesAnywhere: true, LacksCallers: true, ChecksCode: true, Builds: true}
	r.ID(wholeRun)
	// A class that is never loaded may still have constants that the compiler has copied into others.
	for _, files := range r.code.javaFiles {
		for _, file := range files {
			r.ID(trace.Key{Kind: trace.Load, Path: file})
		}
	}
	for _, line := range lines {
		r.read(line.Kind, line.Number, line.Text)
	}
	if !slices.ContainsFunc(r.Nodes, func(node trace.RecordedNode) bool { return node.Kind == trace.Case }) {
		r.Problem = max(r.Problem, "no class of Java ran under JUnit")
	}
	return []trace.Recording{r.Recording}
}

func (r *logReader) read(kind string, number int, text string) {
	switch kind {
	case "session":
		r.scopes = []trace.Key{wholeRun}
	case "tests":
		r.scopes = nil
		for _, file := range r.code.javaFiles[text] {
			r.scopes = append(r.scopes, r.AddTestFile(file, true, 0))
		}
	case "initialiser":
		r.scopes = r.codeAt(trace.RunningStatement, number, text)
	case "problem":
		r.Problem = max(r.Problem, text)
	case "milliseconds":
		for _, scope := range r.scopes {
			r.Node(scope).Seconds = float32(number) / 1000
		}
	default:
		used := r.keysOf(kind, number, text)
		for _, scope := range r.scopes {
			r.Use(scope, used...)
		}
	}
}

func (r *logReader) codeAt(kind trace.Kind, line int, source string) []trace.Key {
	var keys []trace.Key
	for _, file := range r.code.javaFiles[source] {
		keys = append(keys, trace.Key{Kind: kind, Path: file, Name: strconv.Itoa(line)})
	}
	return keys
}

func (r *logReader) keysOf(kind string, number int, text string) []trace.Key {
	switch kind {
	case "method":
		// Nothing is known of the names that code in another language uses.
		if r.code.javaFiles[text] == nil {
			return []trace.Key{outside}
		}
		return r.codeAt(trace.EnteredFunction, number, text)
	case "connection":
		if r.isExistingServer(text, number) {
			return []trace.Key{outside}
		}
	case "outside":
		return []trace.Key{outside}
	case "setting":
		return []trace.Key{{Kind: trace.LibraryVariable, Name: text}}
	case "content", "listing", "existence":
		if kind != "existence" && isOfClasses(text) {
			return []trace.Key{outside}
		}
		return []trace.Key{{Kind: trace.Kind(kind), Path: r.process.PathInTrace(text)}}
	}
	return nil
}

// isOfClasses reports whether a file is a class or a folder has one. A test that looks at those may notice any change.
func isOfClasses(file string) bool {
	isClass := func(entry fs.DirEntry) bool { return filepath.Ext(entry.Name()) == ".class" }
	entries, _ := os.ReadDir(file) // A file has none.
	return filepath.Ext(file) == ".class" || slices.ContainsFunc(entries, isClass)
}
