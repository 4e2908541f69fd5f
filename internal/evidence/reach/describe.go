package reach

// This file measures how closely each case that runs is tied to the change. It leaves no case out, so a name that it
// takes for another's costs a model some accuracy, and nothing else.

import (
	"cmp"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/internal/evidence/trace"
)

// describer holds what is worked out once for all cases.
type describer struct {
	*tally
	// nodes is indexed by node.
	nodes []nodeFacts
	// links holds the results of linkOf.
	links map[*Step]link
	// places holds, for each of the search's edits, its place in the description, inTests or anyEdit.
	places []int
}

// nodeFacts says how one node is tied to the change.
type nodeFacts struct {
	// link is zero unless the node has been reached.
	link
	// calls is one more than the number of calls from it down to an edit, or zero if it leads to none.
	calls                    int
	isEdited, isInEditedFile bool
}

// link is the length of a chain, and where it starts.
type link struct {
	length int
	// edit is a place in the description's edits, or one of the constants below.
	edit int
}

const (
	// elsewhere is an input, a whole file, or no change at all.
	elsewhere = -1
	inTests   = -2
	// anyEdit is what every edit of a file may change, such as the numbers of its lines.
	anyEdit = -3
)

func (t *tally) describe(files []*TestFile) *features.TracedChange {
	d := &describer{tally: t, nodes: make([]nodeFacts, len(t.trace.Nodes)), links: map[*Step]link{}}
	change := &features.TracedChange{Edits: d.placeEdits()}
	for id, why := range t.causes() {
		d.nodes[id].link = d.linkOf(why)
	}
	d.markEdits()
	d.markCallers()
	d.addCases(change, files)
	return change
}

// placeEdits returns those outside the tests. A function and its declaration count as one.
func (d *describer) placeEdits() []features.TracedEdit {
	var edits []features.TracedEdit
	known := map[features.TracedEdit]int{}
	for _, edited := range d.edits {
		edit := features.TracedEdit{Path: edited.file.path, Name: edited.Name}
		if edited.file.hasTests {
			known[edit] = inTests
		} else if edited.Form == trace.Note {
			known[edit] = anyEdit
		}
		if _, isKnown := known[edit]; !isKnown {
			known[edit] = len(edits)
			edits = append(edits, edit)
		}
		d.places = append(d.places, known[edit])
	}
	return edits
}

func (d *describer) linkOf(step *Step) link {
	if step == nil {
		return link{}
	}
	if known, isKnown := d.links[step]; isKnown {
		return known
	}
	found := link{edit: elsewhere}
	if step.Cause != nil {
		found = d.linkOf(step.Cause)
	} else if edit, isEdit := d.origins[step]; isEdit {
		found.edit = d.places[edit]
	}
	found.length++
	d.links[step] = found
	return found
}

func (d *describer) markEdits() {
	for _, edited := range d.edits {
		if edited.isInTrace {
			d.nodes[edited.node].isEdited = true
		}
	}
	for _, f := range d.before {
		for _, neighbour := range f.definitions {
			if neighbour.isInTrace {
				d.nodes[neighbour.node].isInEditedFile = true
			}
		}
	}
}

// markCallers goes up from the edits, through the callers that the trace has and the code that names a function.
func (d *describer) markCallers() {
	var queue []*definition
	calls := map[*definition]int{}
	add := func(caller *definition, count int) {
		if caller == nil || calls[caller] != 0 {
			return
		}
		calls[caller] = count
		queue = append(queue, caller)
		if caller.isInTrace && d.nodes[caller.node].calls == 0 {
			d.nodes[caller.node].calls = count
		}
	}
	for _, edited := range d.edits {
		if !edited.file.hasTests {
			add(edited, 1)
		}
	}

	followed := map[trace.Symbol]bool{}
	for i := 0; i < len(queue); i++ {
		callee := queue[i]
		for _, caller := range d.callersOf(callee, followed) {
			add(caller, calls[callee]+1)
		}
	}
}

// callersOf may return nil among the callers. followed holds the names whose mentions have been returned before.
func (d *describer) callersOf(callee *definition, followed map[trace.Symbol]bool) []*definition {
	var callers []*definition
	if callee.isInTrace {
		for caller := range d.trace.Nodes[callee.node].Callers.All() {
			callers = append(callers, d.code.byNode[caller])
		}
	}
	name := callee.symbol()
	if callee.IsConstructor {
		name = trace.SymbolOf(callee.Class)
	}
	if followed[name] {
		return callers
	}
	followed[name] = true
	for _, m := range d.code.mentions[name] {
		if m.by.Form != trace.Import && (m.by.isInTrace || !m.by.Form.IsCalled()) {
			callers = append(callers, m.by)
		}
	}
	return callers
}

func (d *describer) addCases(change *features.TracedChange, files []*TestFile) {
	// A file that is one case runs if it is collected, for whatever reason.
	collects := map[string]*Step{}
	for _, f := range files {
		if f.IsOneCase() {
			collects[f.Path] = f.Cases[0].Runs
		}
	}
	places := map[trace.ID]int{}
	var running []trace.ID
	for _, id := range d.cases {
		node := &d.trace.Nodes[id]
		if why := cmp.Or(d.runs[id], collects[node.Path]); why != nil {
			places[id] = len(running)
			running = append(running, id)
			change.Cases = append(change.Cases, d.describeCase(node, why))
		}
	}
	for place, id := range running {
		for _, needed := range slices.AppendSeq(slices.Clip(d.needs[id]), d.trace.Nodes[id].After.All()) {
			if other, runs := places[needed]; runs {
				change.Cases[place].Needs = append(change.Cases[place].Needs, other)
			}
		}
	}
}

// describeCase requires a case that is reached from anything but an edit of the project's own code, since the faults
// that models learn from are all such edits.
func (d *describer) describeCase(node *trace.Node, why *Step) features.TracedCase {
	c := features.TracedCase{
		Test:     datasets.TestID{File: node.Path, Case: node.Name},
		Seconds:  float64(node.Seconds),
		Required: !node.Passed || d.change.Declared[node.Path] != "",
	}
	// A changed file that is one case may hold new tests.
	c.Required = c.Required || (node.Name == "" && d.changed[node.Path] != nil)
	leavesSight := false
	addLink(&c, d.linkOf(why))
	for used := range node.Uses.All() {
		facts := &d.nodes[used]
		if facts.length > 0 && d.trace.Nodes[used].Kind == trace.Outside {
			leavesSight = true
		} else if facts.length > 0 {
			addLink(&c, facts.link)
			c.Required = c.Required || facts.edit == elsewhere
		}
		if function := d.code.byNode[used]; function != nil {
			addFunction(&c, facts, function.file.hasTests)
		}
	}
	// Another process may have used any changed file, and nothing shows how closely.
	c.Required = c.Required || (leavesSight && d.change.Data != "")
	return c
}

func addLink(c *features.TracedCase, found link) {
	if c.Chain == 0 || found.length < c.Chain {
		c.Chain = found.length
	}
	c.Required = c.Required || found.edit == inTests
	if found.edit >= 0 && !slices.Contains(c.Edits, found.edit) {
		c.Edits = append(c.Edits, found.edit)
	}
}

func addFunction(c *features.TracedCase, facts *nodeFacts, isOfTests bool) {
	if isOfTests {
		if calls := facts.calls - 1; calls > 0 && (c.Calls == 0 || calls < c.Calls) {
			c.Calls = calls
		}
		return
	}
	c.Functions++
	if facts.isEdited {
		c.EditedFunctions++
	}
	if facts.length > 0 {
		c.ReachedFunctions++
	}
	if facts.isInEditedFile {
		c.FunctionsInEditedFiles++
	}
}
