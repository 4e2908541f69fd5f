package insight

// This file says why some tests run, or why they need not.

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/evidence/reach"
	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/runner"
)

// Group is some tests of which the same can be said.
type Group struct {
	Tests []string `json:"tests"`
	// Runs is what `cisave run` would do. It may differ from what the trace says, such as when a guard fires.
	Runs bool `json:"runs"`
	// Overruled says why it differs, or is empty.
	Overruled string `json:"overruled,omitempty"`
	// Chain leads from the change to the first of the tests. It is empty if the trace vouches for them.
	Chain []Link `json:"chain"`
	// Used is nil unless the trace vouches for them.
	Used *Usage `json:"used,omitempty"`
}

// Usage counts what some tests and their fixtures were seen to use.
type Usage struct {
	Functions int `json:"functions"`
	// Files counts those that hold the functions, and those that were read.
	Files int `json:"files"`
}

// notInTrace is the reason why a new test runs.
var notInTrace = &reach.Step{}

func findFile(files []*reach.TestFile, file string) *reach.TestFile {
	i := slices.IndexFunc(files, func(f *reach.TestFile) bool { return f.Path == file })
	if i < 0 {
		return &reach.TestFile{Path: file}
	}
	return files[i]
}

// casesIn returns a file's cases as the change leaves them, and the tests in it that the trace does not have.
func (x *explainer) casesIn(file string) []reach.Case {
	cases := slices.Clone(findFile(x.Verdict.Files, file).Cases)
	if everything := x.Verdict.Everything; everything != nil {
		cases = slices.Clone(findFile(x.known, file).Cases)
		for i := range cases {
			cases[i].Runs = everything
		}
	}

	added := newTestsIn(x.Difference.Sources)[file]
	for _, function := range slices.Sorted(maps.Keys(added)) {
		cases = append(cases, reach.Case{Name: strings.ReplaceAll(function, ".", "::"), Runs: notInTrace})
	}
	return cases
}

// explainTest takes the name of a case, of a function with parameters, or of a class.
func (x *explainer) explainTest(file, name string) error {
	if !x.result.Traced {
		return fmt.Errorf("the suite %q was watched and not traced, so ask about a file", x.result.Suite)
	}
	all := x.casesIn(file)
	cases := slices.DeleteFunc(slices.Clone(all), func(test reach.Case) bool { return test.Name != name })
	if len(cases) == 0 {
		function := withoutParameters(name)
		cases = slices.DeleteFunc(all, func(test reach.Case) bool {
			return withoutParameters(test.Name) != function && !strings.HasPrefix(test.Name, function+"::")
		})
		if function != name {
			x.notef("A trace numbers a test's cases and keeps no parameters, so this covers all cases of %s.", function)
		}
	}
	if len(cases) == 0 {
		const text = "the trace has no test %q in %q, so it would run if the command collects it; " +
			"`cisave explain %s` lists those that it has"
		return fmt.Errorf(text, name, file, file)
	}
	x.result.Tests = x.groupsOf(file, cases)
	return nil
}

// groupsOf groups a file's cases by their reason, those that run first. It never returns nil.
func (x *explainer) groupsOf(file string, cases []reach.Case) []Group {
	groups := []Group{}
	places := map[*reach.Step]int{}
	var vouched []string
	for _, test := range cases {
		if _, seen := places[test.Runs]; !seen {
			places[test.Runs] = len(groups)
			groups = append(groups, x.newGroup(file, test))
		}
		group := &groups[places[test.Runs]]
		group.Tests = append(group.Tests, testName(file, test.Name))
		if test.Runs == nil {
			vouched = append(vouched, test.Name)
		}
	}
	if len(vouched) == 0 {
		return groups
	}
	last := groups[places[nil]]
	last.Used = x.usageOf(file, vouched)
	return append(slices.Delete(groups, places[nil], places[nil]+1), last)
}

// newGroup returns a group without tests, for those that have the reason of this one.
func (x *explainer) newGroup(file string, test reach.Case) Group {
	group := Group{Chain: x.chainTo(file, test)}
	var reason string
	group.Runs, reason = x.planFor(file, test)
	if group.Runs != (test.Runs != nil) {
		group.Overruled = reason
	}
	return group
}

// chainTo returns the steps from the change to a case, the case included. It is empty if the case need not run.
func (x *explainer) chainTo(file string, test reach.Case) []Link {
	end := Link{Path: file, Line: x.lineOf(file, test.Name), Text: cmp.Or(test.Name, "the file")}
	switch test.Runs {
	case nil:
		return []Link{}
	case reach.NoEvidence:
		end.Text += " was not seen to pass"
		return []Link{end}
	case notInTrace:
		end.Text += " is new"
		return []Link{end}
	default:
		end.Text = "that reaches " + end.Text
		return append(linksOf(test.Runs), end)
	}
}

// planFor says whether the plan runs a case, and gives the reason that counts if the trace says otherwise.
func (x *explainer) planFor(file string, test reach.Case) (runs bool, reason string) {
	switch x.Plan.Action {
	case infer.Run:
		return true, "everything runs"
	case infer.Skip:
		return false, "the whole command is skipped"
	}
	i := slices.IndexFunc(x.Plan.Tests, func(planned infer.TestPlan) bool { return planned.File == file })
	if i < 0 {
		return true, "the plan does not leave its file out"
	}
	planned := x.Plan.Tests[i]
	return planned.Run && (!planned.Partly || test.Runs != nil), "its file: " + planned.Reason
}

// lineOf returns the line on which a case's function is defined now, or zero.
func (x *explainer) lineOf(file, name string) int {
	source := x.Trace.Sources[file]
	if change := x.sourceChange(file); change != nil {
		source = change.New
	}
	if source == nil {
		return 0
	}
	i := slices.IndexFunc(source.Definitions, func(d trace.Definition) bool { return d.Name == functionOf(name) })
	if i < 0 {
		return 0
	}
	return source.Definitions[i].Line
}

func (x *explainer) usageOf(file string, names []string) *Usage {
	nodes := x.Trace.Nodes
	isAsked := runner.SetOf(names)
	var queue []trace.ID
	for id := range nodes {
		if nodes[id].Kind == trace.Case && nodes[id].Path == file && isAsked[nodes[id].Name] {
			queue = append(queue, trace.ID(id))
		}
	}

	usage := &Usage{}
	files := map[string]bool{}
	seen := map[trace.ID]bool{}
	for i := 0; i < len(queue); i++ {
		for used := range nodes[queue[i]].Uses.All() {
			if seen[used] {
				continue
			}
			seen[used] = true
			switch nodes[used].Kind {
			case trace.Fixture:
				queue = append(queue, used)
			case trace.Code:
				usage.Functions++
				files[nodes[used].Path] = true
			case trace.Content:
				files[nodes[used].Path] = true
			}
		}
	}
	usage.Files = len(files)
	return usage
}
