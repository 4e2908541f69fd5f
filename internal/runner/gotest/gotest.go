// Package gotest narrows and traces `go test`. Its unit is a package, named by its folder.
//
// It needs no plug-in. It asks `go list` what the user's patterns mean (build.go), puts the selected packages in their
// place, and reads the results from the command's output. Start reading at the method Narrow.
//
// A trace (recording.go) joins the packages' files, the names in their code (definitions.go), and the log that each
// test program writes (testlog.go). Where Go's cache of results may be used, the command gets no flag.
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
	"github.com/cisave/cisave/internal/runner/servers"
)

// Runner is `go test`.
var Runner runner.Tracer = goTest{}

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
	args := buildOf(ctx, session).args
	session.CachesResults = args.mayUseCache()
	leaveEmptyProfile(session, args)
}

// buildOf returns the session's command. Its packages may not have been listed yet.
func buildOf(ctx context.Context, session *runner.Session) *build {
	if b, isKnown := session.Selection().Installation.Details.(*build); isKnown {
		return b
	}
	return readCommand(ctx, session.Process, session.Program[0], session.Args)
}

func (goTest) Narrow(ctx context.Context, session *runner.Session) error {
	b := buildOf(ctx, session)
	args := b.args
	session.Incomplete = args.has("c") || args.has("n") || args.has("list")
	session.MeasuresCoverage = args.has("coverprofile")
	session.CachesResults = args.mayUseCache()
	if b.named == nil {
		if err := b.listPackages(ctx, session.Process); err != nil {
			return err
		}
	}
	if args.filtersTests() {
		session.RunUnguarded()
	}
	tested, compiled := b.selectPackages(session.Process, session.Selection())
	skipped := b.testsToSkip(session.Process, session.Selection(), tested)
	session.Offered = offeredFiles(session.Process, b.named)

	var logs testLogs
	if session.Selection().Trace {
		var err error
		logs, err = askForLogs(ctx, session, b)
		if err != nil {
			return err
		}
	}
	commands, err := b.testCommands(session, tested, slices.Concat(logs.flags, skipFlag(args, skipped)))
	if err != nil {
		return err
	}
	session.Commands = slices.Concat(commands, b.compileCommands(session, compiled))
	session.LeavesOut = len(tested) < len(b.named) || len(skipped) > 0

	finishReading := b.watchOutput(session, tested, runner.SetOf(skipped))
	usedServer := func() bool { return false }
	if session.Selection().Trace && !session.HasNoCommand() {
		usedServer = servers.Watch()
	}
	session.Finish = func(code int) (int, error) {
		results := finishReading(code == 0)
		wasServerUsed := usedServer()
		if code == 0 && session.Selection().Trace {
			b.record(session, results, logs.read(commands), wasServerUsed)
		}
		return code, nil
	}
	return nil
}

// skipFlag returns the flag that leaves out some tests, and those that the user's own would.
func skipFlag(args arguments, names []string) []string {
	if len(names) == 0 {
		return nil
	}
	pattern := "^(" + strings.Join(names, "|") + ")$"
	return []string{"-skip=" + strings.TrimPrefix(args.values["skip"]+"|"+pattern, "|")}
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

// testCommands returns what takes the place of the user's command.
func (b *build) testCommands(session *runner.Session, tested []goPackage, flags []string) ([][]string, error) {
	// The user's patterns stay if they mean just the packages to test. So does a command without any, which tests its
	// own folder: naming that package would turn on Go's cache and change the output.
	args := b.args
	batches := [][]string{args.packages}
	changesPackages := len(tested) < len(b.named) || session.Selection().Reorder
	if len(tested) == 0 || (changesPackages && len(args.packages) > 0) {
		batches = inBatches(importPaths(tested))
	}
	if len(batches) > 1 && args.has("coverprofile") {
		return nil, runner.CannotNarrow(
			"the packages do not fit on one command line, and a second would replace the coverage profile")
	}
	if len(batches) == 0 {
		leaveEmptyProfile(session, args)
	}

	var commands [][]string
	for _, batch := range batches {
		commands = append(commands, slices.Concat(session.Program, args.with(batch, flags...)))
	}
	return commands, nil
}

// compileCommands build and vet some packages' tests as the user's command would, and start none, not even TestMain.
func (b *build) compileCommands(session *runner.Session, compiled []goPackage) [][]string {
	compileOnly := []string{"-c", "-o", os.DevNull}
	var commands [][]string
	for _, batch := range inBatches(importPaths(compiled)) {
		commands = append(commands, slices.Concat(session.Program, b.args.goFlags, compileOnly, batch))
	}
	return commands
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
