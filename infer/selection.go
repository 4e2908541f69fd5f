package infer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cisave/cisave/features"
)

// Impact is what a change can affect.
type Impact struct {
	// Unbounded, unless empty, says why any test may be affected.
	Unbounded string
	// Tests maps each affected test file to the reason.
	Tests map[string]string
	// Compile lists the affected folders of Go code that have no tests.
	Compile []string
}

// TestPlan is one test file's part in a plan.
type TestPlan struct {
	ID  string `json:"id"`
	Run bool   `json:"run"`
	// Risk is Machalica19's. It is nil for a test with no known link to the change.
	Risk   *float64 `json:"risk"`
	Reason string   `json:"reason"`
	// Seconds is how long the file took lately, if that is known. The caller sets it.
	Seconds *float64 `json:"seconds,omitempty"`
	// Failing means that the test failed on this line and has not passed since.
	Failing bool `json:"failing,omitempty"`
	// WouldSkip means that it runs only because this is an audit or an observation.
	WouldSkip bool `json:"would_skip,omitempty"`

	urgency urgency
}

// urgency orders tests before their risk does.
type urgency int

const (
	unaffected urgency = iota
	affected
	changed
	failedLately
)

// rankTests lists the tests with the likeliest to fail first. None is yet set to run.
func rankTests(request Request, evidence *Evidence, history *History, failed []string) []TestPlan {
	candidates := map[string]features.Candidate{}
	if request.Change.Known() {
		for candidate := range evidence.Candidates(&history.runs, request.Time) {
			candidates[candidate.Test.Path] = candidate
		}
	}
	plans := make([]TestPlan, len(request.Tests))
	for i, test := range request.Tests {
		plan := TestPlan{ID: test.Path}
		distance := -1
		if candidate, linked := candidates[test.Path]; linked {
			plan.Risk = new(evidence.testRisk(candidate))
			if candidate.Reach >= 0 {
				distance = request.Change.Reach[candidate.Reach].Distance
			}
		}
		_, plan.Failing = slices.BinarySearch(history.OpenTests(request.Line), test.Path)
		switch _, mustRun := slices.BinarySearch(failed, test.Path); {
		case mustRun || plan.Failing:
			plan.urgency, plan.Reason = failedLately, "failed lately"
		case distance == 0:
			plan.urgency, plan.Reason = changed, "changed"
		case request.Impact != nil && request.Impact.Tests[test.Path] != "":
			plan.urgency, plan.Reason = affected, request.Impact.Tests[test.Path]
		case distance > 0:
			plan.urgency, plan.Reason = affected, fmt.Sprintf("reaches the change at distance %d", distance)
		}
		plans[i] = plan
	}
	risk := func(plan TestPlan) float64 { return *cmp.Or(plan.Risk, new(0.0)) }
	slices.SortStableFunc(plans, func(a, b TestPlan) int {
		return cmp.Or(cmp.Compare(b.urgency, a.urgency), cmp.Compare(risk(b), risk(a)))
	})
	return plans
}

// narrow turns a full run into a partial one, if the impact leaves any test out.
func (p *Plan) narrow(impact *Impact) {
	kept := slices.IndexFunc(p.Tests, func(test TestPlan) bool { return test.urgency == unaffected })
	switch {
	case impact.Unbounded != "":
		p.Unbounded, p.Reasons = true, append(p.Reasons, "no test can be left out: "+impact.Unbounded)
	case len(p.Tests) == 0:
		p.Reasons = append(p.Reasons, "no test can be left out: cisave recognises none here")
	case kept < 0:
		p.Reasons = append(p.Reasons, "no test can be left out: the change may affect every one")
	default:
		p.Action, p.Compile = Partial, impact.Compile
		p.Reasons = append(p.Reasons, fmt.Sprintf("%d of %d test files need to run; nothing links the others to the change", kept, len(p.Tests)))
	}
}

// settleTests applies the action to each test.
func (p *Plan) settleTests() {
	for i := range p.Tests {
		test := &p.Tests[i]
		test.Run = p.Action == Run || (p.Action == Partial && test.urgency != unaffected)
		switch {
		case p.Action == Skip && test.urgency != unaffected:
			test.Reason += ", but the whole build is skipped"
		case p.Action == Run && test.urgency == unaffected:
			test.Reason = "everything runs"
		case test.urgency == unaffected:
			test.Reason = "has no link to the change"
		}
	}
}
