package runner

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/repo/source"
	"github.com/cisave/cisave/internal/runner/reports"
)

var goTest = &definition{
	name:     "go",
	language: source.Go,
	starts:   commandPattern(`PROGRAM(go) test`),
	unit: func(file string) string {
		if strings.HasSuffix(file, "_test.go") {
			return path.Dir(file)
		}
		return ""
	},
	prepare: prepareGo,
	prepareSkip: func(ctx context.Context, s *Session) {
		c := s.readGoCommand(ctx)
		s.CachesResults = c.mayBeCached()
		s.leaveEmptyProfile(c)
	},
	lists: goLists,
}

// goPackage is what `go list` says of a package.
type goPackage struct {
	ImportPath, Dir           string
	Standard                  bool
	GoFiles, CgoFiles         []string
	TestGoFiles, XTestGoFiles []string
	Imports, Deps             []string
}

// testFiles returns the package's test files that the build includes, by their paths from the repository's root.
func (s *Session) testFiles(p goPackage) []string {
	folder := s.fromRoot(p.Dir)
	files := slices.Concat(p.TestGoFiles, p.XTestGoFiles)
	for i, name := range files {
		files[i] = path.Join(folder, name)
	}
	return files
}

// readGoCommand adds to the command's flags those of GOFLAGS, which may be set in a file as well as in a variable.
func (s *Session) readGoCommand(ctx context.Context) goCommand {
	goFlags, _ := s.ask(ctx, []string{s.program[0], "env", "GOFLAGS"}) // If go cannot start, nor can the tests.
	values := parseGo(strings.Fields(string(goFlags))).values
	c := parseGo(s.args)
	maps.Copy(values, c.values)
	c.values = values
	return c
}

func prepareGo(ctx context.Context, s *Session) error {
	c := s.readGoCommand(ctx)
	s.Incomplete = c.has("c") || c.has("n") || c.has("list")
	s.MeasuresCoverage = c.has("coverprofile")
	s.CachesResults = c.mayBeCached()
	for _, flag := range []string{"c", "n", "list", "bench", "fuzz", "o"} {
		if c.has(flag) {
			return cannotNarrow("go test -" + flag + " does something other than run tests")
		}
	}
	if slices.ContainsFunc(c.packages, func(arg string) bool { return strings.HasSuffix(arg, ".go") }) {
		return cannotNarrow("the command names files, not packages")
	}
	listed, err := s.goList(ctx, c, "-find", "-json=Dir,ImportPath,TestGoFiles,XTestGoFiles")
	if err != nil {
		return err
	}
	if c.filtersTests() {
		s.selection = s.selection.withUnguarded()
	}
	tested, compiled := s.selectGoPackages(listed)

	batches := [][]string{c.packages}
	if len(tested) == 0 || (len(c.packages) > 0 && (s.LeavesOut || s.selection.Reorder)) {
		batches = inBatches(importPaths(tested))
	}
	if len(batches) > 1 && c.has("coverprofile") {
		return cannotNarrow("the packages do not fit on one command line, and a second would replace the coverage profile")
	}
	if len(batches) == 0 {
		s.leaveEmptyProfile(c)
	}
	s.readGoResults(ctx, c, tested)
	s.commands = nil
	for _, batch := range batches {
		s.commands = append(s.commands, slices.Concat(s.program, c.before, batch, c.after))
	}
	// This builds and vets the tests as the command would, and starts none, not even TestMain.
	compileOnly := []string{"-c", "-o", os.DevNull}
	for _, batch := range inBatches(importPaths(compiled)) {
		s.commands = append(s.commands, slices.Concat(s.program, c.knownFlags, compileOnly, batch))
	}
	return nil
}

// readGoResults arranges for the results to be read from the output, which passes through as it is.
//
// -json would report each test, but cisave never adds it. It is part of the key of Go's test cache, it
// makes testing.Verbose true, and the plain output cannot be made from it again.
func (s *Session) readGoResults(ctx context.Context, c goCommand, tested []goPackage) {
	var readLine func(line []byte)
	var addResults func(runPassed bool)
	if c.has("json") {
		stream := &reports.GoStream{Report: &s.report}
		readLine = func(line []byte) {
			if event, isEvent := reports.ParseGoEvent(line); isEvent {
				stream.Add(event)
			}
		}
		addResults = func(bool) { stream.Close() }
	} else {
		text := s.newGoText(ctx, c, tested)
		readLine = text.read
		addResults = text.addResults
	}
	s.Stdout = io.MultiWriter(s.Stdout, &lineWriter{read: readLine})
	s.finish = func(code int) (int, error) {
		addResults(code == 0)
		s.markFilesOutsideBuild()
		if c.filtersTests() {
			s.markFilteredGoFiles(c, tested)
		}
		return code, nil
	}
}

// markFilesOutsideBuild notes the test files that tags keep out of a package of which other files are built.
func (s *Session) markFilesOutsideBuild() {
	built := map[string]bool{}
	for file := range s.offered {
		built[path.Dir(file)] = true
	}
	for file := range s.selection.Files {
		if built[path.Dir(file)] && !s.offered[file] && strings.HasSuffix(file, "_test.go") {
			s.report.Unfinished.Add(file)
		}
	}
}

// markFilteredGoFiles notes the files in which -run or -skip passed over a test, or may have passed over a subtest.
func (s *Session) markFilteredGoFiles(c goCommand, tested []goPackage) {
	runs := c.nameFilter()
	for _, p := range tested {
		for _, file := range s.testFiles(p) {
			if slices.ContainsFunc(s.parseGoTestFile(file).Tests, func(name string) bool { return !runs(name) }) {
				s.report.Unfinished.Add(file)
			}
		}
	}
}

func (s *Session) parseGoTestFile(file string) reports.GoTestFile {
	content, _ := os.ReadFile(filepath.Join(s.Root, file)) // Unread, it declares nothing, and nothing vouches for it.
	return reports.ParseGoTestFile(content)
}

// leaveEmptyProfile is for a command that tests no package. Later steps of a pipeline expect its coverage profile.
func (s *Session) leaveEmptyProfile(c goCommand) {
	if !c.has("coverprofile") {
		return
	}
	s.MeasuresCoverage = true
	mode := "set"
	if c.has("race") {
		mode = "atomic"
	}
	file := s.Dir
	for _, part := range []string{c.values["C"], c.values["outputdir"], c.values["coverprofile"]} {
		if filepath.IsAbs(part) {
			file = ""
		}
		file = filepath.Join(file, part)
	}
	s.emptyOutputs = map[string]string{file: "mode: " + cmp.Or(c.values["covermode"], mode) + "\n"}
}

// goList asks go what the user's patterns mean.
func (s *Session) goList(ctx context.Context, c goCommand, flags ...string) ([]goPackage, error) {
	const failed = cannotNarrow("go list could not name the packages")
	listing, err := s.ask(ctx, slices.Concat([]string{s.program[0], "list"}, c.listFlags, flags, c.packages))
	if err != nil || len(listing) == 0 {
		return nil, failed
	}
	var packages []goPackage
	for decoder := json.NewDecoder(bytes.NewReader(listing)); decoder.More(); {
		var p goPackage
		if decoder.Decode(&p) != nil {
			return nil, failed
		}
		packages = append(packages, p)
	}
	return packages, nil
}

// selectGoPackages returns the packages to give to the command, and those with tests that are only to be compiled.
func (s *Session) selectGoPackages(listed []goPackage) (tested, compiled []goPackage) {
	ranks := map[string]int{}
	for i, folder := range s.selection.Run {
		ranks[folder] = i - len(s.selection.Run) // Any other package has the rank zero, and comes last.
	}
	skipped := setOf(s.selection.Skip)
	toCompile := setOf(s.selection.Compile)
	packageRanks := map[string]int{}
	s.offered = map[string]bool{}
	s.LeavesOut = false
	for _, p := range listed {
		folder := s.fromRoot(p.Dir)
		packageRanks[p.ImportPath] = ranks[folder]
		files := s.testFiles(p)
		for _, file := range files {
			s.offered[file] = true
		}
		// The plan may want a package only for a file that this build's tags leave out.
		wanted := slices.ContainsFunc(files, func(file string) bool {
			runs, known := s.selection.Files[file]
			return (runs && ranks[folder] < 0) || (!known && s.selection.Unknown)
		})
		if len(files) == 0 {
			wanted = ranks[folder] < 0 || (!skipped[folder] && (s.selection.CompileAll || toCompile[folder]))
		}
		if wanted {
			tested = append(tested, p)
			continue
		}
		s.LeavesOut = true
		if len(files) > 0 && toCompile[folder] {
			compiled = append(compiled, p)
		}
	}
	if s.selection.Reorder {
		slices.SortStableFunc(tested, func(a, b goPackage) int {
			return packageRanks[a.ImportPath] - packageRanks[b.ImportPath]
		})
	}
	return tested, compiled
}

func importPaths(packages []goPackage) []string {
	paths := make([]string, len(packages))
	for i, p := range packages {
		paths[i] = p.ImportPath
	}
	return paths
}

// inBatches keeps each command line well within the system's limit.
func inBatches(words []string) (batches [][]string) {
	limit := 120 << 10
	if runtime.GOOS == "windows" {
		limit = 24 << 10
	}
	size := limit
	for _, word := range words {
		size += len(word) + 1
		if size > limit {
			batches = append(batches, nil)
			size = len(word) + 1
		}
		batches[len(batches)-1] = append(batches[len(batches)-1], word)
	}
	return batches
}
