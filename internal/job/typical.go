package job

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/evidence/impact"
	"github.com/cisave/cisave/internal/repo/graph"
)

// Reach is how much of a suite a change makes run.
type Reach struct {
	// Files counts the test files that run. Share is of the files or of their test cases, whichever is more.
	Files int
	Share float64
	// Example is one of those files, and Reason the most common reason for running one.
	Example, Reason string
}

// TypicalReach tries an edit to each of a few source files, spread over the tree, and returns the median reach.
// It is zero if the inspection listed no tests, or the suite has no source file.
func (w *Workspace) TypicalReach(in *Inspection) Reach {
	const tries = 15
	if in.graph == nil || len(in.tests) == 0 {
		return Reach{}
	}
	scope := w.scope()
	sources := slices.DeleteFunc(in.graph.Files(), func(file *graph.File) bool {
		return file.Kind != datasets.Source || !file.Language.Traced() || !scope.Holds(file.Path)
	})
	if len(sources) == 0 {
		return Reach{}
	}

	tree := impact.Tree{Graph: in.graph, FS: os.DirFS(w.Repo.Root()), Command: w.Command, Folder: w.Folder}
	var reaches []Reach
	count := min(tries, len(sources))
	for i := range count {
		edit := &datasets.FileChange{Path: sources[i*len(sources)/count].Path, Kind: datasets.Source, Edit: datasets.Content}
		reaches = append(reaches, reachOf(impact.Of([]*datasets.FileChange{edit}, tree), in.tests))
	}
	slices.SortStableFunc(reaches, func(a, b Reach) int { return cmp.Compare(a.Share, b.Share) })
	return reaches[len(reaches)/2]
}

func reachOf(affected *infer.Impact, tests []*datasets.TestFile) Reach {
	var reach Reach
	cases, allCases := 0, 0
	byReason := map[string][]string{}
	for _, test := range tests {
		allCases += test.Cases
		reason := cmp.Or(affected.Unbounded, affected.Tests[test.Path])
		if reason == "" {
			continue
		}
		reason, _, _ = strings.Cut(reason, " at distance ")
		byReason[reason] = append(byReason[reason], test.Path)
		reach.Files++
		cases += test.Cases
	}
	reach.Share = max(float64(reach.Files)/float64(len(tests)), float64(cases)/float64(max(1, allCases)))
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		if len(byReason[reason]) > len(byReason[reach.Reason]) {
			reach.Reason = reason
			reach.Example = byReason[reason][0]
		}
	}
	return reach
}

// RecognisedTests returns the test files of the whole tree, whatever their suite. It is nil if none was listed.
func (in *Inspection) RecognisedTests() map[string]bool {
	if in.graph == nil {
		return nil
	}
	files := map[string]bool{}
	for _, test := range in.graph.Tests() {
		files[test.Path] = true
	}
	return files
}
