package datasets

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Build is one finished CI build, with all of its jobs merged.
type Build struct {
	// ID orders a project's builds. Start times cannot do that, because builds get restarted.
	ID     int64
	Commit string
	Branch string
	// PullRequest is zero for a push, and UnnumberedPullRequest if the number is unknown.
	PullRequest int64
	// StartedAt is zero if the time is unknown.
	StartedAt time.Time
	// Own holds the features that a team has added, by name. They must have been known before the build ran.
	Own OwnFeatures

	// The remaining fields are known only once the build has run, so they may never be features of that build.

	Failed bool
	// Seconds is NaN if the duration is unknown.
	Seconds float64
	// FailedTestCount is the number of failed tests that the log reported, or zero.
	FailedTestCount int
	// FailedTests holds sorted, distinct names as logs give them: paths, classes or methods.
	FailedTests []string
	// Tests holds each test that ran, once, in the order in which they ran. It is empty if that was not recorded.
	Tests []TestResult
	// FromTests means that only the build's tests were imported, and its outcome and duration were derived from them.
	FromTests bool
}

// UnnumberedPullRequest marks a pull request whose number was not recorded.
const UnnumberedPullRequest = -1

// pullRequestPrefix cannot start the name of a branch, because git allows no spaces there.
const pullRequestPrefix = "pull request "

// Line names the line of work that the build belongs to: its pull request if it has one, and otherwise its branch.
func (b Build) Line() string {
	switch b.PullRequest {
	case 0:
		return b.Branch
	case UnnumberedPullRequest:
		return pullRequestPrefix + "of " + b.Branch
	default:
		return PullRequestLine(b.PullRequest)
	}
}

// PullRequestLine returns the [Build.Line] of the builds of a pull request.
func PullRequestLine(number int64) string {
	return pullRequestPrefix + strconv.FormatInt(number, 10)
}

// IsPullRequestLine reports whether a [Build.Line] names a pull request, and not a branch.
func IsPullRequestLine(line string) bool {
	return strings.HasPrefix(line, pullRequestPrefix)
}

// AddFailedTests adds names to FailedTests, and keeps those sorted and distinct. It ignores an empty name.
func (b *Build) AddFailedTests(names ...string) {
	for _, name := range names {
		position, found := slices.BinarySearch(b.FailedTests, name)
		if !found && name != "" {
			b.FailedTests = slices.Insert(b.FailedTests, position, name)
		}
	}
}

// TimeOrderedID makes a [Build.ID] for a source whose own IDs do not rise with time. The last six digits of tieBreak
// tell apart builds that started in the same second. A float64 holds the result exactly.
func TimeOrderedID(started time.Time, tieBreak uint64) int64 {
	const idsPerSecond = 1_000_000
	return started.Unix()*idsPerSecond + int64(tieBreak%idsPerSecond)
}
