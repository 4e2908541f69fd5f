package insight

// This file says which tests a change to one file reaches, or which tests use a file.

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/evidence"
	"github.com/cisave/cisave/internal/evidence/reach"
	"github.com/cisave/cisave/internal/evidence/trace"
)

// FileReport is what a file means for the tests.
type FileReport struct {
	Path   string     `json:"path"`
	Status FileStatus `json:"status"`
	// Definitions holds those that differ from the trace.
	Definitions []Link `json:"definitions"`
	// Everything, unless empty, is the chain by which the file concerns every test.
	Everything []Link `json:"everything"`
	// Reached holds the tests that this file's change reaches by itself, the largest group first.
	Reached []Reached `json:"reached"`
	// Users holds the tests that use a file which has not changed.
	Users []string `json:"users"`
	// SuiteTests counts all the tests in the trace.
	SuiteTests int `json:"suite_tests"`
}

// FileStatus says how a file differs from a trace.
type FileStatus string

// The statuses.
const (
	Unchanged FileStatus = "unchanged"
	Changed   FileStatus = "changed"
	Added     FileStatus = "new"
	Deleted   FileStatus = "deleted"
)

// Reached is the tests that one change reaches, and the chain to the first of them.
type Reached struct {
	Tests []string `json:"tests"`
	Chain []Link   `json:"chain"`
}

func (x *explainer) explainFile(file string) {
	alone := x.differenceIn(file)
	report := &FileReport{
		Path:        file,
		Status:      statusIn(alone),
		Definitions: changedDefinitions(x.sourceChange(file)),
		Everything:  []Link{},
		Reached:     []Reached{},
		Users:       []string{},
	}
	x.result.File = report
	for _, known := range x.known {
		report.SuiteTests += len(known.Cases)
	}

	switch {
	case x.Checkout.Ignores(file):
		x.notef("The file is ignored by .cisave.toml, so no change to it makes a test run.")
	case report.Status != Unchanged:
		x.addReached(report, x.judge.Of(alone))
	case x.Trace.Sources[file] != nil:
		report.Users = x.enterers(file)
		if len(x.result.Tests) == 0 {
			x.notef("A change to it may reach other tests too, such as through a constant. Edit it, and ask again.")
		}
	default:
		edit := evidence.Difference{
			Files:       []evidence.ChangedFile{x.Checkout.Describe(file, false, false)},
			Inputs:      x.inputsOf(file),
			IsInstalled: true,
		}
		x.addUsers(report, x.judge.Of(edit))
	}
	if report.Status == Added && len(alone.Sources) > 0 && !evidence.IsTestFile(file) {
		x.notef("New code matters through the changed files that import it. Ask about those too.")
	}
}

// differenceIn returns the part of the change that is one file's.
func (x *explainer) differenceIn(file string) evidence.Difference {
	d := x.Difference
	d.Files = slices.DeleteFunc(slices.Clone(d.Files), func(f evidence.ChangedFile) bool { return f.Path != file })
	d.Sources = slices.DeleteFunc(slices.Clone(d.Sources), func(s reach.SourceChange) bool { return s.Path != file })

	cameOrWent := len(d.Files) > 0 && (d.Files[0].Added || d.Files[0].Deleted)
	d.Inputs = maps.Clone(d.Inputs)
	maps.DeleteFunc(d.Inputs, func(id trace.ID, _ string) bool {
		input := x.Trace.Nodes[id].Path
		isAround := input == "." || strings.HasPrefix(file, input+"/")
		isItsOwn := input == file || (cameOrWent && isAround)
		return !isItsOwn
	})
	return d
}

func statusIn(d evidence.Difference) FileStatus {
	switch {
	case len(d.Files) > 0 && d.Files[0].Added:
		return Added
	case len(d.Files) > 0 && d.Files[0].Deleted:
		return Deleted
	case len(d.Files) > 0 || len(d.Sources) > 0 || len(d.Inputs) > 0:
		return Changed
	default:
		return Unchanged
	}
}

// sourceChange returns nil unless the file is code that has changed.
func (x *explainer) sourceChange(file string) *reach.SourceChange {
	sources := x.Difference.Sources
	i := slices.IndexFunc(sources, func(change reach.SourceChange) bool { return change.Path == file })
	if i < 0 {
		return nil
	}
	return &sources[i]
}

// inputsOf returns the nodes that an edit to a file would change.
func (x *explainer) inputsOf(file string) map[trace.ID]string {
	inputs := map[trace.ID]string{}
	for id := range x.Trace.Nodes {
		node := &x.Trace.Nodes[id]
		if node.Path == file && (node.Kind == trace.Content || node.Kind == trace.Settings) {
			inputs[trace.ID(id)] = ""
		}
	}
	return inputs
}

// changedDefinitions names a function once, although its body and its declaration are two definitions.
// It is empty for a file that the trace has never loaded.
func changedDefinitions(change *reach.SourceChange) []Link {
	links := []Link{}
	if change == nil || !change.Old.IsParsed() || !change.New.IsParsed() {
		return links
	}
	add := func(d trace.Definition, predicate string) {
		link := Link{Path: change.Path, Line: d.Line, Text: d.Name + " " + predicate}
		if d.Form == trace.Statement {
			link.Text = "a statement " + predicate
		}
		isNamed := slices.ContainsFunc(links, func(other Link) bool { return other.Text == link.Text })
		if d.Form == trace.Statement || (d.Form != trace.Note && !isNamed) {
			links = append(links, link)
		}
	}

	before := map[string]trace.Definition{}
	for _, d := range change.Old.Definitions {
		before[d.Key()] = d
	}
	for _, d := range change.New.Definitions {
		old, existed := before[d.Key()]
		delete(before, d.Key())
		switch {
		case !existed:
			add(d, "is new")
		case old.Digest != d.Digest || old.Signature != d.Signature || old.Description != d.Description:
			add(d, "changed")
		}
	}
	for _, d := range change.Old.Definitions {
		if _, isGone := before[d.Key()]; isGone {
			add(d, "is gone")
		}
	}
	return links
}

// addReached groups the tests by the first step of their chains.
func (x *explainer) addReached(report *FileReport, verdict evidence.Verdict) {
	report.Everything = linksOf(verdict.Everything)
	places := map[*reach.Step]int{}
	for file, test := range reachedCases(verdict) {
		origin := test.Runs.Origin()
		if _, seen := places[origin]; !seen {
			places[origin] = len(report.Reached)
			report.Reached = append(report.Reached, Reached{Chain: x.chainTo(file, test)})
		}
		group := &report.Reached[places[origin]]
		group.Tests = append(group.Tests, testName(file, test.Name))
	}
	slices.SortStableFunc(report.Reached, func(a, b Reached) int { return cmp.Compare(len(b.Tests), len(a.Tests)) })
}

// addUsers takes the verdict on an edit that was not made.
func (x *explainer) addUsers(report *FileReport, verdict evidence.Verdict) {
	report.Everything = linksOf(verdict.Everything)
	for file, test := range reachedCases(verdict) {
		report.Users = append(report.Users, testName(file, test.Name))
	}
}

// reachedCases yields the cases that run, each with its file, apart from those that only lack evidence.
func reachedCases(verdict evidence.Verdict) iter.Seq2[string, reach.Case] {
	return func(yield func(string, reach.Case) bool) {
		for _, file := range verdict.Files {
			for _, test := range file.Cases {
				isReached := test.Runs != nil && test.Runs.Origin() != reach.NoEvidence
				if isReached && !yield(file.Path, test) {
					return
				}
			}
		}
	}
}

// enterers returns the tests that have entered a function of a file or read it, by themselves or in a fixture.
func (x *explainer) enterers(file string) []string {
	nodes := x.Trace.Nodes
	isUse := make([]bool, len(nodes))
	for id := range nodes {
		isUse[id] = nodes[id].Path == file && (nodes[id].Kind == trace.Code || nodes[id].Kind == trace.Content)
	}
	usesAny := func(node *trace.Node) bool {
		for used := range node.Uses.All() {
			if isUse[used] {
				return true
			}
		}
		return false
	}
	for id := range nodes {
		isUse[id] = isUse[id] || (nodes[id].Kind == trace.Fixture && usesAny(&nodes[id]))
	}

	users := []string{}
	for id := range nodes {
		if node := &nodes[id]; node.Kind == trace.Case && usesAny(node) {
			users = append(users, testName(node.Path, node.Name))
		}
	}
	return users
}
