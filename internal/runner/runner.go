// Package runner narrows a test command to a selection, runs it, and reads its results.
//
// Tests are left out by name, and never picked by name. So the runner's own
// configuration and the user's filters still decide what a test is, and one
// that cisave has not heard of runs. Lists go in files, or in batches, so that
// none overflows a command line.
package runner

import (
	"cmp"
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/repo/source"
)

// Runner is a test program that cisave can narrow. Package runners lists the implementations.
type Runner interface {
	// Name is the value of `cisave list --runner`.
	Name() string
	// Command is how people start the runner, for help texts.
	Command() string
	// Language is the language of the tests.
	Language() source.Language
	// SharesProcess reports whether tests run one after another in a process, where their order can change their results.
	SharesProcess() bool
	// Unit returns the name by which a test file is run or left out: its own, its package's or its class's.
	Unit(file string) (name string, runnable bool)
	// ListsTests reports whether the runner can list its own tests, which [Include] needs.
	ListsTests() bool
	// NothingToRun returns the argument that stands for an empty list of tests.
	NothingToRun() string
}

// Unknown stands for a command that cisave cannot narrow. It has no units.
var Unknown Runner = &definition{unit: func(string) string { return "" }}

func (r *definition) Name() string              { return r.name }
func (r *definition) Language() source.Language { return r.language }
func (r *definition) SharesProcess() bool       { return r.sharesProcess }
func (r *definition) Command() string {
	return cmp.Or(map[string]string{"go": "go test", "maven": "mvn"}[r.name], r.name)
}

type definition struct {
	name          string
	language      source.Language
	sharesProcess bool
	// starts matches a command's words, joined by NULs, up to the runner's own arguments.
	starts *regexp.Regexp
	// unit returns the name by which a test file is run or left out, or "" if it is not this runner's.
	unit    func(file string) string
	prepare func(context.Context, *Session) error
	// prepareSkip, unless nil, is called instead of prepare if the whole build is skipped.
	prepareSkip func(context.Context, *Session)
	lists       lists
}

// Definitions lists the runners.
var Definitions = []*definition{goTest, pytest, jest, rspec, maven, gradle}

// Unit returns the name by which a test file is run or left out: its own, its package's or its class's.
func (r *definition) Unit(file string) (name string, runnable bool) {
	if r != nil {
		name = r.unit(file)
	}
	return name, name != ""
}

// commandPattern matches at the start of a command. In the pattern a space
// parts words, and PROGRAM(a|b) stands for a program in any folder. Launchers
// must be listed: one such as docker would hide cisave's files from the runner.
func commandPattern(pattern string) *regexp.Regexp {
	pattern = regexp.MustCompile(`PROGRAM\(([^)]*)\)`).ReplaceAllString(pattern, `(?:[^\x00]*[/\\])?(?:$1)(?:\.exe|\.cmd|\.bat)?`)
	return regexp.MustCompile("^" + strings.ReplaceAll(pattern, " ", `\x00`) + `\x00`)
}

// DetectDefinition returns a command's runner and the number of words that start it, or nil.
func DetectDefinition(command []string) (runner *definition, words int) {
	joined := strings.Join(command, "\x00") + "\x00"
	for _, r := range Definitions {
		if start := r.starts.FindString(joined); start != "" {
			return r, strings.Count(start, "\x00")
		}
	}
	return nil, 0
}

// Selection is one job's share of a plan, in a runner's units.
type Selection struct {
	// SkipBuild means that nothing runs, whatever the runner.
	SkipBuild bool
	// Run is in the order to run.
	Run, Skip []string
	// Unknown says whether tests in neither list run.
	Unknown bool
	// Unguarded holds those of Skip that are left to other shards, which would not fail for losing them.
	Unguarded []string
	// PassedTests counts, for some files in Skip, the tests that are known to pass. A file that turns out to have more runs.
	PassedTests map[string]int
	// Full means that the plan runs every test, in this job or in another shard.
	Full bool
	// Reorder means that tests run in the order of Run. OrderAsked means that the user has asked for that.
	Reorder, OrderAsked bool
	// Files holds every test file that the plan knows, and says whether it is to run, in this job or another.
	Files map[string]bool
	// Compile lists the folders of Go code to compile though no test runs in them. CompileAll adds all that have none.
	Compile    []string
	CompileAll bool
}

// Runs returns a function that reports whether the selection runs a unit.
func (s Selection) Runs() func(unit string) bool {
	run := setOf(s.Run)
	skip := setOf(s.Skip)
	return func(unit string) bool { return run[unit] || (s.Unknown && !skip[unit]) }
}

// withUnguarded is for a command that picks tests by name. Each shard's may pick others, which no shard could see.
func (s Selection) withUnguarded() Selection {
	unguarded := setOf(s.Unguarded)
	s.Run = slices.Concat(s.Run, s.Unguarded)
	s.Skip = slices.DeleteFunc(slices.Clone(s.Skip), func(unit string) bool { return unguarded[unit] })
	s.Unguarded = nil
	s.Unknown = true
	return s
}

func (s Selection) isWhole() bool { return len(s.Skip) == 0 && s.Unknown && !s.Reorder }

func withExtension(extensions ...string) func(string) string {
	return func(file string) string {
		if slices.Contains(extensions, filepath.Ext(file)) {
			return file
		}
		return ""
	}
}

func setOf(items []string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
