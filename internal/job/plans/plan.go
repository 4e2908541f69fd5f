// Package plans holds the plan that one job hands to others, and works out each job's share of it.
//
// Start reading at [Plan]. It is the one file format for plans, and wraps the decision that package infer has made.
// Nothing changes a plan once it has been made or read. The two other forms of a plan are each derived in one place:
//
//   - [Plan.Selection] gives a [runner.Selection], which is one job's work in the units of its runner.
//   - Package job keeps a [history.PlanSummary] with each run, when it knows the run's results.
//
// sharing.go has the checks that no test is lost between the shards.
package plans

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/internal/evidence"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/config"
	"github.com/cisave/cisave/models"
)

// Version is the format of a plan's file. Version 2 added Followers, PassedTests and Sharing, and 3 added Evidence.
const Version = 3

// Plan is a decision, with what other jobs need to follow and record it.
type Plan struct {
	Version int `json:"format_version"`
	// Full means that the whole suite runs.
	Full bool `json:"full"`
	// Base is the commit that the change starts from. It is empty if there is none.
	Base string `json:"base,omitempty"`
	// Shards is the number of jobs that share the tests.
	Shards int `json:"shards"`
	// Reorder means that even a full run follows the order of Tests.
	Reorder bool `json:"reorder,omitempty"`
	// OrderAsked means that the user has asked for that order, so that it holds even where tests share a process.
	OrderAsked bool `json:"order_asked,omitempty"`
	// Followers identifies the jobs that passed at the base, if they followed a plan. It vouches for no other job.
	Followers []string `json:"followers,omitempty"`
	// PassedTests counts the tests that passed at the base, in each file that is left out on that pass's word.
	PassedTests map[string]int `json:"passed_tests,omitempty"`
	// Evidence is nil unless a trace has chosen the tests.
	Evidence *Evidence `json:"evidence,omitempty"`
	// Spared is zero for a plan to run everything.
	Spared Spared `json:"spared,omitzero"`
	// NewSuite is one of the reasons. It is empty unless the suite has no runs, and the history has others.
	NewSuite string `json:"new_suite,omitempty"`
	// Bundle is zero if no models could be read.
	Bundle config.BundleID `json:"bundle,omitzero"`
	// Explanation is nil unless the user has asked for it, and cisave's own gate has given a risk.
	Explanation *models.Explanation `json:"explanation,omitempty"`
	// Sharing is zero unless there are shards.
	Sharing Sharing `json:"sharing,omitzero"`
	// Subject names the files that the plan is for. It is zero if the checkout could not be read.
	Subject history.Subject `json:"subject,omitzero"`
	// Edits is a digest of the uncommitted changes to tracked files.
	Edits string `json:"edits,omitempty"`
	// Ignore holds the suite's globs of files that never matter, for jobs that are not told its name.
	Ignore []string `json:"ignore,omitempty"`

	infer.Plan
}

// Spared says how much a plan leaves out. Its times are without tracing. Any field is zero if it is unknown.
type Spared struct {
	Tests int `json:"tests,omitempty"`
	// CountsCases means that the tests are counted as a trace names them, and not as a report does.
	CountsCases bool    `json:"counts_cases,omitempty"`
	Seconds     float64 `json:"seconds,omitempty"`
	// PassSeconds is the time of the quickest of the suite's recent full passes.
	PassSeconds float64 `json:"pass_seconds,omitempty"`
}

// Evidence is what a trace adds to a plan.
type Evidence struct {
	// SkipCases holds, by file, the cases that the change does not reach, and any that a prediction leaves out.
	// It leaves out the files that a runner can skip whole.
	SkipCases map[string][]string `json:"skip_cases,omitempty"`
	// Uncollected holds the files that the runner need not load.
	Uncollected []string `json:"uncollected,omitempty"`
	// Assumptions is zero if the job that has made the plan follows it.
	Assumptions evidence.Assumptions `json:"assumptions,omitzero"`
}

// CutsTests reports whether a prediction leaves out tests that the change may reach.
func (p Plan) CutsTests() bool {
	return slices.ContainsFunc(p.Tests, func(test infer.TestPlan) bool { return test.Cut || test.CutCases != nil })
}

// IsIdle reports whether the plan is that of a scheduled run which has nothing to test.
// Such a run is no build, so it is not recorded, and does not count as a saving.
func (p Plan) IsIdle() bool { return p.Scheduled && p.AlreadyPassed }

// Write replaces a file with the plan.
func (p Plan) Write(path string) error {
	return atomicfile.Write(path, func(out io.Writer) error { return json.NewEncoder(out).Encode(p) })
}

// Read reads what [Plan.Write] wrote. In the result, a plan to run everything runs each of its tests, whatever the
// file says of them.
func Read(path string) (Plan, error) {
	const maxBytes = 256 << 20

	file, err := os.Open(path)
	if err != nil {
		return Plan{}, err
	}
	defer file.Close()

	// A shell on Windows may have written it as UTF-16.
	text := transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	var plan Plan
	err = json.NewDecoder(io.LimitReader(text, maxBytes)).Decode(&plan)
	// A later version may not decode, so the version is looked at first.
	if plan.Version > Version {
		const message = "%s has format version %d, and this cisave reads up to %d; upgrade cisave"
		return Plan{}, fmt.Errorf(message, path, plan.Version, Version)
	}
	hasAction := slices.Contains([]infer.Action{infer.Run, infer.Partial, infer.Skip}, plan.Action)
	if err != nil || plan.Version < 1 || !hasAction {
		return Plan{}, fmt.Errorf("%s is not a plan, or is cut short; write one with `cisave decide --out`", path)
	}

	if plan.Action == infer.Run {
		for i := range plan.Tests {
			plan.Tests[i].Run = true
		}
	}
	return plan, nil
}
