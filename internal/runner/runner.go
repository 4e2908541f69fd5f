// Package runner narrows a test command to a selection, runs it, and reads its results.
//
// Tests are left out by name, and never picked by name. So the runner's own
// configuration and the user's filters still decide what a test is, and one
// that cisave has not heard of runs. Lists go in files, or in batches, so that
// none overflows a command line.
package runner

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/source"
)

// Runner is a test program that cisave can narrow.
type Runner struct {
	Name     string
	Language source.Language
	// starts matches a command's words, joined by NULs, up to the runner's own arguments.
	starts *regexp.Regexp
	// unit returns the name by which a test file is run or left out, or "" if it is not this runner's.
	unit func(file string) string
	// partialFlags make the tests that run depend on something other than the command. A plug-in can tell that by itself.
	partialFlags []string
	prepare      func(context.Context, *Session) error
	lists        lists
}

// All lists the runners.
var All = []*Runner{goTest, pytest, jest, rspec, maven, gradle}

// Unit returns the name by which a test file is run or left out: its own, its package's or its class's.
func (r *Runner) Unit(file string) (name string, runnable bool) {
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

// Detect returns a command's runner and the number of words that start it, or nil.
func Detect(command []string) (runner *Runner, words int) {
	joined := strings.Join(command, "\x00") + "\x00"
	for _, r := range All {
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
	// Reorder is false for a full run, which is the suite as its authors run it, unless they ask otherwise.
	Reorder bool
	// Files holds every test file that the plan knows.
	Files map[string]bool
	// Compile lists the folders of Go code to compile though no test runs in them. CompileAll adds all that have none.
	Compile    []string
	CompileAll bool
}

func (s Selection) isWhole() bool { return len(s.Skip) == 0 && s.Unknown && !s.Reorder }

// hasFlag matches -flag and -flag=value.
func hasFlag(args []string, flags ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return slices.Contains(flags, name)
	})
}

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
