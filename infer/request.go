package infer

import (
	"cmp"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
)

// Request is all that is known of a build before it runs.
// It has no place for an outcome or a duration, so no decision can depend on one.
type Request struct {
	Commit string
	// Uncommitted names the files on disk if they differ from the commit.
	Uncommitted string
	// Line is the branch or the pull request.
	Line string
	Time time.Time
	// Tip is zero if the commit is not at hand.
	Tip features.Tip
	// Tree, unless empty, names the files to be tested, and lets an earlier run of those files stand for this one.
	Tree string

	// Own holds the values of a team's own features. Any that it lacks is missing.
	Own datasets.OwnFeatures

	// Change is everything since the base. It is nil if there is no base.
	Change *features.Change
	// Commits are those that Change folds, oldest first. A replay without a base gives the ancestors that it has.
	Commits []*datasets.Commit
	// NoBase, unless empty, says why there is no base and how to mend that.
	NoBase string
	// BaseRanAt is when the base was tested, or zero if that is unknown.
	BaseRanAt time.Time
	// TracedAt is when the suite's tests were last traced in a full run, or zero.
	TracedAt time.Time
	// FailuresSinceBase counts the commits between the base and this one that failed.
	FailuresSinceBase int
	// OutsideInputs means that files changed, but none that the suite declares it uses.
	OutsideInputs bool
	// MayBeRead is a changed file that looks harmless, but whose name a test may put together.
	MayBeRead string
	// WhyWatchIsSilent, unless empty, says why the files that the command was seen to open do not let it be skipped.
	WhyWatchIsSilent string
	// MarkedFull means that the newest commit says [ci full]. It is known even without a base.
	MarkedFull bool
	// Unmined is set by a replay of a project without a repository.
	// Its tests may be selected although the change is in doubt, which never happens in CI.
	Unmined bool

	// Protected says why runs of this kind are never reduced, or is empty.
	Protected string
	// OnDefaultBranch means that this is a run of the default branch, and that the branch is reduced.
	OnDefaultBranch bool
	// Scheduled means that a timer has started this run of a reduced branch. It is to test a tip only once.
	Scheduled bool
	// Rerun means that CI says it has run this build before.
	Rerun bool
	// Off means that the user has turned cisave off.
	Off bool

	// Tests are the suite's tests, in the order in which they would otherwise run.
	// They are nil in a replay of whole builds.
	Tests []datasets.TestID
	// UnitOf names the smallest thing that the runner can leave out in order to leave out a test file, such as its
	// package. Tests in one unit share their fate under a budget. If it is nil, each test is a unit of its own.
	UnitOf func(file string) string
	// Proofs says what the base's pass showed of each test file. It is nil if the pass is taken to cover
	// every test, as in a replay, or for a base that the user vouches for.
	Proofs map[string]Proof
	// Impact is nil if tests are not to be selected by their dependencies.
	Impact *Impact
}

// These are reasons why a push is protected.
const (
	OnlyPullRequests = "in CI only pull requests are reduced"
	TagsRunInFull    = "a run for a tag is never reduced"
)

// Impact is what a change can affect.
type Impact struct {
	// Unbounded, unless empty, says why any test may be affected.
	Unbounded string
	// Tests maps each affected test file to the reason.
	Tests map[string]string
	// Compile lists the affected folders that have no tests, and whose code the runner must still be told to build.
	Compile []string
	// Required holds those of Tests that no prediction may leave out.
	Required map[string]bool

	// Observed means that the impact comes from what a passing run was seen to use. It then accounts for every changed
	// file, and needs no base. Otherwise it has only the tests that the user requires, and rules out no other.
	Observed bool
	// Untouched means that the command need not start.
	Untouched bool
	// KeepsAllTests means that the impact may only skip the whole build. If that runs, all of its tests do.
	KeepsAllTests bool
	// Cases counts the cases of each test file, if they are known.
	Cases map[string]CaseCount
	// Traced, unless nil, describes the cases that the change reaches. It is called only to order or cut them.
	Traced func() *features.TracedChange
}

// CaseCount says how many cases a file had when it passed, and how many of those the change does not reach.
type CaseCount struct {
	Known, LeftOut int
}

// isObserved reports whether an observed impact says which tests must run.
func (i *Impact) isObserved() bool { return i != nil && i.Observed && i.Unbounded == "" }

// Proof is what a run has shown of the tests in one file. Each value shows more than the one before.
type Proof uint8

// The proofs.
const (
	// NoProof means that the run did not report the file, or passed over some of its tests.
	NoProof Proof = iota
	// AllReported means that every test was reported, but that some were skipped or failed at first, or may have been.
	AllReported
	AllPassed
)

// Build returns the part of the request from which features are made.
func (r Request) Build() features.Build {
	return features.Build{
		Line:              r.Line,
		Time:              r.Time,
		Tip:               r.Tip,
		Change:            r.Change,
		FailuresSinceBase: r.FailuresSinceBase,
	}
}

// Footprint returns what later decisions are to remember of the build.
func (r *Request) Footprint() features.Footprint { return features.NewFootprint(r.Tip, r.Change) }

// HasPassed reports whether the very same files have passed in full.
func (r *Request) HasPassed(history *features.History) bool {
	_, outcome := history.TreeOutcome(r.Tree, r.Line)
	return outcome == features.Passed
}

// IsExcused reports whether the files have passed, or the command was seen not to use those that changed.
// Only the other builds are left to a gate.
func (r *Request) IsExcused(history *features.History) bool {
	return r.HasPassed(history) || (r.Impact.isObserved() && r.Impact.Untouched)
}

// subject names what is to be tested, as a [features.Run] does.
func (r *Request) subject() string { return cmp.Or(r.Uncommitted, r.Commit) }

// doubt says why the change cannot be judged, or returns "".
func (r *Request) doubt() string {
	switch {
	case r.Change == nil:
		return cmp.Or(r.NoBase, "there is no tested base to compare with")
	case r.Change.Incomplete:
		return "git lacks some of the changed files' content; check out without a partial-clone filter"
	case len(r.Change.Files) == 0 && !r.OutsideInputs:
		return "nothing differs from the base, which more often means a wrong base than a safe change; " +
			"pass the last commit that passed before this work"
	default:
		return ""
	}
}

// Judgeable reports whether a change can be judged at all. If not, its build runs.
func Judgeable(change *features.Change) bool {
	request := Request{Change: change}
	return request.doubt() == ""
}
