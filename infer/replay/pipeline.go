package replay

import (
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
)

// pipeline adds to a request what a CI service, the configuration and the file watch would have told.
type pipeline struct {
	reduce        infer.Branches
	defaultBranch string
	tags          map[string]bool
}

func newPipeline(project *datasets.Project, reduce infer.Branches) pipeline {
	return pipeline{reduce: reduce, defaultBranch: project.DefaultBranch(), tags: project.Tags()}
}

// isDefaultBranch reports whether a build is of a push to the default branch.
func (p pipeline) isDefaultBranch(build datasets.Build) bool {
	return build.PullRequest == 0 && build.Branch == p.defaultBranch
}

// configure says whether the build may be reduced, and whether an earlier run of its files may stand for it.
// A pull request gets no tree: CI tested its merge with the target, and a dataset has only its own commit.
func (p pipeline) configure(request *infer.Request, build datasets.Build) {
	if build.PullRequest != 0 || len(p.reduce) == 0 {
		return
	}
	request.Tree = request.Tip.Tree
	request.Protected = p.reduce.WhyProtected(build.Branch)
	if p.tags[build.Branch] {
		request.Protected = infer.TagsRunInFull
	}
	request.OnDefaultBranch = request.Protected == "" && p.isDefaultBranch(build)
}

// addWatch stands in for the file watch, which no dataset has. It takes a push's command never to open the documents
// that no test names. A pull request gets no evidence, since its merge may differ in more than its own commits do.
func addWatch(request *infer.Request, build datasets.Build) {
	if build.PullRequest == 0 && onlyEditsDocuments(request.Change) {
		request.Impact = &infer.Impact{Observed: true, Untouched: true}
	}
}

func onlyEditsDocuments(change *features.Change) bool {
	// The watch does not excuse a file that is gone, nor a new one in a folder that the command lists.
	mayMatter := func(file *datasets.FileChange) bool {
		isEdit := file.Old.Exists() && file.New.Exists()
		return !isEdit || !file.Kind.Harmless() || file.UsedByTest
	}
	return infer.Judgeable(change) && !slices.ContainsFunc(change.Files, mayMatter)
}
