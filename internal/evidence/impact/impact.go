// Package impact finds the tests that a change can affect. The import graph
// only estimates that, which is enough for a feature but not for leaving tests
// out. This package adds what the graph cannot see, or else declines to narrow.
//
// Start reading at [Of]. It draws on setup.go for the files that a runner loads for every test,
// on golang.go for Go's data files and packages, and on javascript.go for imports that lead nowhere.
package impact

import (
	"fmt"
	"io/fs"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/repo/graph"
	"github.com/cisave/cisave/internal/repo/source"
)

// Tree is the code about to be tested.
type Tree struct {
	Graph *graph.Graph
	// Previous holds the base's version of each changed path.
	Previous map[string]*graph.File
	// FS holds the files on disk, by their paths from the repository's root.
	FS fs.FS
	// Command is the runner's command line, if it is known, and Folder is where it runs.
	Command []string
	Folder  string
}

// Of returns the impact of the changed files. Each affected test comes with the first reason that was found for it.
func Of(changed []*datasets.FileChange, tree Tree) *infer.Impact {
	files := tree.Graph.Files()
	change, unbounded := classify(changed, tree, files)
	if unbounded != "" {
		return &infer.Impact{Unbounded: unbounded}
	}

	a := &analysis{
		graph:        tree.Graph,
		files:        files,
		loadedForAll: loadedForAll(tree, files),
		impact:       &infer.Impact{Tests: map[string]string{}},
	}
	users := tree.Graph.Users(change.paths)
	for _, user := range users {
		a.add(user, reasonAtDistance)
	}
	a.impact.Compile = untestedGoFolders(users, files)

	// Any file may be read by name, but only code can be loaded.
	a.addUsersOf(hasHazard(source.Explores), "lists folders or starts programs, so may use any file")
	if len(change.languages) > 0 {
		a.addUsersOf(hasHazard(source.LoadsCode), "uses code that loads other code by name")
		imports := newKnownImports(tree.FS, files)
		a.addUsersOf(imports.lacksImportOf, "uses an import that leads to no known file or dependency")
		a.addTestsInOtherLanguages(change.languages)
	}
	return a.impact
}

// traceableChange is a change whose users the graph can find.
type traceableChange struct {
	paths []graph.Changed
	// languages holds those of the changed code. It is empty if only documents and the like changed.
	languages map[source.Language]bool
}

// classify returns the change or, if some file may affect any test, the reason why.
func classify(changed []*datasets.FileChange, tree Tree, files []*graph.File) (_ traceableChange, unbounded string) {
	goData := newGoData(tree.Graph, files)
	change := traceableChange{languages: map[source.Language]bool{}}
	for _, file := range changed {
		versions := graph.Changed{Path: file.Path, Previous: tree.Previous[file.Path]}
		change.paths = append(change.paths, versions)

		language := source.LanguageOf(file.Path)
		switch {
		case file.Kind.Harmless() && features.RulesFor(file) != features.NoRule:
			// It belongs to no language, and affects only the tests that the graph says may read it.
		case affectsEveryTest(file, versions.Previous):
			return traceableChange{}, fmt.Sprintf("%q can change how any test is built or run", file.Path)
		case language.Traced():
			change.languages[language] = true
		case goData.holds(versions):
			change.languages[source.Go] = true
		default:
			return traceableChange{}, fmt.Sprintf("imports do not show which tests read %q", file.Path)
		}
	}
	return change, ""
}

// affectsEveryTest takes the base's version of the file, or nil. If that was a set-up file, it may be one no longer.
func affectsEveryTest(file *datasets.FileChange, previous *graph.File) bool {
	isLink := file.Old.Mode == git.SymlinkMode || file.New.Mode == git.SymlinkMode
	wasSetup := previous != nil && isSetup(previous)
	return file.Kind == datasets.BuildFile || file.Kind == datasets.CIFile || isLink || wasSetup
}

// analysis collects the affected tests.
type analysis struct {
	graph *graph.Graph
	files []*graph.File
	// loadedForAll holds the paths that a runner loads before any test.
	loadedForAll map[string]bool
	impact       *infer.Impact
}

// add records that a file is affected. It calls reason only if that is the first one for a test, or for all tests.
func (a *analysis) add(user graph.User, reason func(distance int) string) {
	if a.loadedForAll[user.Path] && a.impact.Unbounded == "" {
		a.impact.Unbounded = fmt.Sprintf(
			"the runner loads %q for every test, and it %s", user.Path, reason(user.Distance))
	}
	if a.isUnaffectedTest(user.File) {
		a.impact.Tests[user.Path] = reason(user.Distance)
	}
}

func (a *analysis) isUnaffectedTest(file *graph.File) bool {
	return file.Kind == datasets.Test && a.impact.Tests[file.Path] == ""
}

func reasonAtDistance(distance int) string {
	if distance == 0 {
		return "changed"
	}
	return fmt.Sprintf("reaches the change at distance %d", distance)
}

// addUsersOf takes the matching files to be affected by any change, and so all that depend on them.
func (a *analysis) addUsersOf(matches func(*graph.File) bool, reason string) {
	var matching []graph.Changed
	for _, file := range a.files {
		if matches(file) {
			matching = append(matching, graph.Changed{Path: file.Path})
		}
	}
	for _, user := range a.graph.Users(matching) {
		a.add(user, func(int) string { return reason })
	}
}

func hasHazard(hazard source.Hazards) func(*graph.File) bool {
	return func(file *graph.File) bool { return file.Hazards.Has(hazard) }
}

// addTestsInOtherLanguages covers a server's tests of its scripts, bindings and the like.
func (a *analysis) addTestsInOtherLanguages(changed map[source.Language]bool) {
	for _, file := range a.files {
		otherLanguageChanged := len(changed) > 1 || !changed[file.Language]
		if otherLanguageChanged && a.isUnaffectedTest(file) {
			a.impact.Tests[file.Path] = "code in another language changed, and imports do not show who uses it"
		}
	}
}
