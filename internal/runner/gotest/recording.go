package gotest

// This file makes the recording of a run. It is a static one: a test is taken to do all that its names lead to.
// Counting entries would mean another build, and could not tell apart the tests that run in parallel.

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/runner"
)

var (
	readsVariables = regexp.MustCompile(`Getenv|LookupEnv`)
	variableName   = regexp.MustCompile(`"([A-Z][A-Z0-9_]+)"`)
)

// recorder puts together the recording of one session.
type recorder struct {
	trace.Recorder
	process runner.Process
	build   *build
	// usedServer means that some test may have talked to a server.
	usedServer bool
	// parts holds what each package adds to a test program, by its import path.
	parts map[string]part
}

// part is what a test program depends on through one of its packages.
type part struct {
	keys []trace.Key
	// hidesCalls means that its code may call Go functions by names that the parser does not see.
	hidesCalls bool
}

// record takes the logs by import path.
func (b *build) record(session *runner.Session, results results, logs map[string]string, usedServer bool) {
	r := &recorder{process: session.Process, build: b, usedServer: usedServer, parts: map[string]part{}}
	r.Home = b.settings["GOVERSION"]
	r.Traits = trace.Traits{Isolates: true, IsStatic: true, ChecksCode: true, SearchesAnywhere: true}
	r.ID(trace.Key{Kind: trace.Session})
	r.addOpened()
	for _, p := range b.named {
		r.ID(r.packageKey(p))
		if tests, hasRun := results[p.ImportPath]; hasRun {
			r.addTests(p, tests, logs[p.ImportPath])
		}
		// A package that no test imports must still compile.
		r.partOf(p)
	}
	session.Recordings = []trace.Recording{r.Recording}
}

func (r *recorder) packageKey(p goPackage) trace.Key {
	return trace.Key{Kind: trace.Package, Path: r.process.PathInTrace(p.Dir), Name: p.ImportPath}
}

// addOpened accounts for the files that go reads only to find out what to build.
func (r *recorder) addOpened() {
	manifests := []string{"go.mod", "go.sum", "go.work", "go.work.sum", "vendor/modules.txt"}
	folders := map[string]bool{r.process.Root: true}
	for _, p := range r.build.all {
		if p.isOnDisk(r.process) {
			folders[p.Dir] = true
			folders[p.Module.folder()] = true
			r.Opened = append(r.Opened, p.paths(r.process, p.TestGoFiles, p.XTestGoFiles, p.IgnoredGoFiles)...)
		}
	}
	for folder := range folders {
		r.Opened = append(r.Opened, goPackage{Dir: folder}.paths(r.process, manifests)...)
	}
}

func (r *recorder) addTests(p goPackage, tests map[string]result, log string) {
	program := trace.Key{Kind: trace.Fixture, Name: p.ImportPath}
	r.Use(program, r.packageKey(p))
	r.Use(program, r.codeOf(p)...)
	r.Use(program, inputsIn(r.process, log, p.Dir)...)

	for _, file := range p.testFiles(r.process) {
		collection := trace.Key{Kind: trace.Collection, Path: file}
		r.Use(collection, program)
		declared := parseTestFile(r.process.Root, file)
		if declared.HasTestMain && r.links(p, "os/exec") {
			r.Use(program, trace.Key{Kind: trace.Outside})
		}
		for _, name := range declared.Tests {
			result, hasRun := tests[name]
			if !hasRun && !r.build.args.mayRun(name) {
				continue
			}
			test := trace.Key{Kind: trace.Case, Path: file, Name: name}
			declaration := trace.DefinitionKey(trace.TestDeclaration, name, 0)
			definition := trace.Key{Kind: trace.Code, Path: file, Name: declaration}
			r.Use(test, collection, program, definition)
			node := r.Node(test)
			node.Passed = hasRun && !result.failed && strings.HasPrefix(log, logHeader)
			node.Seconds = float32(result.seconds)
		}
	}
}

// links reports whether any code in a package's test program imports another package, apart from Go's own.
func (r *recorder) links(p goPackage, importPath string) bool {
	return slices.ContainsFunc(r.build.partsOf(p), func(other goPackage) bool {
		return !other.Standard && slices.Contains(other.Imports, importPath)
	})
}

// codeOf returns what a package's tests depend on through the code that they are built from.
func (r *recorder) codeOf(p goPackage) []trace.Key {
	var keys []trace.Key
	hidesCalls := false
	for _, other := range r.build.partsOf(p) {
		part := r.partOf(other)
		keys = append(keys, part.keys...)
		hidesCalls = hidesCalls || part.hidesCalls

		isOnlyForTests := other.ForTest != "" || !slices.Contains(p.Deps, other.ImportPath)
		startsProcesses := isOnlyForTests && other.isOnDisk(r.process) && slices.Contains(other.Imports, "os/exec")
		if startsProcesses || (r.usedServer && other.ImportPath == "net") {
			keys = append(keys, trace.Key{Kind: trace.Outside})
		}
	}
	for _, key := range keys {
		if hidesCalls && key.Kind == trace.Load {
			keys = append(keys, trace.Key{Kind: trace.Content, Path: key.Path})
		}
	}
	return keys
}

func (r *recorder) partOf(p goPackage) part {
	if known, isKnown := r.parts[p.ImportPath]; isKnown || !p.isOnDisk(r.process) {
		return known
	}
	var found part
	for _, file := range p.paths(r.process, p.otherFiles()) {
		found.keys = append(found.keys, trace.Key{Kind: trace.Content, Path: file})
	}
	isLibrary := filepath.IsAbs(r.process.PathInTrace(p.Dir)) || p.Module.isVendored()
	kind := trace.Load
	if isLibrary {
		kind = trace.Content
	}
	for _, file := range p.paths(r.process, p.GoFiles) {
		found.keys = append(found.keys, trace.Key{Kind: kind, Path: file})
	}
	if !isLibrary {
		code := p.readCode()
		found.keys = append(found.keys, variablesIn(code)...)
		found.hidesCalls = len(p.CgoFiles)+len(p.SFiles) > 0 || strings.Contains(code, "\n//go:linkname ")
	}
	for _, key := range found.keys {
		r.ID(key)
	}
	r.parts[p.ImportPath] = found
	return found
}

func (p goPackage) readCode() string {
	var code strings.Builder
	for _, name := range p.GoFiles {
		content, _ := os.ReadFile(filepath.Join(p.Dir, name)) // It has just been compiled.
		code.Write(content)
	}
	return code.String()
}

// variablesIn returns the variables that a package's code may read. The log lacks those read before the tests begin.
func variablesIn(code string) []trace.Key {
	if !readsVariables.MatchString(code) {
		return nil
	}
	var keys []trace.Key
	for _, match := range variableName.FindAllStringSubmatch(code, -1) {
		keys = append(keys, trace.Key{Kind: trace.LibraryVariable, Name: match[1]})
	}
	return keys
}
