// Package impact finds the tests that a change can affect. The import graph
// only estimates that, which is enough for a feature but not for leaving tests
// out. This package adds what the graph cannot see, or else declines to narrow.
package impact

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/repo/graph"
	"github.com/cisave/cisave/internal/repo/source"
)

// Tree is the code about to be tested.
type Tree struct {
	Graph *graph.Graph
	// Previous holds the base's version of each changed path.
	Previous map[string]*graph.File
	FS       fs.FS
	// Command is the runner's command line, if it is known, and Folder where it runs.
	Command []string
	Folder  string
}

type analysis struct {
	Tree
	files []*graph.File
	// loadedForAll holds the files that a runner loads before any test.
	loadedForAll map[string]bool
	result       infer.Impact
}

// Of returns the impact of the changed files.
func Of(changed []*datasets.FileChange, tree Tree) *infer.Impact {
	a := &analysis{Tree: tree, files: tree.Graph.Files(), result: infer.Impact{Tests: map[string]string{}}}
	goData := newGoData(tree.Graph, a.files)
	var changes []graph.Changed
	languages := map[source.Language]bool{}
	for _, file := range changed {
		change := graph.Changed{Path: file.Path, Previous: tree.Previous[file.Path]}
		changes = append(changes, change)
		switch language := source.LanguageOf(file.Path); {
		case file.Kind.Harmless() && features.RulesFor(file) != features.NoRule:
		case file.Kind == datasets.BuildFile || file.Kind == datasets.CIFile || isLink(file) || isSetup(change.Previous):
			return &infer.Impact{Unbounded: fmt.Sprintf("%q can change how any test is built or run", file.Path)}
		case language.Traced():
			languages[language] = true
		case goData.holds(change):
			languages[source.Go] = true
		default:
			return &infer.Impact{Unbounded: fmt.Sprintf("imports do not show which tests read %q", file.Path)}
		}
	}
	a.loadedForAll = loadedForAll(tree, a.files)

	users := tree.Graph.Users(changes)
	a.add(users, func(distance int) string {
		if distance == 0 {
			return "changed"
		}
		return fmt.Sprintf("reaches the change at distance %d", distance)
	})
	a.result.Compile = untestedGoFolders(users, a.files)
	a.addUsersOf(withHazard(source.Explores), "lists folders or starts programs, so may use any file")
	if len(languages) > 0 {
		a.addUsersOf(withHazard(source.LoadsCode), "uses code that loads other code by name")
		a.addUsersOf(importsUnknownName(tree, a.files), "uses an import that leads to no known file or dependency")
		a.addOtherLanguages(languages)
	}
	return &a.result
}

func isLink(file *datasets.FileChange) bool {
	const symlink = 0o120000
	return file.Old.Mode == symlink || file.New.Mode == symlink
}

// add keeps the first reason found for each test.
func (a *analysis) add(users []graph.User, reason func(distance int) string) {
	for _, user := range users {
		if a.loadedForAll[user.Path] && a.result.Unbounded == "" {
			a.result.Unbounded = fmt.Sprintf("the runner loads %q for every test, and it %s", user.Path, reason(user.Distance))
		}
		if user.Kind == datasets.Test && a.result.Tests[user.Path] == "" {
			a.result.Tests[user.Path] = reason(user.Distance)
		}
	}
}

func withHazard(hazard source.Hazards) func(*graph.File) bool {
	return func(file *graph.File) bool { return file.Hazards&hazard != 0 }
}

func (a *analysis) addUsersOf(matches func(*graph.File) bool, reason string) {
	var starts []graph.Changed
	for _, file := range a.files {
		if matches(file) {
			starts = append(starts, graph.Changed{Path: file.Path})
		}
	}
	a.add(a.Graph.Users(starts), func(int) string { return reason })
}

// addOtherLanguages covers a server's tests of its scripts, bindings and the like.
func (a *analysis) addOtherLanguages(changed map[source.Language]bool) {
	for _, file := range a.files {
		if file.Kind == datasets.Test && a.result.Tests[file.Path] == "" && (len(changed) > 1 || !changed[file.Language]) {
			a.result.Tests[file.Path] = "code in another language changed, and imports do not show who uses it"
		}
	}
}

// untestedGoFolders matters only to Go, whose runner compiles just the packages it is given.
func untestedGoFolders(users []graph.User, files []*graph.File) []string {
	folders := map[string]bool{}
	for _, user := range users {
		if user.Language == source.Go {
			folders[path.Dir(user.Path)] = true
		}
	}
	for _, file := range files {
		if strings.HasSuffix(file.Path, "_test.go") {
			delete(folders, path.Dir(file.Path))
		}
	}
	return slices.Sorted(maps.Keys(folders))
}
