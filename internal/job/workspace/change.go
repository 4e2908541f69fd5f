package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/evidence/impact"
	"github.com/cisave/cisave/internal/job/config"
	"github.com/cisave/cisave/internal/repo/graph"
	"github.com/cisave/cisave/internal/repo/mine"
)

// describeChange adds the change, cut down to what concerns the suite, and its impact. The tests must have been set.
func (in *inspector) describeChange(checkout mine.Checkout) {
	isOwnTest := map[string]bool{}
	for _, test := range in.result.Tests {
		isOwnTest[test.Path] = true
	}
	whole := features.Fold(checkout.Steps...)
	mayBeUsed := filesThatTestsMayUse(checkout, whole, isOwnTest)

	// A file that the suite's inputs lack still counts if one of its tests may use it, unless the user ignores it.
	scope := in.Scope()
	files := slices.DeleteFunc(slices.Clone(whole.Files), func(file *datasets.FileChange) bool {
		counts := scope.Concerns(file) || (mayBeUsed[file.Path] && !scope.Ignores(file.Path))
		return !counts
	})
	reach := slices.DeleteFunc(slices.Clone(whole.Reach), func(reach datasets.Reach) bool {
		return !isOwnTest[reach.Test.Path] && !scope.Holds(reach.Test.Path)
	})
	change := whole.Narrowed(files, reach)

	request := &in.result.Request
	request.Commits = checkout.Steps
	request.Change = change
	request.OutsideInputs = len(change.Files) == 0 && len(whole.Files) > 0
	request.MayBeRead = firstHarmlessButUsed(change.Files, mayBeUsed)
	if in.options.Select == config.Dependencies {
		request.Impact = in.impactOf(change, whole, checkout)
	}
}

// filesThatTestsMayUse returns the changed files that one of the suite's tests imports, names or may put together.
func filesThatTestsMayUse(checkout mine.Checkout, change *features.Change, isOwnTest map[string]bool) map[string]bool {
	changed := make([]graph.Changed, len(change.Files))
	for i, file := range change.Files {
		changed[i] = graph.Changed{Path: file.Path, Previous: checkout.Previous[file.Path]}
	}
	return checkout.Graph.LooselyUsedBy(changed, func(user *graph.File) bool { return isOwnTest[user.Path] })
}

// firstHarmlessButUsed returns a file that looks harmless, and that no test is known to use but one may. It returns ""
// if there is none.
func firstHarmlessButUsed(files []*datasets.FileChange, mayBeUsed map[string]bool) string {
	for _, file := range files {
		if file.Kind.Harmless() && !file.UsedByTest && mayBeUsed[file.Path] {
			return file.Path
		}
	}
	return ""
}

// impactOf returns the tests that a change can affect. whole is the change before it was cut down.
func (in *inspector) impactOf(change, whole *features.Change, checkout mine.Checkout) *infer.Impact {
	tree := in.ImpactTree(checkout.Graph)
	tree.Previous = checkout.Previous
	affected := impact.Of(change.Files, tree)
	if affected.Unbounded != "" {
		return affected
	}
	in.addDeclared(affected, whole)

	// The graph has no imports for a test that is a symbolic link, so any change may affect it.
	// A link is never scanned, and so has no cases.
	for _, test := range in.result.Tests {
		if test.Cases == 0 && in.isLink(test.Path) {
			affected.Tests[test.Path] = "is a link, whose imports are not followed"
		}
	}
	return affected
}

// addDeclared adds the tests that the user says must run.
func (in *inspector) addDeclared(affected *infer.Impact, whole *features.Change) {
	var changed []string
	for _, file := range whole.Files {
		changed = append(changed, file.Path)
	}
	affected.Required = map[string]bool{}
	for _, test := range in.result.Tests {
		if reason := in.Config.WhyDeclared(test.Path, changed); reason != "" {
			affected.Tests[test.Path] = reason
			affected.Required[test.Path] = true
		}
	}
}

// ImpactTree describes the checkout and the job's command, for working out what a change affects.
func (w *Workspace) ImpactTree(imports *graph.Graph) impact.Tree {
	return impact.Tree{Graph: imports, FS: w.Files(), Command: w.Command, Folder: w.Folder}
}

func (w *Workspace) isLink(file string) bool {
	info, err := os.Lstat(filepath.Join(w.Repo.Root(), file))
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}
