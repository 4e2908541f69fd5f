package features

import (
	"time"

	"github.com/cisave/cisave/datasets"
)

// Run is what became of one build. It is all that a [History] learns from, in CI and in every replay.
type Run struct {
	// Subject is what was built: a commit's ID, or another name for uncommitted work.
	Subject string
	// Line is the branch or the pull request.
	Line string
	// OnPullRequest keeps the run from vouching for other lines. It may have
	// tested a merge and not the commit, and it may have been a fork's.
	OnPullRequest bool
	// SameRepository means that the pull request is known not to be a fork's. Its Tree then counts on every line.
	SameRepository bool
	Time           time.Time
	// CommittedAt may be zero if builds are observed in the order of their commits.
	CommittedAt time.Time
	// Skipped means that nothing ran, and Partial that only some tests did. A run with neither was full.
	Skipped, Partial bool
	// AlreadyPassed means that the build was skipped because an earlier run of its Tree had passed in full.
	AlreadyPassed bool
	// Tree names the files that were to be tested. It is empty if they are unknown.
	Tree string
	// Prediction is zero if the build had no plan.
	Prediction

	// The remaining fields are not read for a skipped build.

	Failed bool
	// Imported runs teach the models, but they are no base and close no failure of a recorded run.
	Imported bool
	// FailingTests are the test files that are known to have failed.
	FailingTests []*datasets.TestFile
	// OnlyTestsFailed means that FailingTests account for the whole failure.
	OnlyTestsFailed bool
	// Recovered names the tests that had an open failure on the line, and passed.
	Recovered []string
	// Stored names the records in a store that the run consists of. A replay has none.
	Stored []StoredRun

	// Results has each test that really ran, once. It is empty if tests were not recorded one by one.
	Results []datasets.TestResult
	// LeftOut names the tests that the plan skipped.
	LeftOut []string
	// Changed holds the paths that [History.UntestedPaths] gave for this build.
	Changed []string
}

func (r Run) isFull() bool { return !r.Skipped && !r.Partial }

func (r Run) outcome() Outcome {
	switch {
	case r.Skipped:
		return NotRun
	case r.Failed:
		return Failed
	case r.Partial:
		return PartlyPassed
	default:
		return Passed
	}
}

// Outcome is what a build showed.
type Outcome uint8

// The outcomes. A partial pass counts towards failure rates, but says nothing of the files' contents.
const (
	NotRun Outcome = iota
	PartlyPassed
	Passed
	Failed
)

// StoredRun names a record in a store, from which the results of its tests can be read.
type StoredRun struct {
	ID string
	// Follower tells apart the jobs that follow one plan. It is empty if the job followed none.
	Follower string
}

// Prediction is what the gate saw of a build and expected of it. It is kept with the run, for later decisions.
type Prediction struct {
	Footprint Footprint `json:"footprint,omitzero"`
	// Forecast is zero unless cisave's own gate scored the build.
	Forecast Forecast `json:"forecast,omitzero"`
}

// Forecast is the verdict of cisave's own gate on a build.
type Forecast struct {
	// Counts is false for a build that no risk could have skipped. Failures on the
	// default branch, or of re-runs, must not buy misses on pull requests.
	Counts bool `json:"counts,omitempty"`
	// Risk is zero if the change could not be judged.
	Risk float64 `json:"risk,omitempty"`
	// Skips means that the gate skipped the build or, when only observing, would have.
	Skips bool `json:"skips,omitempty"`
}
