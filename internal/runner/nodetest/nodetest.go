// Package nodetest narrows and traces `node --test`. Its unit is a file.
//
// That runner starts a process for each file. preload.cjs ends it at once if the file is left out.
package nodetest

import (
	"context"
	"embed"
	"regexp"
	"slices"

	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/nodejs"
	"github.com/cisave/cisave/internal/runner/plugin"
)

// Runner is the test runner of Node.js.
var Runner runner.Tracer = nodeTest{}

//go:embed preload.cjs
var pluginFiles embed.FS

var (
	// An option before --test may have its value in the next word.
	pattern = runner.NewCommandPattern(
		`PROGRAM(node) (?:(?:--import|--require|-r|--loader) [^\x00]+ |-[^\x00]+ )*--test`)

	sharesProcess     = regexp.MustCompile(`^--(experimental-)?test-isolation|^--watch`)
	coverageThreshold = regexp.MustCompile(`^--test-coverage-(lines|branches|functions)`)
	nameFilter        = regexp.MustCompile(`^--test-(name-pattern|skip-pattern|only|rerun-failures)`)
)

type nodeTest struct{ nodejs.Base }

func (nodeTest) Name() string               { return "node" }
func (nodeTest) Command() string            { return "node --test" }
func (nodeTest) Match(command []string) int { return pattern.Match(command) }

// Exclusions returns nothing, since this runner has no way to exclude a file.
func (nodeTest) Exclusions(runner.Process, []string) []string { return nil }

func (n nodeTest) Narrow(_ context.Context, session *runner.Session) error {
	command := slices.Concat(session.Program, session.Args)
	if slices.ContainsFunc(command, sharesProcess.MatchString) {
		return runner.CannotNarrow("the command watches the tests, or may run them all in one process")
	}
	// The runner may pass over tests without a word.
	session.Incomplete = slices.ContainsFunc(command, nameFilter.MatchString)
	session.MeasuresCoverage = slices.Contains(command, "--experimental-test-coverage")
	if slices.ContainsFunc(command, coverageThreshold.MatchString) {
		session.RunWhole(plugin.ChecksCoverage)
	}
	return n.NarrowByPreload(session, pluginFiles)
}
