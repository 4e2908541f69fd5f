package infer

import (
	"cmp"
	"fmt"
	"math"
	"slices"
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
	// Risk is the chance that it fails. It is nil if the technique estimates none.
	Risk   *float64 `json:"risk"`
	Reason string   `json:"reason"`
	// Seconds is how long the file took lately, if that is known.
	Seconds *float64 `json:"seconds,omitempty"`
	// Failing means that the test failed on this line and has not passed since.
	Failing bool `json:"failing,omitempty"`
	// Cut means that the technique left it out, although the change may affect it.
	Cut bool `json:"cut,omitempty"`
	// WouldSkip means that it runs only because this is an audit or an observation.
	WouldSkip bool `json:"would_skip,omitempty"`

	given int
}

// narrow turns a full run into a partial one, if any test can be left out.
func (p *Plan) narrow(s *suite) {
	technique := s.setting.technique()
	impact := s.request.Impact
	// The papers' techniques decide alone, as they do when they are evaluated.
	if impact != nil && technique.TakesCut() {
		p.leaveOutUnlinked(s, impact)
	}
	if selects := technique.strategy().selects; selects != nil {
		selects(s)
	}
	cut, running := 0, 0
	for _, c := range s.tests {
		if c.leftOut == "" {
			running++
		} else if !c.unlinked {
			cut++
		}
	}
	if cut > 0 {
		p.Reasons = append(p.Reasons, fmt.Sprintf("%s leaves out %d test files that could fail, and runs %d", s.setting, cut, running))
	} else if !technique.TakesCut() {
		p.Reasons = append(p.Reasons, fmt.Sprintf("%s leaves no test out", technique))
	}
	if running < len(s.tests) {
		p.Action = Partial
		if impact != nil {
			p.Compile = slices.Clone(impact.Compile)
			p.Unbounded = impact.Unbounded != ""
		}
	}
}

func (p *Plan) leaveOutUnlinked(s *suite, impact *Impact) {
	affected, unproven := 0, 0
	for _, c := range s.tests {
		switch {
		case impact.Unbounded != "":
		case c.unproven:
			unproven++
		case c.link != "":
			affected++
		default:
			c.leftOut = "has no link to the change"
			c.unlinked = true
		}
	}
	none := "no test can be left out: "
	if s.setting.Cut.Kind != NoCut {
		none = "no test can be ruled out: "
	}
	var reason string
	switch {
	case impact.Unbounded != "":
		p.Unbounded = true
		reason = none + impact.Unbounded
	case len(s.tests) == 0:
		reason = none + "cisave recognises none here"
	case affected == len(s.tests):
		reason = none + "the change may affect every one"
	case len(s.request.Proofs) == 0 && unproven > 0:
		reason = none + "the base's run reported no test's file; give `record` the reports, or `run` --report"
	case unproven > 0:
		const text = "%d of %d test files may be affected, and %d more were not seen to pass in full at the base"
		reason = fmt.Sprintf(text, affected, len(s.tests), unproven)
	default:
		const text = "%d of %d test files may be affected; nothing links the others to the change"
		reason = fmt.Sprintf(text, affected, len(s.tests))
	}
	p.Reasons = append(p.Reasons, reason)
}

// settleTests lists the tests in order, with those that are left out last.
func (p *Plan) settleTests(s *suite) {
	p.Tests = make([]TestPlan, 0, len(s.tests))
	leftOut := func(c *candidate) bool { return c.leftOut != "" }
	for _, c := range append(slices.DeleteFunc(slices.Clone(s.tests), leftOut), slices.DeleteFunc(s.tests, func(c *candidate) bool { return !leftOut(c) })...) {
		test := TestPlan{ID: c.id, Run: p.Action != Skip && !leftOut(c), Failing: c.open, Cut: leftOut(c) && !c.unlinked, given: c.given}
		if !math.IsNaN(c.risk) {
			test.Risk = &c.risk
		}
		if !math.IsNaN(c.Seconds) {
			test.Seconds = &c.Seconds
		}
		switch {
		case p.Action == Skip && c.link != "":
			test.Reason = c.link + ", but the whole build is skipped"
		case p.Action == Skip:
			test.Reason = "has no link to the change"
		case p.Action == Run:
			test.Reason = cmp.Or(c.link, "everything runs")
		default:
			test.Reason = cmp.Or(c.leftOut, c.link, "the technique keeps it")
		}
		p.Tests = append(p.Tests, test)
	}
}
