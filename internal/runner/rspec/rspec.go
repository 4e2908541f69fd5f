// Package rspec narrows and traces RSpec. Its unit is a file.
//
// The plug-in in cisave_rspec.rb lets RSpec load every file, and then drops the example groups of those to leave out.
package rspec

import (
	"context"
	"embed"

	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/ruby"
)

// Runner is RSpec.
var Runner runner.Tracer = rspec{}

//go:embed cisave_rspec.rb
var pluginFiles embed.FS

var pattern = runner.NewCommandPattern(ruby.Launcher + `PROGRAM(rspec)`)

type rspec struct{ ruby.Base }

func (rspec) Name() string               { return "rspec" }
func (rspec) Command() string            { return "rspec" }
func (rspec) Match(command []string) int { return pattern.Match(command) }

func (rspec) Narrow(_ context.Context, session *runner.Session) error {
	installed, err := ruby.Install(session, pluginFiles, "")
	if err != nil {
		return err
	}
	session.InsertArgs("--require", installed.Path("cisave_rspec.rb"))
	return nil
}
