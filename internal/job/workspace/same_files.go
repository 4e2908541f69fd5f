package workspace

// This file decides whether an earlier run of the very same files may stand for this one.

import (
	"context"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/internal/history"
)

// offerTree puts the tree into the request if such a run may count. It needs the history, and the base if there is one.
func (in *inspector) offerTree(ctx context.Context) {
	request := &in.result.Request
	if len(in.Config.Branches.Reduce) == 0 || in.WhyUnidentified() != "" {
		return
	}
	tree := in.result.Snapshot.Tree
	pass, outcome := in.result.History.TreeOutcome(tree, request.Line)
	if outcome == features.Passed && pass.Line != request.Line && in.skipsMoreThanBase(ctx, pass) {
		return
	}
	request.Tree = tree
	in.result.TreeFollowers = followersOf(pass)
}

// skipsMoreThanBase reports whether a pass has skipped a test that the base did not, or whether that cannot be read.
// Such a test may run only on this line, as one does that needs a secret which pull requests are not given.
func (in *inspector) skipsMoreThanBase(ctx context.Context, pass features.Base) bool {
	ofPass, passErr := in.readDetails(ctx, pass)
	ofBase, baseErr := in.readDetails(ctx, in.basePass)
	if passErr != nil || baseErr != nil {
		return true
	}
	skippedAtBase := history.SkippedTests(ofBase...)
	for test := range history.SkippedTests(ofPass...) {
		if !skippedAtBase[test] {
			return true
		}
	}
	return false
}
