// Package reach finds the tests that a change can reach, by a suite's trace. It knows no language, and touches no file.
//
// Start reading at [Index.Of]. The work has these parts:
//
//   - edits.go compares the two versions of each changed file of code.
//   - spread.go follows each edit through names, to the functions and statements that may now behave differently.
//   - classes.go follows an edit of a member to the users of its class.
//   - state.go, registries.go and loaders.go follow it where no name shows: into caches and registries, and to all
//     who load a file. callers.go and readers.go help them.
//   - tests.go finds the cases that used any of that, and order.go adds those that hand state on to them.
//   - isolation.go and static.go have the rules for the traces with those traits.
//   - describe.go measures how closely each case that runs is tied to the change, for a model.
//
// docs/evidence.md gives the rules in words.
package reach

import (
	"fmt"
	"slices"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/internal/evidence/trace"
)

// Change is how the files and the environment differ from those of a trace.
type Change struct {
	// Sources holds the changed files of code, whether the trace has them or not.
	Sources []SourceChange
	// Inputs holds the nodes whose state differs, each with a cause for people, which may be empty.
	Inputs map[trace.ID]string
	// Declared holds the test files that the user says must run, each with the reason.
	Declared map[string]string
	// Exists reports whether the project has a file of code for a module, loaded or not.
	Exists func(module trace.Symbol) bool
	// AddsFiles means that some file is new, of any kind.
	AddsFiles bool
	// Data, unless empty, is a changed file that is no code, and that the command may notice.
	Data string
}

// SourceChange is two versions of a file. Either is nil if the file was absent, or Old if it was never loaded.
type SourceChange struct {
	Path     string
	Old, New *trace.Source
	// IsLoaded means that the runner will load the file, even if no other file does.
	IsLoaded bool
}

// Result says what must run.
type Result struct {
	// Everything, unless nil, is why no test can be left out.
	Everything *Step
	// MustStart, unless nil, is why the runner has to start, even if it has no test to run.
	MustStart *Step
	// CollectAll means that the runner must load every test file, even if it runs nothing in it.
	CollectAll bool
	// Files holds the files that the runner collected, in the trace's order.
	Files []*TestFile
	// MayNotCompile holds the files of a static trace that have changed, or that name something which has.
	MayNotCompile []string
	// Describe returns what a model needs to tell which of the cases that run are likely to fail.
	Describe func() *features.TracedChange
}

// TestFile is a file in which the runner has looked for tests.
type TestFile struct {
	Path string
	// Collect, unless nil, is why the runner must load the file. It is set if any case runs.
	Collect *Step
	// Provides means that loading the file does something that other files' tests may rely on.
	Provides bool
	Cases    []Case
	// Seconds is the time that loading it took.
	Seconds float64

	// hasReachedCase means that Collect is the reason of a case that the change reaches, which says most.
	hasReachedCase bool
}

// IsOneCase reports whether the runner cannot tell the file's tests apart, so that they run or are left out together.
func (f *TestFile) IsOneCase() bool { return len(f.Cases) == 1 && f.Cases[0].Name == "" }

// Case is one test.
type Case struct {
	Name string
	// Runs is nil if the test can be left out.
	Runs *Step
	// HasEvidence is false for a test that was not seen to pass, which always runs.
	HasEvidence bool
	Seconds     float64
}

// Step is one link in a chain from a change to a test.
type Step struct {
	// Path and Line say where it is, as far as that is known.
	Path string
	Line int
	Text string
	// Cause is nil for the change itself.
	Cause *Step
}

// NoEvidence is the reason why a test runs that was skipped, or that no shard ran.
var NoEvidence = &Step{Text: "a test in it was not seen to pass"}

// Chain returns the steps from the change up to this one.
func (s *Step) Chain() []*Step {
	var steps []*Step
	for step := s; step != nil; step = step.Cause {
		steps = append(steps, step)
	}
	slices.Reverse(steps)
	return steps
}

// Origin returns the first step of the chain.
func (s *Step) Origin() *Step { return s.Chain()[0] }

func (s *Step) String() string {
	if s.Line == 0 {
		return s.Text
	}
	return fmt.Sprintf("%s (%q, line %d)", s.Text, s.Path, s.Line)
}

// Index is a trace that has been prepared for searches.
type Index struct {
	trace *trace.Trace
	code  *code
	ids   map[trace.Key]trace.ID
	// users holds the nodes, other than cases, that use each node.
	users [][]trace.ID
	// These hold the names of the nodes of those kinds, by path.
	survivors, mutated map[string][]string
	mutatedNames       map[trace.Symbol]bool
}

// NewIndex prepares a trace, which must not change afterwards.
func NewIndex(t *trace.Trace) *Index {
	index := &Index{
		trace:     t,
		ids:       make(map[trace.Key]trace.ID, len(t.Nodes)/2),
		users:     make([][]trace.ID, len(t.Nodes)),
		survivors: map[string][]string{},
		mutated:   map[string][]string{},

		mutatedNames: map[trace.Symbol]bool{},
	}
	for i := range t.Nodes {
		node := &t.Nodes[i]
		if node.Kind == trace.Case {
			continue
		}
		if node.Kind == trace.Survivor {
			index.survivors[node.Path] = append(index.survivors[node.Path], node.Name)
		}
		if node.Kind == trace.Mutated {
			index.mutated[node.Path] = append(index.mutated[node.Path], node.Name)
			index.mutatedNames[trace.SymbolOf(node.Name)] = true
		}
		index.ids[node.Key] = trace.ID(i)
		for used := range node.Uses.All() {
			index.users[used] = append(index.users[used], trace.ID(i))
		}
	}
	index.code = newCode(t, index.ids)
	return index
}

// Of returns what a change reaches.
func (index *Index) Of(change Change) *Result {
	s := newSearch(index, change)
	for id := range index.trace.Nodes {
		if cause, changed := change.Inputs[trace.ID(id)]; changed {
			s.changeInput(trace.ID(id), cause)
		}
	}
	s.changeSources()
	s.reachSearchers()
	s.reachEarlyReaders()
	s.finish()
	return s.tests()
}
