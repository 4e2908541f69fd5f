package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/evidence/impact"
	"github.com/cisave/cisave/internal/job/workspace"
	"github.com/cisave/cisave/internal/repo/graph"
)

const (
	// mostOfASuite is the share of a suite that is worth a finding if it always runs.
	mostOfASuite = 0.75
	// fewestTestFiles is the size below which a suite has little to leave out anyway.
	fewestTestFiles = 4
	// sampledEdits is the number of source files in which an edit is tried.
	sampledEdits = 15
)

// reach is how much of a suite a change makes run.
type reach struct {
	// files counts the test files that run.
	files int
	// share is of the files or of their test cases, whichever is more.
	share float64
	// reason is the most common reason for running a file, and example is a file that runs for it.
	reason, example string
}

func (d *diagnosis) checkReach(w *workspace.Workspace, inspection *workspace.Inspection) {
	testFiles := len(inspection.Tests)
	if testFiles < fewestTestFiles {
		return
	}
	typical := typicalReach(w, inspection)
	if typical.share < mostOfASuite {
		return
	}
	const problem = "a change to one source file typically runs %d of %d test files, or %.0f%% of the tests; %q: %s"
	d.add(fmt.Sprintf(problem, typical.files, testFiles, 100*typical.share, typical.example, typical.reason),
		"keep such code out of what most tests load, or accept some risk with --recall or --time")
}

// typicalReach tries an edit to each of a few source files, spread over the tree, and returns the median reach.
// It is zero if the suite has no source file. The inspection must have listed some tests.
func typicalReach(w *workspace.Workspace, inspection *workspace.Inspection) reach {
	scope := w.Scope()
	sources := slices.DeleteFunc(inspection.Graph.Files(), func(file *graph.File) bool {
		return file.Kind != datasets.Source || !file.Language.Traced() || !scope.Holds(file.Path)
	})
	if len(sources) == 0 {
		return reach{}
	}

	tree := w.ImpactTree(inspection.Graph)
	reaches := make([]reach, min(sampledEdits, len(sources)))
	for i := range reaches {
		file := sources[i*len(sources)/len(reaches)]
		edit := &datasets.FileChange{Path: file.Path, Kind: datasets.Source, Edit: datasets.Content}
		reaches[i] = reachOf(impact.Of([]*datasets.FileChange{edit}, tree), inspection.Tests)
	}
	slices.SortStableFunc(reaches, func(a, b reach) int { return cmp.Compare(a.share, b.share) })
	return reaches[len(reaches)/2]
}

func reachOf(affected *infer.Impact, tests []*datasets.TestFile) reach {
	var result reach
	var cases, allCases int
	filesByReason := map[string][]string{}
	for _, test := range tests {
		allCases += test.Cases
		reason := cmp.Or(affected.Unbounded, affected.Tests[test.Path])
		if reason == "" {
			continue
		}
		reason, _, _ = strings.Cut(reason, " at distance ")
		filesByReason[reason] = append(filesByReason[reason], test.Path)
		result.files++
		cases += test.Cases
	}

	shareOfFiles := float64(result.files) / float64(len(tests))
	shareOfCases := float64(cases) / float64(max(1, allCases))
	result.share = max(shareOfFiles, shareOfCases)

	// Of two reasons that are as common, the first in the alphabet wins.
	for _, reason := range slices.Sorted(maps.Keys(filesByReason)) {
		files := filesByReason[reason]
		if len(files) > len(filesByReason[result.reason]) {
			result.reason = reason
			result.example = files[0]
		}
	}
	return result
}
