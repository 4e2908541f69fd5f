package workspace

import (
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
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
		request.Impact = in.untracedImpact(whole)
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

// untracedImpact is that of a change until a trace says more. It has the tests that the user says must run.
func (in *inspector) untracedImpact(whole *features.Change) *infer.Impact {
	impact := &infer.Impact{Tests: map[string]string{}, Required: map[string]bool{}}
	var changed []string
	for _, file := range whole.Files {
		changed = append(changed, file.Path)
	}
	for _, test := range in.result.Tests {
		if reason := in.Config.WhyDeclared(test.Path, changed); reason != "" {
			impact.Tests[test.Path] = reason
			impact.Required[test.Path] = true
		}
	}
	return impact
}
