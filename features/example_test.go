package features_test

import (
	"fmt"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
)

func editOf(path string, added int) *datasets.Commit {
	file := &datasets.FileChange{Path: path, Kind: datasets.Source, Edit: datasets.Content, Added: added}
	return &datasets.Commit{Commits: 1, Files: []*datasets.FileChange{file}}
}

// This describes the two commits since a base, as the papers' techniques see them.
func ExampleExtractor() {
	change := features.Fold(editOf("shop/cart.py", 30), editOf("shop/tax.py", 10))

	extractor := features.NewExtractor(nil)
	row := extractor.Extract(change).Row
	for _, name := range []string{"files", "lines_added", "author_commits"} {
		fmt.Println(name, row[slices.Index(extractor.Columns(), name)])
	}
	// Output:
	// files 2
	// lines_added 40
	// author_commits NaN
}

// This describes a build for cisave's own gate, after two failures on its branch.
func ExampleHistory_GateFeatures() {
	history := &features.History{}
	history.Observe(features.Run{Line: "main"})
	history.Observe(features.Run{Line: "topic", Failed: true})
	history.Observe(features.Run{Line: "topic", Failed: true})

	build := features.Build{Line: "topic", Change: features.Fold(editOf("shop/cart.py", 30))}
	row := history.GateFeatures(build).Row()
	columns, _ := features.GateColumns()
	for _, name := range []string{"line_streak", "unproven_lines"} {
		fmt.Println(name, row[slices.Index(columns, name)])
	}
	// Output:
	// line_streak 2
	// unproven_lines 30
}
