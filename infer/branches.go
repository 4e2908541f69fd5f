package infer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Branches holds globs of the branches whose pushes are reduced, as pull requests are.
// A glob that starts with "!" takes branches out again, and the last one that matches counts.
type Branches []string

// AllBranches matches every branch.
var AllBranches = Branches{"**"}

// Check returns an error for a glob that is malformed.
func (b Branches) Check() error {
	for _, glob := range b {
		pattern := strings.TrimPrefix(glob, "!")
		if pattern == "" || !doublestar.ValidatePattern(pattern) {
			return fmt.Errorf(`%q is no glob of branches; write a name such as "main", or "**" for all`, glob)
		}
	}
	return nil
}

// WhyProtected says why a push to a branch is never reduced, or returns "".
func (b Branches) WhyProtected(branch string) string {
	switch {
	case len(b) == 0:
		return OnlyPullRequests
	case isOfMergeQueue(branch):
		return "a run for a merge queue is never reduced"
	case !b.match(branch):
		return fmt.Sprintf("%q is not among the branches to reduce", branch)
	default:
		return ""
	}
}

func (b Branches) match(branch string) bool {
	for _, glob := range slices.Backward(b) {
		pattern, isExclusion := strings.CutPrefix(glob, "!")
		if doublestar.MatchUnvalidated(pattern, branch) {
			return !isExclusion
		}
	}
	return false
}

// mergeQueuePrefixes start the names of the branches that the merge queues of GitHub, Mergify, Graphite and Trunk
// push. A CI service may report those as ordinary pushes.
var mergeQueuePrefixes = []string{"gh-readonly-queue/", "mergify/merge-queue/", "gtmq_", "trunk-merge/"}

func isOfMergeQueue(branch string) bool {
	startsBranch := func(prefix string) bool { return strings.HasPrefix(branch, prefix) }
	return slices.ContainsFunc(mergeQueuePrefixes, startsBranch)
}
