package faultdata

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/evidence"
	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/internal/repo/source"
)

// ErrNoFaults means that a dataset has no faults in the projects that were asked for.
var ErrNoFaults = errors.New("has no faults; record some with `cisave-lab faults --out`")

// Load judges each fault of the projects that a filter keeps, as a pipeline would. The projects are sorted by name.
//
// It leaves out the faults that reach no test, and those that fail the command without failing a test, as one does
// that does not compile. Any cut catches those, so they would only flatter it.
func Load(dataset store.Dataset, filter datasets.Filter) ([]replay.FaultProject, error) {
	paths := dataset.FaultsFiles()
	commits := make([]judgedCommit, len(paths))
	parallel.Each(len(paths), func(i int) { commits[i] = judgeFile(paths[i], filter) })
	slices.SortStableFunc(commits, func(a, b judgedCommit) int { return cmp.Compare(b.age, a.age) })

	byProject := map[string][]replay.Fault{}
	var names []string
	for _, commit := range commits {
		if commit.err != nil {
			return nil, commit.err
		}
		names = append(names, commit.project)
		if len(commit.faults) > 0 {
			byProject[commit.project] = append(byProject[commit.project], commit.faults...)
		}
	}
	if err := checkNames(dataset, filter, names); err != nil {
		return nil, err
	}
	if len(byProject) == 0 {
		return nil, fmt.Errorf("%s %w", dataset, ErrNoFaults)
	}
	var projects []replay.FaultProject
	for _, name := range slices.Sorted(maps.Keys(byProject)) {
		projects = append(projects, replay.FaultProject{Name: name, Faults: byProject[name]})
	}
	return projects, nil
}

// checkNames keeps a mistyped name from leaving in a project that was to be held out.
// It takes the projects with faults, but a filter may also name one that has only builds.
func checkNames(dataset store.Dataset, filter datasets.Filter, names []string) error {
	if len(names) == 0 || filter.CheckNames(names) == nil {
		return nil
	}
	withBuilds, _ := dataset.Projects() // A dataset need have no builds.
	for _, project := range withBuilds {
		names = append(names, project.Name)
	}
	return filter.CheckNames(names)
}

type judgedCommit struct {
	project string
	age     int
	faults  []replay.Fault
	err     error
}

func judgeFile(path string, filter datasets.Filter) judgedCommit {
	commit, err := Read(path)
	if err != nil {
		return judgedCommit{err: err}
	}
	if !filter.Keeps(commit.Project) {
		return judgedCommit{project: commit.Project}
	}
	t, err := trace.Decode(commit.Trace)
	if err != nil {
		return judgedCommit{err: fmt.Errorf("%s: %w", path, err)}
	}

	judged := judgedCommit{project: commit.Project, age: commit.Age}
	pass := newPass(commit.ID, t)
	for _, fault := range commit.Faults {
		kind := replay.UndoneFix
		if fault.IsSeeded {
			kind = replay.Seeded
		}
		alone := pass.judge(fault, kind)
		if len(alone.Tests) == 0 || fault.Failed != alone.Breaks() {
			continue
		}
		judged.faults = append(judged.faults, alone)
		if larger, ok := fault.amongEdits(commit.Faults); ok && fault.Failed {
			judged.faults = append(judged.faults, pass.judge(larger, replay.AmongEdits))
		}
	}
	return judged
}

// amongEdits returns the fault together with the edits of those others that are in other files.
// It reports false if there are none.
func (f Fault) amongEdits(others []Fault) (Fault, bool) {
	larger := f
	d := &larger.Difference
	for _, other := range others {
		isTaken := func(file evidence.ChangedFile) bool { return slices.Contains(d.Files, file) }
		if slices.ContainsFunc(other.Difference.Files, isTaken) {
			continue
		}
		d.Files = slices.Concat(d.Files, other.Difference.Files)
		d.Sources = slices.Concat(d.Sources, other.Difference.Sources)
		larger.Steps = slices.Concat(larger.Steps, other.Steps)
	}
	return larger, len(d.Files) > len(f.Difference.Files)
}

// pass is a commit's run without a fault.
type pass struct {
	commit string
	trace  *evidence.Judge
	cases  []replay.FaultTest
	files  []datasets.TestResult
}

func newPass(commit string, t *trace.Trace) *pass {
	p := &pass{commit: commit, trace: evidence.NewJudge(t, func(string, []string) string { return "" })}
	seconds := map[string]float64{}
	for i := range t.Nodes {
		if node := &t.Nodes[i]; node.Kind == trace.Case {
			id := datasets.TestID{File: node.Path, Case: node.Name}
			p.cases = append(p.cases, replay.FaultTest{TestID: id, Expected: float64(node.Seconds)})
			seconds[node.Path] += float64(node.Seconds)
		}
	}
	for _, file := range slices.Sorted(maps.Keys(seconds)) {
		p.files = append(p.files, datasets.TestResult{Test: file, Seconds: seconds[file]})
	}
	return p
}

func (p *pass) judge(fault Fault, kind replay.FaultKind) replay.Fault {
	verdict := p.trace.Of(fault.Difference)
	request := infer.Request{
		Commit:  p.commit,
		Change:  features.Fold(fault.Steps...),
		Commits: fault.Steps,
		Tests:   fault.Tests,
		UnitOf:  source.TestUnit,
		Impact:  verdict.Impact(),
	}
	tests := slices.Clone(p.cases)
	if verdict.Everything == nil {
		request.Tests = verdict.Tests()
	}
	if verdict.Describe != nil {
		// The function would keep the whole trace in memory.
		traced := verdict.Describe()
		request.Impact.Traced = func() *features.TracedChange { return traced }
		tests = nil
		for _, c := range traced.Cases {
			tests = append(tests, replay.FaultTest{TestID: c.Test, Expected: c.Seconds})
		}
	}
	addResults(tests, fault)
	return replay.Fault{Kind: kind, Request: request, Passed: p.files, Tests: tests}
}

// addResults adds each result to its case or, if its file is one case, to that.
func addResults(tests []replay.FaultTest, fault Fault) {
	byID := map[datasets.TestID]*replay.FaultTest{}
	for i := range tests {
		byID[tests[i].TestID] = &tests[i]
	}
	for _, result := range fault.Results {
		wholeFile := byID[datasets.TestID{File: result.File}]
		test := cmp.Or(byID[datasets.TestID{File: result.File, Case: result.Name}], wholeFile)
		if test != nil {
			test.Ran = true
			test.Failed = test.Failed || result.Failed
			test.Seconds += result.Seconds
		}
	}
	for i, test := range tests {
		if !test.Ran {
			tests[i].Seconds = test.Expected
		}
	}
}
