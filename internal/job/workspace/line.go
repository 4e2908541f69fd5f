package workspace

// This file says which line a job builds, and whether that may be reduced.

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/pipeline"
)

// Line names the pull request, tag or branch that is being built.
func (w *Workspace) Line() string {
	if number := w.pullRequest(); number != 0 {
		return datasets.PullRequestLine(number)
	}
	if w.isTag() {
		return history.WithoutAddresses("tag " + w.CI.Tag)
	}
	return history.WithoutAddresses(cmp.Or(w.branch(), "detached HEAD"))
}

// pullRequest returns the number of the pull request that is being built, or zero.
// If the user names a branch, the CI service's pull request does not count.
func (w *Workspace) pullRequest() int64 {
	if w.Branch != "" {
		return w.PullRequest
	}
	return cmp.Or(w.PullRequest, w.CI.PullRequest)
}

// isFromSameRepository reports whether a pull request is being built that is known not to be a fork's.
func (w *Workspace) isFromSameRepository() bool {
	return w.CI.SameRepository && w.pullRequest() != 0 && w.pullRequest() == w.CI.PullRequest
}

func (w *Workspace) isTag() bool { return w.Branch == "" && w.CI.Tag != "" }

// branch returns "" if nothing names one.
func (w *Workspace) branch() string {
	if branch := cmp.Or(w.Branch, w.CI.Branch); branch != "" {
		return branch
	}
	return w.checkedOutBranch()
}

// WhyProtected says why this job is never reduced, or returns "".
func (w *Workspace) WhyProtected(ctx context.Context) string {
	switch {
	case w.PullRequest != 0:
		return ""
	case w.CI.Event != "":
		return "a run for " + w.CI.Event + " is never reduced"
	case w.pullRequest() != 0:
		return ""
	case w.CI.Service != "":
		return w.whyPushIsProtected()
	}

	// Outside CI, any branch but the default one may be reduced without being named.
	if branch := w.branch(); w.isDefaultBranch(ctx) && w.Config.Branches.Reduce.WhyProtected(branch) != "" {
		return fmt.Sprintf("%q is the default branch, which always runs", branch)
	}
	return ""
}

func (w *Workspace) whyPushIsProtected() string {
	reduce := w.Config.Branches.Reduce
	switch {
	case len(reduce) == 0 && w.CI.Service == pipeline.UnknownService:
		return infer.OnlyPullRequests + "; pass --pull-request NUMBER when building one"
	case len(reduce) == 0:
		return infer.OnlyPullRequests
	case w.CI.Tag != "":
		return infer.TagsRunInFull
	case w.CI.Trigger == pipeline.OtherTrigger && !w.Scheduled:
		return "a branch is reduced only when a push or a schedule starts its run"
	case w.branch() == "":
		return "nothing says which branch this is; pass --branch NAME"
	default:
		return reduce.WhyProtected(w.branch())
	}
}

// isDefaultBranch errs towards yes in CI, where a branch that is taken for another would not be caught up.
func (w *Workspace) isDefaultBranch(ctx context.Context) bool {
	branch := w.branch()
	switch {
	case w.CI.DefaultBranch != "":
		return branch == w.CI.DefaultBranch
	case w.CI.Service != "":
		return w.Repo.MayBeDefaultBranch(ctx, branch)
	default:
		return slices.Contains(w.Repo.DefaultBranches(ctx), branch)
	}
}

// describeLine adds to a request what the kind of run allows.
func (w *Workspace) describeLine(ctx context.Context, request *infer.Request) {
	request.Protected = w.WhyProtected(ctx)
	if request.Protected != "" || w.pullRequest() != 0 || len(w.Config.Branches.Reduce) == 0 {
		return
	}
	request.OnDefaultBranch = w.isDefaultBranch(ctx)
	request.Scheduled = w.Scheduled || w.CI.Trigger == pipeline.Schedule
}
