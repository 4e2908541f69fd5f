package reach

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/internal/evidence/trace"
)

// tally works out which cases run, once a search has ended.
type tally struct {
	*search
	cases []trace.ID
	// casesByNode holds the cases that use each node. It is worked out on first use.
	casesByNode [][]trace.ID
	// runs holds, by node, why a case runs.
	runs map[trace.ID]*Step
	// mustStart, unless nil, is why the runner has to start.
	mustStart *Step
	// needs holds, by case, others that must run if it does, beyond those that the trace has it come after.
	needs map[trace.ID][]trace.ID
}

func (s *search) tests() *Result {
	t := &tally{search: s, runs: map[trace.ID]*Step{}, needs: map[trace.ID][]trace.ID{}}
	for id := range s.trace.Nodes {
		if s.trace.Nodes[id].Kind == trace.Case {
			t.cases = append(t.cases, trace.ID(id))
		}
	}
	t.findReached()
	t.addPairs()
	t.addLaterCases()
	t.addLoaders()
	t.addSharers()
	t.addUnproven()
	t.addFillers()
	t.addEarlierCases()
	result := &Result{
		Everything: s.everything,
		MustStart:  cmp.Or(t.mustStart, s.collectAll),
		CollectAll: s.collectAll != nil,
		Files:      t.files(),
	}
	result.Describe = sync.OnceValue(func() *features.TracedChange { return t.describe(result.Files) })
	if s.trace.IsStatic {
		result.MayNotCompile = slices.Sorted(maps.Keys(s.toLoad))
	}
	return result
}

// addUnproven adds the cases that were not seen to pass.
func (t *tally) addUnproven() {
	for _, id := range t.cases {
		if t.runs[id] == nil && !t.trace.Nodes[id].Passed {
			t.runs[id] = NoEvidence
		}
	}
}

func (t *tally) findReached() {
	causes := t.causes()
	isExposed := t.exposure()
	isAnyReached := slices.ContainsFunc(causes, func(why *Step) bool { return why != nil })

	for _, id := range t.cases {
		node := &t.trace.Nodes[id]
		declared := t.change.Declared[node.Path]
		switch {
		case t.everything != nil:
			t.runs[id] = t.everything
		case declared != "":
			t.runs[id] = &Step{Text: declared}
		case isAnyReached && isExposed(node):
			if why := firstCause(node, causes); why != nil {
				t.runs[id] = why
			}
		}
	}
}

func (t *tally) addPairs() {
	for _, p := range t.pairs {
		usesFirst := t.casesThatUse(p.first)
		for id := range t.casesThatUse(p.second) {
			if usesFirst[id] && t.runs[id] == nil {
				t.runs[id] = p.why
			}
		}
	}
}

// casesThatUse returns the cases that use any of some nodes.
func (t *tally) casesThatUse(nodes []trace.ID) map[trace.ID]bool {
	if t.casesByNode == nil {
		t.casesByNode = make([][]trace.ID, len(t.trace.Nodes))
		for _, id := range t.cases {
			for used := range t.trace.Nodes[id].Uses.All() {
				t.casesByNode[used] = append(t.casesByNode[used], id)
			}
		}
	}
	cases := map[trace.ID]bool{}
	for _, node := range nodes {
		for _, id := range t.casesByNode[node] {
			cases[id] = true
		}
	}
	return cases
}

// addLoaders makes sure that each file that may no longer load is loaded, by the scope that was seen to load it.
func (t *tally) addLoaders() {
	// Compiling shows that, except for the statements with an effect, which reach all loaders.
	if t.trace.IsStatic {
		return
	}
	// This holds the nodes of which at least one user must run.
	needed := map[trace.ID]*Step{}
	for _, path := range slices.Sorted(maps.Keys(t.toLoad)) {
		load, known := t.ids[trace.Key{Kind: trace.Load, Path: path}]
		if !known {
			continue
		}
		why := &Step{Path: path, Text: fmt.Sprintf("a test must show that %q still loads", path), Cause: t.toLoad[path]}
		needed[load] = why
		for _, user := range t.users[load] {
			scope := t.trace.Nodes[user]
			needed[user] = why
			switch {
			case scope.Kind == trace.Session:
				t.mustStart = why
				delete(needed, load)
			case scope.Kind == trace.Collection && scope.Path == path:
				// A changed test file is collected anyway, and may have only new tests to run.
				delete(needed, user)
			case scope.Kind == trace.Collection:
				setOnce(t.toCollect, scope.Path, why)
			}
		}
	}
	t.runOneUserOfEach(needed)
	if t.mustStart != nil && len(t.runs) == 0 && len(t.cases) > 0 {
		t.runs[slices.MinFunc(t.cases, t.compareSeconds)] = t.mustStart
	}
}

// runOneUserOfEach adds the quickest case that uses each node, unless one that uses it runs already.
func (t *tally) runOneUserOfEach(needed map[trace.ID]*Step) {
	if len(needed) == 0 {
		return
	}
	isNeeded := make([]bool, len(t.trace.Nodes))
	for id := range needed {
		isNeeded[id] = true
	}
	users := map[trace.ID][]trace.ID{}
	for _, id := range t.cases {
		for used := range t.trace.Nodes[id].Uses.All() {
			if isNeeded[used] {
				users[used] = append(users[used], id)
			}
		}
	}
	for _, used := range slices.Sorted(maps.Keys(users)) {
		if !slices.ContainsFunc(users[used], func(id trace.ID) bool { return t.runs[id] != nil }) {
			t.runs[slices.MinFunc(users[used], t.compareSeconds)] = needed[used]
		}
	}
}

func (t *tally) compareSeconds(a, b trace.ID) int {
	return cmp.Compare(t.trace.Nodes[a].Seconds, t.trace.Nodes[b].Seconds)
}

func (t *tally) files() []*TestFile {
	var files []*TestFile
	byPath := map[string]*TestFile{}
	providers := t.providers()
	fileAt := func(path string) *TestFile {
		if byPath[path] == nil {
			collect := cmp.Or(t.everything, t.toCollect[path])
			byPath[path] = &TestFile{Path: path, Collect: collect, Provides: providers[path]}
			files = append(files, byPath[path])
		}
		return byPath[path]
	}

	for id := range t.trace.Nodes {
		if node := &t.trace.Nodes[id]; node.Kind == trace.Collection {
			f := fileAt(node.Path)
			f.Seconds = float64(node.Seconds)
			f.Collect = cmp.Or(t.reached[id], f.Collect)
		}
	}
	for _, id := range t.cases {
		node := &t.trace.Nodes[id]
		f := fileAt(node.Path)
		f.Cases = append(f.Cases, Case{node.Name, t.runs[id], node.Passed, float64(node.Seconds)})
		if t.runs[id] != nil && (f.Collect == nil || node.Passed && !f.hasReachedCase) {
			f.Collect = t.runs[id]
			f.hasReachedCase = node.Passed
		}
		if node.Name == "" {
			last := &f.Cases[len(f.Cases)-1]
			last.Runs = cmp.Or(last.Runs, f.Collect)
		}
	}
	return files
}
