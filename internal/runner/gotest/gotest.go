// Package gotest narrows `go test`. Its unit is a package, named by its folder.
//
// It needs no plug-in. It asks `go list` what the user's patterns mean, puts the selected packages in their place,
// and reads the results from the command's output. Start reading at the method Narrow.
//
// It adds no flag to the command, so that Go's test cache and the output are as they are without cisave.
package gotest

import (
	"context"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/repo/source"
	"github.com/cisave/cisave/internal/runner"
)

// Runner is `go test`.
var Runner runner.Runner = goTest{}

var pattern = runner.NewCommandPattern(`PROGRAM(go) test`)

type goTest struct{}

func (goTest) Name() string               { return "go" }
func (goTest) Command() string            { return "go test" }
func (goTest) Language() source.Language  { return source.Go }
func (goTest) SharesProcess() bool        { return false }
func (goTest) Match(command []string) int { return pattern.Match(command) }
func (goTest) ListsTests() bool           { return true }

// NothingToRun returns a standard package that has no tests.
func (goTest) NothingToRun() string { return "unsafe" }

func (goTest) Unit(file string) (string, bool) {
	if !isTestFile(file) {
		return "", false
	}
	return path.Dir(file), true
}

func isTestFile(file string) bool { return strings.HasSuffix(file, "_test.go") }

func (goTest) PrepareSkip(ctx context.Context, session *runner.Session) {
	args := readArguments(ctx, session)
	session.CachesResults = args.mayUseCache()
	leaveEmptyProfile(session, args)
}

func (goTest) Narrow(ctx context.Context, session *runner.Session) error {
	args := readArguments(ctx, session)
	session.Incomplete = args.has("c") || args.has("n") || args.has("list")
	session.MeasuresCoverage = args.has("coverprofile")
	session.CachesResults = args.mayUseCache()
	if err := checkTestsPackages(args); err != nil {
		return err
	}

	lister := packageLister{process: session.Process, program: session.Program[0], args: args}
	listed, err := lister.list(ctx, "-find", "-json=Dir,ImportPath,TestGoFiles,XTestGoFiles")
	if err != nil {
		return err
	}
	if args.filtersTests() {
		session.RunUnguarded()
	}
	tested, compiled := selectPackages(session.Process, session.Selection(), listed)
	session.Offered = offeredFiles(session.Process, listed)
	session.LeavesOut = len(tested) < len(listed)

	if err := setCommands(session, args, tested, compiled); err != nil {
		return err
	}
	watchOutput(ctx, session, lister, tested)
	return nil
}

// checkTestsPackages returns the reason why a command cannot be narrowed, unless it simply tests some packages.
func checkTestsPackages(args arguments) error {
	for _, flag := range []string{"c", "n", "list", "bench", "fuzz", "o"} {
		if args.has(flag) {
			return runner.CannotNarrow("go test -" + flag + " does something other than run tests")
		}
	}
	for _, name := range args.packages {
		if strings.HasSuffix(name, ".go") {
			return runner.CannotNarrow("the command names files, not packages")
		}
	}
	return nil
}

// setCommands replaces the user's command with those that test some packages, and those that only compile others.
func setCommands(session *runner.Session, args arguments, tested, compiled []goPackage) error {
	// The user's patterns stay if they mean just the packages to test. So does a command without any, which tests its
	// own folder: naming that package would turn on Go's cache and change the output.
	batches := [][]string{args.packages}
	changesPackages := session.LeavesOut || session.Selection().Reorder
	if len(tested) == 0 || (changesPackages && len(args.packages) > 0) {
		batches = inBatches(importPaths(tested))
	}
	if len(batches) > 1 && args.has("coverprofile") {
		return runner.CannotNarrow(
			"the packages do not fit on one command line, and a second would replace the coverage profile")
	}
	if len(batches) == 0 {
		leaveEmptyProfile(session, args)
	}

	session.Commands = nil
	for _, batch := range batches {
		session.Commands = append(session.Commands, slices.Concat(session.Program, args.before, batch, args.after))
	}
	// This builds and vets the tests as the command would, and starts none, not even TestMain.
	compileOnly := []string{"-c", "-o", os.DevNull}
	for _, batch := range inBatches(importPaths(compiled)) {
		session.Commands = append(session.Commands, slices.Concat(session.Program, args.goFlags, compileOnly, batch))
	}
	return nil
}

// These many bytes of packages keep a command line well within the system's limit.
const (
	batchBytes        = 120 << 10
	windowsBatchBytes = 24 << 10
)

// inBatches splits a list of words so that each part fits on a command line. An empty list gives no batch.
func inBatches(words []string) [][]string {
	limit := batchBytes
	if runtime.GOOS == "windows" {
		limit = windowsBatchBytes
	}

	var batches [][]string
	room := 0
	for _, word := range words {
		size := len(word) + len(" ")
		if size > room {
			batches = append(batches, nil)
			room = limit
		}
		last := len(batches) - 1
		batches[last] = append(batches[last], word)
		room -= size
	}
	return batches
}
