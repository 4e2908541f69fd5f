package history

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/job/pipeline"
)

// Record is all that is kept of one job's run.
type Record struct {
	Run
	Details Details
	// Trace says what the run's tests used, and may be empty. Stores do not look into it, and keep it only for a while.
	Trace []byte
}

// Run is one job's run of a suite, or of a shard of it. It never changes once it is stored.
//
// A run's ID is a digest of its JSON, so the order and the tags of these fields are part of the stored format.
type Run struct {
	// ID is a digest of the other fields and of the details. It is set when the run is read from a store.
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
	// RanWhole means that the command could not be narrowed.
	RanWhole bool `json:"ran_whole,omitempty"`
	// Wraps means that the command has started runners for which cisave decided apart.
	Wraps bool `json:"wraps,omitempty"`
	// Wrapped means that this is such a runner, whose time is a part of that command's.
	Wrapped bool `json:"wrapped,omitempty"`
	// TracesTests means that the runner, or one inside the command, has recorded what each test used, which takes time.
	TracesTests bool `json:"traces_tests,omitempty"`
	// RunnerCaches means that the test runner may reuse earlier results by itself.
	RunnerCaches bool `json:"runner_caches,omitempty"`
	// Imported means that the run came from a dataset, and was not recorded by cisave.
	Imported bool `json:"imported,omitempty"`

	Shard pipeline.Shard `json:"shard,omitzero"`
	// Build is a digest that the shards and retries of one pipeline share. It may be empty.
	Build string `json:"build,omitempty"`
	// Attempt is a digest that tells retries apart. It may be empty.
	Attempt string `json:"attempt,omitempty"`
	// Follower is a digest that tells apart the jobs which follow one plan. It is empty if the job followed none.
	Follower string `json:"follower,omitempty"`

	// Plan is nil for a run that was recorded without one.
	Plan    *PlanSummary `json:"plan,omitempty"`
	Results Results      `json:"results"`
	// TraceID is a digest of the run's trace, or empty if it has none. It is set when the record is sealed.
	TraceID string `json:"trace,omitempty"`
}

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
	// Label names the suite in messages.
	Label string `json:"label"`
	// Traits holds short digests of what makes up the ID, by which a new suite can be compared with this one.
	Traits string `json:"traits,omitempty"`
}

// Subject is what a run tests, and for which branch or pull request.
type Subject struct {
	Suite Suite `json:"suite"`
	// Line names the branch or the pull request.
	Line        string `json:"line"`
	PullRequest int64  `json:"pull_request,omitempty"`
	// SameRepository means that the pull request is known not to be a fork's.
	SameRepository bool      `json:"same_repository,omitempty"`
	Commit         string    `json:"commit"`
	CommittedAt    time.Time `json:"committed_at,omitzero"`
	// Parents let a pull request's merge commit be made again once it is gone.
	Parents []string `json:"parents,omitempty"`
	// Head is the pull request's own commit, if Commit is its merge with the target.
	Head string `json:"head,omitempty"`
	// Tree is git's ID of the files that were really tested. It is empty if they are not known.
	Tree string `json:"tree,omitempty"`
	// Uncommitted is one of the paths in which those files differ from the commit, if any do.
	Uncommitted string `json:"uncommitted,omitempty"`
}

// Key names the subject in a [features.History].
func (s Subject) Key() string {
	switch {
	case s.Uncommitted == "":
		return s.Commit
	case s.Tree == "":
		return "unknown files at " + s.Commit
	default:
		return TreeKey(s.Tree)
	}
}

// TreeKey names uncommitted work, which a later commit may turn out to hold.
func TreeKey(tree string) string { return "tree " + tree }

// PlanSummary is a plan without its tests and reasons.
type PlanSummary struct {
	Action infer.Action      `json:"action"`
	Base   string            `json:"base,omitempty"`
	Risk   *float64          `json:"risk,omitempty"`
	Guards []infer.GuardName `json:"guards,omitempty"`
	// Doubt means that the change could not be judged.
	Doubt bool `json:"doubt,omitempty"`
	// AlreadyPassed means that the build was skipped because the very same files had passed in full.
	AlreadyPassed bool `json:"already_passed,omitempty"`
	// Would is what the action would have been, had this been no audit or observation. Otherwise it is empty.
	Would infer.Action `json:"would,omitempty"`
	// WouldSaveSeconds is the time of the tests that ran only for an audit or an observation.
	WouldSaveSeconds float64 `json:"would_save_seconds,omitempty"`
	// LeftOutSeconds is what the tests that the plan leaves out take without tracing. It is zero if that is unknown.
	LeftOutSeconds float64 `json:"left_out_seconds,omitempty"`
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
	// Cases holds the number of test cases in each failing file, which the models use.
	Cases map[string]int `json:"cases,omitempty"`
	// OnlyTestsFailed means that the failing files account for the whole failure.
	OnlyTestsFailed bool `json:"only_tests_failed,omitempty"`
	// Recovered holds the files that were failing on the line, and passed.
	Recovered []string `json:"recovered,omitempty"`
}

func (r Run) hasFailed() bool { return r.Status == Failed }

// OldestFirst returns the runs in an order that does not depend on how their stores were merged.
// Of runs that started at the same moment the failures come last, so that no pass hides them.
func OldestFirst(runs []Run) []Run {
	return slices.SortedFunc(slices.Values(runs), compareRuns)
}

func compareRuns(a, b Run) int {
	switch {
	case !a.StartedAt.Equal(b.StartedAt):
		return a.StartedAt.Compare(b.StartedAt)
	case a.Status == Failed && b.Status != Failed:
		return 1
	case a.Status != Failed && b.Status == Failed:
		return -1
	default:
		return cmp.Compare(a.ID, b.ID)
	}
}

// SuitesOf returns the suite of each run, which must be oldest first. The suite that ran last is first.
func SuitesOf(runs []Run) []Suite {
	suites := []Suite{}
	for _, ofSuite := range BySuite(runs) {
		suites = append(suites, ofSuite[len(ofSuite)-1].Suite)
	}
	return suites
}

// NamesOf returns the suites' labels. Where several have the same, it adds the start of the ID to each.
func NamesOf(suites []Suite) []string {
	uses := map[string]int{}
	for _, suite := range suites {
		uses[suite.Label]++
	}
	names := make([]string, len(suites))
	for i, suite := range suites {
		names[i] = suite.Label
		if uses[suite.Label] > 1 {
			names[i] = fmt.Sprintf("%s %.6s", suite.Label, suite.ID)
		}
	}
	return names
}

// BySuite groups runs, which must be oldest first. Each group keeps that order, and the suite that ran last is first.
func BySuite(runs []Run) [][]Run {
	position := map[string]int{}
	for _, run := range slices.Backward(runs) {
		if _, seen := position[run.Suite.ID]; !seen {
			position[run.Suite.ID] = len(position)
		}
	}

	suites := make([][]Run, len(position))
	for _, run := range runs {
		i := position[run.Suite.ID]
		suites[i] = append(suites[i], run)
	}
	return suites
}
