package features

import "github.com/cisave/cisave/datasets"

// TracedChange is what a trace shows of a change, and of the tests that it reaches.
type TracedChange struct {
	// Edits holds the definitions outside the tests that are new, changed or gone.
	Edits []TracedEdit
	// Cases holds the tests that evidence selects, in the order in which the trace ran them.
	Cases []TracedCase
}

// TracedEdit is one edited definition.
type TracedEdit struct{ Path, Name string }

// TracedCase is one test. Its case is empty if the runner can only run its file whole.
type TracedCase struct {
	Test    datasets.TestID
	Seconds float64
	// Required means that no prediction may leave it out, since it runs for a reason that no model has learnt about.
	Required bool
	// Needs holds the places of the cases whose leftovers it may use.
	Needs []int
	// Edits holds the places of the edits that it was reached from. It is empty if any of them may reach it.
	Edits []int

	// Chain is the number of steps from the nearest edit to something that it used.
	Chain int
	// Calls is the least number of calls from its own code to an edit, or zero if no such way is known.
	Calls int
	// These count the project's functions that it entered: all of them, the edited ones, those that the change reaches,
	// and those in the edited files.
	Functions, EditedFunctions, ReachedFunctions, FunctionsInEditedFiles int
}

// Cost is the [CaseCost] of its time.
func (c *TracedCase) Cost() float64 { return CaseCost(c.Seconds) }

// CaseCost returns a case's time, but never zero. Reports round it, and no test is really free.
func CaseCost(seconds float64) float64 {
	const leastSeconds = 1e-4
	return max(seconds, leastSeconds)
}
