package reach

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cisave/cisave/internal/evidence/trace"
)

// search holds the state of one call of [Index.Of].
type search struct {
	*Index
	change Change
	// queue holds the work that is left. It is done in order, so that each chain is as short as can be.
	queue []func()
	// done holds the work that has been queued once, and need not be again.
	done map[task]bool

	// reached holds, by node, why it may now behave differently.
	reached []*Step
	// marked holds the nodes whose tests run, although what was made from them when a file loaded is as it was.
	marked map[trace.ID]*Step
	// toCollect holds the test files that may have other tests now, and toLoad the files that must be seen to load.
	toCollect, toLoad map[string]*Step
	// collectAll, unless nil, is why the trace no longer shows which test file loads what.
	collectAll *Step
	// everything, unless nil, is why no test can be left out.
	everything *Step

	// changed holds the new version of each changed file that may be loaded, and before the old one.
	changed, before map[string]*file
	pairs           []pair
	// readsEarly holds the files of a static trace that may read a changed one as they are loaded.
	readsEarly map[string]bool
	// keepers holds the functions with state that may turn out to be above the change.
	keepers []keeper
	// starts holds, by node, why its callers may get another result. callees holds the calls that lead to such nodes.
	starts  []*Step
	callees [][]trace.ID
	// edits holds the definitions that the search has started from, and origins the place of each by its first step.
	edits   []*definition
	origins map[*Step]int
	// climbed says, by node, whether its callers have been looked at.
	climbed []bool
}

// task identifies a piece of work. Only the fields that it needs are set.
type task struct {
	action action
	path   string
	key    string
	symbol trace.Symbol
}

type action int

const (
	runStatement action = iota
	describeStatement
	spreadName
	readState
	fillRegistry
	spreadMember
	spreadForeignMember
	reachLoadersOf
	scanForRegistries
)

func newSearch(index *Index, change Change) *search {
	return &search{
		Index:     index,
		change:    change,
		done:      map[task]bool{},
		reached:   make([]*Step, len(index.trace.Nodes)),
		starts:    make([]*Step, len(index.trace.Nodes)),
		callees:   make([][]trace.ID, len(index.trace.Nodes)),
		climbed:   make([]bool, len(index.trace.Nodes)),
		marked:    map[trace.ID]*Step{},
		toCollect: map[string]*Step{},
		toLoad:    map[string]*Step{},
		before:    map[string]*file{},
		changed:   map[string]*file{},

		readsEarly: map[string]bool{},
		origins:    map[*Step]int{},
	}
}

// isNew reports whether a task is asked for for the first time.
func (s *search) isNew(t task) bool {
	if s.done[t] {
		return false
	}
	s.done[t] = true
	return true
}

func (s *search) later(work func()) { s.queue = append(s.queue, work) }

func (s *search) finish() {
	for len(s.queue) > 0 && s.everything == nil {
		work := s.queue[0]
		s.queue = s.queue[1:]
		work()
		if len(s.queue) == 0 {
			s.reachKeepers()
		}
	}
}

// causes returns, by node, why the tests that use it run.
func (s *search) causes() []*Step {
	causes := slices.Clone(s.reached)
	for id, why := range s.marked {
		causes[id] = cmp.Or(causes[id], why)
	}
	return causes
}

// firstCause returns why a case runs, or nil if it uses nothing that has been reached.
func firstCause(test *trace.Node, causes []*Step) *Step {
	for used := range test.Uses.All() {
		if causes[used] != nil {
			return causes[used]
		}
	}
	return nil
}

func (s *search) reachEverything(why *Step) {
	if s.everything == nil {
		s.everything = why
	}
}

func (s *search) changeInput(id trace.ID, cause string) {
	key := s.trace.Nodes[id].Key
	if cause == "" {
		cause = key.String() + " changed"
	}
	s.reachNode(id, &Step{Path: key.Path, Text: cause})
}

// reachKey is [search.reachNode] for a node that the trace may lack.
func (s *search) reachKey(key trace.Key, why *Step) {
	if id, known := s.ids[key]; known {
		s.reachNode(id, why)
	}
}

// reachNode notes that a node may behave differently, and so may all that used it.
func (s *search) reachNode(id trace.ID, why *Step) {
	if s.reached[id] != nil {
		return
	}
	s.reached[id] = why
	if s.trace.Nodes[id].Kind == trace.Session {
		s.reachEverything(why)
	}
	s.later(func() {
		for _, user := range s.users[id] {
			s.reachUser(user, why)
		}
		s.climbFrom(id, why)
	})
}

func (s *search) reachUser(user trace.ID, why *Step) {
	if d := s.code.byNode[user]; d != nil {
		s.reachDefinition(d, d.step(why, "used that when its file was loaded"))
		return
	}
	if s.reached[user] == nil {
		key := s.trace.Nodes[user].Key
		s.reachNode(user, &Step{Path: key.Path, Text: key.String() + " used that", Cause: why})
	}
}

// step returns a step that says something of the definition.
func (d *definition) step(cause *Step, predicate string) *Step {
	return &Step{Path: d.file.path, Line: d.Line, Text: fmt.Sprintf("%s %s", d.label(), predicate), Cause: cause}
}

func (d *definition) label() string {
	switch d.Form {
	case trace.Function:
		return "the function " + d.Name
	case trace.Declaration, trace.TestDeclaration:
		return "the declaration of " + d.Name
	case trace.Class:
		return "the class " + d.Name
	case trace.Import, trace.Dependency:
		return "the import of " + d.Name
	case trace.Assignment:
		return "the variable " + d.Name
	case trace.Script:
		return "the script"
	case trace.Note:
		return fmt.Sprintf("%s of %q", d.Name, d.file.path)
	case trace.Statement:
		return "a statement"
	default:
		return d.Name
	}
}

// setOnce keeps the first reason for a file.
func setOnce(reasons map[string]*Step, path string, why *Step) {
	if reasons[path] == nil {
		reasons[path] = why
	}
}

// markOnly reaches the tests and the fixtures that used a node, and nothing that was made from it when a file loaded.
func (s *search) markOnly(id trace.ID, why *Step) {
	if s.marked[id] != nil {
		return
	}
	s.marked[id] = why
	for _, user := range s.users[id] {
		if s.code.byNode[user] == nil {
			s.reachUser(user, why)
		}
	}
}
