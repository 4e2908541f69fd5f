package runner

import (
	"slices"

	"github.com/cisave/cisave/internal/evidence/trace"
)

// Selection is one job's share of a plan, in a runner's units.
type Selection struct {
	// SkipBuild means that nothing runs, whatever the runner.
	SkipBuild bool
	// Run holds the units to run, in order.
	Run []string
	// Skip holds the units to leave out.
	Skip []string
	// RunUnknown says whether the tests that are in neither Run nor Skip run.
	RunUnknown bool
	// Unguarded holds the units of Skip that are left to other shards, where no check would notice if they did not run.
	Unguarded []string
	// PassedTests counts, for some files in Skip, the tests that are known to pass.
	// A file that turns out to have more tests runs.
	PassedTests map[string]int
	// SkipCases holds, by file, the cases to leave out of files that run. A trace has named them.
	SkipCases map[string][]string
	// Uncollected holds the files that the runner need not even load.
	Uncollected []string
	// Trace asks a [Tracer] to record what each test uses.
	Trace bool
	// Installation is what the tracer has said of the command, or zero if it was not asked. Trace needs it.
	Installation trace.Installation
	// Full means that the plan runs every test, in this job or in another shard.
	Full bool
	// Reorder means that tests run in the order of Run.
	Reorder bool
	// OrderAsked means that the user has asked for cisave's order, which then replaces an order of the user's own.
	OrderAsked bool
	// Files holds every test file that the plan knows, and says whether it is to run, in this job or another.
	Files map[string]bool
	// Compile lists folders of code that must be compiled even if no test runs in them.
	// It matters only to a runner that compiles just what it tests.
	Compile []string
	// CompileAll adds to Compile every folder that has no tests.
	CompileAll bool
}

// Runs returns a function that reports whether the selection runs a unit.
func (s Selection) Runs() func(unit string) bool {
	run := SetOf(s.Run)
	skip := SetOf(s.Skip)
	return func(unit string) bool {
		return run[unit] || (s.RunUnknown && !skip[unit])
	}
}

// IsWhole reports whether the selection neither leaves a test out nor changes the order.
func (s Selection) IsWhole() bool {
	return !s.leavesOut() && s.RunUnknown && !s.Reorder
}

func (s Selection) leavesOut() bool { return len(s.Skip) > 0 || len(s.SkipCases) > 0 }

// isEmpty reports whether the selection runs no test at all.
func (s Selection) isEmpty() bool {
	return len(s.Run) == 0 && !s.RunUnknown
}

// withUnguarded returns a selection that also runs the unguarded units and the unknown tests.
func (s Selection) withUnguarded() Selection {
	unguarded := SetOf(s.Unguarded)
	s.Run = slices.Concat(s.Run, s.Unguarded)
	s.Skip = slices.DeleteFunc(slices.Clone(s.Skip), func(unit string) bool { return unguarded[unit] })
	s.Unguarded = nil
	s.RunUnknown = true
	return s
}

// SetOf returns a set of the given names, which is never nil.
func SetOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
