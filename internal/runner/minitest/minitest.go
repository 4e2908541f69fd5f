// Package minitest narrows and traces Minitest. Its unit is a file.
//
// Minitest has no program of its own, so Ruby is told to start with cisave_minitest.rb. That lets every file be loaded,
// and then empties the classes of those to leave out.
package minitest

import (
	"context"
	"embed"
	"regexp"
	"slices"

	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/ruby"
)

// Runner is Minitest.
var Runner runner.Tracer = minitest{}

//go:embed cisave_minitest.rb
var pluginFiles embed.FS

var (
	pattern = runner.NewCommandPattern(ruby.Launcher + `(?:PROGRAM(rails) (?:test|t|test:\w+)|PROGRAM(minitest))`)
	// Ruby itself counts only if its arguments name tests.
	rubyPattern = runner.NewCommandPattern(`(?:PROGRAM(bundle) exec )?PROGRAM(ruby[\d.]*)`)
	namesTests  = regexp.MustCompile(`_test\.rb|\btest_[^/]*\.rb|rake_test_loader|minitest`)
)

type minitest struct{ ruby.Base }

func (minitest) Name() string    { return "minitest" }
func (minitest) Command() string { return "minitest" }

func (minitest) Match(command []string) int {
	if words := pattern.Match(command); words > 0 || !slices.ContainsFunc(command, namesTests.MatchString) {
		return words
	}
	return rubyPattern.Match(command)
}

func (minitest) Narrow(_ context.Context, session *runner.Session) error {
	_, err := ruby.Install(session, pluginFiles, "cisave_minitest.rb")
	return err
}
