package features

// History is what the earlier builds of one suite have shown. It is a fold over their runs.
// The zero value has seen none.
//
// It is not safe for concurrent use, even for reading, since it remembers the name of any test that it is asked about.
type History struct {
	state snapshot
}

// Observe learns from the next build.
func (h *History) Observe(run Run) {
	state := &h.state
	arrival := state.Subjects.arrive(run)
	line := state.Lines.get(run.Line)

	line.countReduced(run)
	state.Builds.observe(run, &line.Tally)
	state.Misses.observe(run)
	if run.AlreadyPassed {
		h.adoptPass(run, &line, arrival)
	}
	if !run.Skipped {
		state.Tests.observe(run)
		state.Subjects.observe(run)
		closedFailure := line.trackOpenFailure(run, arrival)
		// That some tests passed says nothing of the whole build, unless they were the ones that were failing.
		if run.isFull() || run.Failed || closedFailure {
			state.Verdicts.observe(run, &line.Verdict)
		}
	}
	state.Lines.set(run.Line, line)
}

// Clone returns a history that goes on independently of this one. The two must not be used at the same time.
func (h *History) Clone() *History {
	return &History{state: snapshot{
		Lines:    h.state.Lines.clone(),
		Subjects: h.state.Subjects.clone(),
		Builds:   h.state.Builds.clone(),
		Verdicts: h.state.Verdicts.clone(),
		Tests:    h.state.Tests.clone(),
		Misses:   h.state.Misses,
	}}
}

// put sets a value in a map that may be nil, as those of a new or a decoded history are.
func put[Map ~map[Key]Value, Key comparable, Value any](into *Map, key Key, value Value) {
	if *into == nil {
		*into = Map{}
	}
	(*into)[key] = value
}
