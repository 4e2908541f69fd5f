// Package infer decides whether a build must run, which of its tests, and in what order.
//
// CI and replays take the same three steps: [Request.Outlook] or, for the papers'
// techniques, [Voters.Examine] extracts a change, [Engine.Assess] scores it, and
// [Assessment.Action] applies a setting. [Engine.Decide] does all three for one
// build, and then orders and selects its tests. [Engine.Replay] gates a whole
// history under many settings, and [Engine.ReplayTests] calls Decide on each build of one.
//
// Nothing here touches a file, a clock, the network or git.
package infer

import (
	"cmp"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
)

// Request is all that is known of a build before it runs. It has no place for
// an outcome or a duration, so no decision can depend on one.
type Request struct {
	Commit string
	// Uncommitted names the files on disk if they differ from the commit.
	Uncommitted string
	Line        string
	Time        time.Time
	// Tip is zero if the commit is not at hand.
	Tip features.Tip
	// Change is everything since the base. It is nil if there is no base.
	Change *features.Change
	// NoBase, if it is not empty, says why there is none and how to mend that.
	NoBase string
	// OutsideInputs means that files changed, but none that the suite declares it uses.
	OutsideInputs bool
	// BaseRanAt is when the base was tested, or zero if that is unknown.
	BaseRanAt time.Time
	// FailuresSinceBase counts the commits between the base and this one that failed.
	FailuresSinceBase int
	// Protected says why runs of this sort are never reduced, or is empty.
	Protected string
	// Rerun means that CI says it has run this build before, and Off that the user has turned cisave off.
	Rerun, Off bool

	// Tests are the suite's tests, in the order that they would otherwise run in. They are nil in a replay of whole builds.
	Tests []*datasets.TestFile
	// Commits are those that Change folds, oldest first. A replay without a base gives the ancestors that it has.
	Commits []*datasets.Commit
	// Unmined is set by a replay of a project without a repository. Its tests
	// may be selected though the change is in doubt, as it would not be in CI.
	Unmined bool
	// MayBeRead is a changed file that looks harmless, but whose name a test may put together.
	MayBeRead string
	// Proofs says what the base's pass showed of each test. It is nil if the pass is taken to cover
	// every test, as in a replay, or for a base that the user vouches for.
	Proofs map[string]Proof
	// Impact is nil if tests are not to be selected by their dependencies.
	Impact *Impact
}

func (r Request) subject() string { return cmp.Or(r.Uncommitted, r.Commit) }

// Outlook sets the request beside what a history has seen of builds like it.
func (r Request) Outlook(history *History) *features.Outlook {
	return history.track.LookAt(features.Upcoming{Line: r.Line, Tip: r.Tip, Change: r.Change, FailuresSinceBase: r.FailuresSinceBase})
}

// Action is what to do with a build.
type Action string

// The actions.
const (
	Run     Action = "run"
	Partial Action = "partial"
	Skip    Action = "skip"
)

// Judgeable reports whether a change can be judged at all. If not, its build runs.
func Judgeable(change *features.Change) bool { return doubt(Request{Change: change}) == "" }

func doubt(request Request) string {
	switch change := request.Change; {
	case change == nil:
		return cmp.Or(request.NoBase, "there is no tested base to compare with")
	case change.Incomplete:
		return "git lacks some of the changed files' content; check out without a partial-clone filter"
	case len(change.Files) == 0 && !request.OutsideInputs:
		return "nothing differs from the base, which more often means a wrong base than a safe change; pass the last commit that passed before this work"
	}
	return ""
}
