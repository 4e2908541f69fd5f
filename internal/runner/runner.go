// Package runner narrows a test command to a selection of tests, runs it, and reads its results.
//
// Start reading at [Runner], the interface that each test program implements in a package of its own. Package runners
// lists the implementations. There are two ways to use one:
//
//   - [Prepare] returns a [Session], which runs the user's command with the runner's additions.
//   - [Include] and [Exclude] write lists of tests, for a pipeline that starts the test program itself.
//
// Tests are left out by name, and never picked by name. So the runner's own configuration and the user's filters still
// decide what a test is, and a test that cisave has not heard of runs. Lists go in files or in batches, so that none
// overflows a command line.
package runner

import (
	"context"

	"github.com/cisave/cisave/internal/repo/source"
)

// Runner is a test program that cisave can narrow. An implementation has no state, and can be compared with ==.
// It may also implement [Lister] and [SkipPreparer].
type Runner interface {
	// Name is the value of `cisave list --runner`.
	Name() string
	// Command is how people start the runner, for help texts.
	Command() string
	// Language is the language of the tests.
	Language() source.Language
	// SharesProcess reports whether test files run one after another in one process, where their order can change
	// their results. Such tests are reordered only on request.
	SharesProcess() bool
	// Unit returns the name by which a test file is run or left out: its own, its package's or its class's.
	// The file is a path from the repository's root. If it is not this runner's, the results are "" and false.
	Unit(file string) (name string, runnable bool)

	// Match returns the number of words at the start of a command that start this runner, or zero if the command is
	// another program's. The remaining words are the runner's own arguments. [CommandPattern] helps to implement it.
	Match(command []string) (words int)
	// Narrow changes a new session so that it runs only its selection, and arranges for the results to be read.
	// After an error the command runs exactly as the user gave it, and the error's text is shown as the reason.
	Narrow(ctx context.Context, session *Session) error

	// Exclusions returns the lines with which a pipeline can tell the runner to leave units out.
	// A unit that cannot be named safely must get no line, so that it runs.
	Exclusions(process Process, units []string) []string
	// ListsTests reports whether the runner can list its own tests. If it can, it must implement [Lister].
	ListsTests() bool
	// NothingToRun returns an argument with which the runner runs no test and succeeds.
	// It stands for an empty list, with which most runners would run every test.
	NothingToRun() string
}

// Lister is a [Runner] that can print a list of its own tests.
type Lister interface {
	// ReadList returns one candidate for each line of that list, in order. The units are those that the plan knows.
	ReadList(process Process, units, lines []string) []Candidate
}

// Picker is a [Runner] that cannot list its tests, and names those to run in another form than those to leave out.
type Picker interface {
	// Inclusions returns the arguments that run some units.
	Inclusions(process Process, units []string) []string
}

// SkipPreparer is a [Runner] that has something to do even if the whole build is skipped, such as to leave a file that
// later steps of the pipeline expect.
type SkipPreparer interface {
	// PrepareSkip is called instead of Narrow, with a session that has no commands.
	PrepareSkip(ctx context.Context, session *Session)
}

// CannotNarrow is the reason why a command runs whole, where that is nobody's fault.
// Its text continues the sentence "the command runs whole: ".
type CannotNarrow string

func (reason CannotNarrow) Error() string { return string(reason) }

// Unknown stands for a command that cisave cannot narrow. It has no name and no units.
var Unknown Runner = unknown{}

type unknown struct{}

func (unknown) Name() string                          { return "" }
func (unknown) Command() string                       { return "" }
func (unknown) Language() source.Language             { return source.NotCode }
func (unknown) SharesProcess() bool                   { return false }
func (unknown) Unit(string) (string, bool)            { return "", false }
func (unknown) Match([]string) int                    { return 0 }
func (unknown) Exclusions(Process, []string) []string { return nil }
func (unknown) ListsTests() bool                      { return false }
func (unknown) NothingToRun() string                  { return "" }

func (unknown) Narrow(context.Context, *Session) error {
	return CannotNarrow("cisave does not know this runner")
}
