// Package history stores the runs of a project's suites, and folds them into what a decision needs.
package history

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/runner/reports"
)

// Status is how a run ended.
type Status string

// The statuses. A cancelled run proves nothing.
const (
	Passed    Status = "passed"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// Suite is one job with its matrix values, directory, command and platform.
type Suite struct {
	// ID is a digest of those. It is empty for imported runs that teach every suite.
	ID string `json:"id"`
	// Label is for people.
	Label string `json:"label"`
}

// Subject is what a run tests, and for whom.
type Subject struct {
	Suite       Suite     `json:"suite"`
	Line        string    `json:"line"`
	PullRequest int64     `json:"pull_request,omitempty"`
	Commit      string    `json:"commit"`
	CommittedAt time.Time `json:"committed_at,omitzero"`
	// Parents let a pull request's merge commit be made again once it is gone.
	Parents []string `json:"parents,omitempty"`
	// Head is the pull request's own commit, if Commit is its merge with the target.
	Head string `json:"head,omitempty"`
	// Tree holds the files really tested. It is empty if they are not known.
	Tree string `json:"tree,omitempty"`
	// Uncommitted is one of the paths in which those differ from the commit, if any do.
	Uncommitted string `json:"uncommitted,omitempty"`
}

// Key names the subject in an [features.History].
func (s Subject) Key() string {
	switch {
	case s.Uncommitted == "":
		return s.Commit
	case s.Tree == "":
		return "unknown files at " + s.Commit
	}
	return TreeKey(s.Tree)
}

// TreeKey names uncommitted work, which a later commit may turn out to hold.
func TreeKey(tree string) string { return "tree " + tree }

// Run is one job's run of a suite, or of a shard of it. It never changes once stored.
type Run struct {
	// ID is a digest of the rest, and of the details. The store sets it.
	ID string `json:"id,omitempty"`
	Subject
	StartedAt time.Time `json:"started_at"`
	// Seconds is nil if it is unknown. It leaves out DecidingSeconds.
	Seconds         *float64 `json:"seconds,omitempty"`
	DecidingSeconds float64  `json:"deciding_seconds,omitempty"`
	Status          Status   `json:"status"`
	ExitCode        *int     `json:"exit_code,omitempty"`
	// Action is what was really done, which may be more than was planned.
	Action infer.Action `json:"action"`
	// RanWhole means that the command could not be narrowed. RunnerCaches means that its runner may reuse results by itself.
	RanWhole     bool `json:"ran_whole,omitempty"`
	RunnerCaches bool `json:"runner_caches,omitempty"`
	Imported     bool `json:"imported,omitempty"`

	Shard pipeline.Shard `json:"shard,omitzero"`
	// Build joins shards and retries, and Attempt tells retries apart. Both are digests, or empty.
	Build   string `json:"build,omitempty"`
	Attempt string `json:"attempt,omitempty"`
	// Follower is a digest that tells apart the jobs which follow one plan. It is empty if the job followed none.
	Follower string `json:"follower,omitempty"`

	// Plan is nil for a run that was recorded without one.
	Plan    *PlanSummary `json:"plan,omitempty"`
	Results Results      `json:"results"`
}

// PlanSummary is a plan without its tests and sentences.
type PlanSummary struct {
	Action infer.Action      `json:"action"`
	Base   string            `json:"base,omitempty"`
	Risk   *float64          `json:"risk,omitempty"`
	Guards []infer.GuardName `json:"guards,omitempty"`
	Doubt  bool              `json:"doubt,omitempty"`
	Would  infer.Action      `json:"would,omitempty"`
	// WouldSaveSeconds is the time of the tests that ran only for an audit or an observation.
	WouldSaveSeconds float64 `json:"would_save_seconds,omitempty"`
	// WouldMiss means that the run failed, and is not known to have done so in a test that would have run.
	WouldMiss bool `json:"would_miss,omitempty"`
	// Unbounded means that the change was one for which no test can be left out.
	Unbounded bool `json:"unbounded,omitempty"`
	features.Prediction
}

// Results sums up a run's reports.
type Results struct {
	Tests int `json:"tests"`
	// Located counts the tests whose file was found.
	Located int `json:"located"`
	// Failing holds the files in which a failed run had a failed attempt.
	Failing []string `json:"failing,omitempty"`
	// Cases holds the number of test cases in each of those, which is a feature.
	Cases map[string]int `json:"cases,omitempty"`
	// OnlyTestsFailed means that those account for the whole failure.
	OnlyTestsFailed bool `json:"only_tests_failed,omitempty"`
	// Recovered holds the files that were failing on the line, and passed.
	Recovered []string `json:"recovered,omitempty"`
}

// Details is the bulky part of a run, which most decisions need not read.
type Details struct {
	Tests         []reports.Test `json:"tests,omitempty"`
	BuildFailures []string       `json:"build_failures,omitempty"`
	// LeftOut holds the test files that the plan skipped, or would have.
	LeftOut []string `json:"left_out,omitempty"`
	// Changed holds the paths that had changed since the run before.
	Changed []string `json:"changed,omitempty"`

	// These are as in a [reports.Report], and sorted. Runs of format version 1 have none.
	Unfinished []string `json:"unfinished,omitempty"`
	MaySkip    []string `json:"may_skip,omitempty"`
	Helpers    []string `json:"helpers,omitempty"`
}

// FileSeconds adds up the tests' times by file. Those without one are under "".
// Passes that a runner replayed from its cache took no time.
func (d Details) FileSeconds() map[string]float64 {
	seconds := map[string]float64{}
	for _, test := range d.Tests {
		_, name, _ := strings.Cut(test.ID, "::")
		// A Go test's time includes that of its subtests.
		isSubtest := strings.HasSuffix(test.File, ".go") && strings.Contains(name, "/")
		if !isSubtest && !test.Cached {
			seconds[test.File] += test.Seconds
		}
	}
	return seconds
}

// TotalSeconds adds up the tests' times.
func (d Details) TotalSeconds() (total float64) {
	for _, seconds := range slices.Sorted(maps.Values(d.FileSeconds())) {
		total += seconds
	}
	return total
}

// Record is a run with its details.
type Record struct {
	Run
	Details Details
}
