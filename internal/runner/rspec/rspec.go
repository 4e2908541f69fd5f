// Package rspec narrows RSpec. Its unit is a file.
//
// The plug-in in cisave_rspec.rb lets RSpec load every file, and then drops the example groups of those to leave out.
package rspec

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"strconv"

	"github.com/cisave/cisave/internal/repo/source"
	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/filelist"
	"github.com/cisave/cisave/internal/runner/plugin"
)

// Runner is RSpec.
var Runner runner.Runner = rspec{}

//go:embed cisave_rspec.rb
var pluginFiles embed.FS

var pattern = runner.NewCommandPattern(`(?:PROGRAM(bundle) exec )?PROGRAM(rspec)`)

type rspec struct{}

func (rspec) Name() string                    { return "rspec" }
func (rspec) Command() string                 { return "rspec" }
func (rspec) Language() source.Language       { return source.Ruby }
func (rspec) SharesProcess() bool             { return true }
func (rspec) Unit(file string) (string, bool) { return filelist.Unit(file, ".rb") }
func (rspec) Match(command []string) int      { return pattern.Match(command) }
func (rspec) ListsTests() bool                { return true }
func (rspec) NothingToRun() string            { return "--version" }

func (rspec) ReadList(process runner.Process, _, lines []string) []runner.Candidate {
	return filelist.Read(process, lines)
}

func (rspec) Exclusions(process runner.Process, files []string) []string {
	return filelist.Arguments(process, files)
}

func (rspec) Narrow(_ context.Context, session *runner.Session) error {
	installed, err := plugin.Install(session, pluginFiles)
	if err != nil {
		return err
	}
	selection := encodeSelection(plugin.SelectionOf(session))
	if _, err := session.WriteFile("selection.txt", selection); err != nil {
		return err
	}

	session.InsertArgs("--require", installed.Path("cisave_rspec.rb"))
	session.Finish = func(code int) (int, error) {
		_, err := installed.ReadResults(code)
		return code, err
	}
	return nil
}

// encodeSelection returns a list of records. Each is a kind, a key and a value, and all three end in a NUL.
//
// The plug-in cannot read JSON. That would load a library which the examples may not expect, or load it in another
// version than their bundle has.
func encodeSelection(selection plugin.Selection) []byte {
	var records bytes.Buffer
	add := func(kind, key, value string) {
		fmt.Fprintf(&records, "%s\x00%s\x00%s\x00", kind, key, value)
	}

	add("setting", "root", selection.Root)
	add("setting", "unknown", strconv.FormatBool(selection.Unknown))
	add("setting", "reorder", strconv.FormatBool(selection.Reorder))
	for rank, file := range selection.Run {
		add("run", file, strconv.Itoa(rank))
	}
	for _, file := range selection.Skip {
		add("skip", file, "true")
	}
	for file, count := range selection.PassedTests {
		add("passed_tests", file, strconv.Itoa(count))
	}
	return records.Bytes()
}
