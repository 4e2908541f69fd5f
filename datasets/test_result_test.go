package datasets

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// These are the outcomes that a result can have.
var (
	passedResult  = TestResult{}
	failedResult  = TestResult{Failed: true}
	flakyResult   = TestResult{Failed: true, Flaky: true}
	excusedResult = TestResult{Failed: true, FalsePositive: true}
)

func TestWithAnotherAttempt(t *testing.T) {
	lasting := func(seconds float64) TestResult { return TestResult{Seconds: seconds} }
	untimed := lasting(math.NaN())
	for name, test := range map[string]struct{ first, second, want TestResult }{
		"two failures":      {first: failedResult, second: failedResult, want: failedResult},
		"failure, pass":     {first: failedResult, second: passedResult, want: flakyResult},
		"pass, failure":     {first: passedResult, second: failedResult, want: flakyResult},
		"flaky, failure":    {first: flakyResult, second: failedResult, want: flakyResult},
		"both excused":      {first: excusedResult, second: excusedResult, want: excusedResult},
		"one excused":       {first: excusedResult, second: failedResult, want: failedResult},
		"durations add up":  {first: lasting(1), second: lasting(2), want: lasting(3)},
		"first is untimed":  {first: untimed, second: lasting(2), want: lasting(2)},
		"second is untimed": {first: lasting(1), second: untimed, want: lasting(1)},
		"both are untimed":  {first: untimed, second: untimed, want: untimed},
	} {
		if diff := cmp.Diff(test.want, test.first.With(test.second), cmpopts.EquateNaNs()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestAPassInAnotherPartMakesNoTestFlaky(t *testing.T) {
	for name, test := range map[string]struct{ here, there, want TestResult }{
		"pass, pass":     {here: passedResult, there: passedResult, want: passedResult},
		"failure, pass":  {here: failedResult, there: passedResult, want: failedResult},
		"pass, flaky":    {here: passedResult, there: flakyResult, want: flakyResult},
		"flaky, failure": {here: flakyResult, there: failedResult, want: failedResult},
	} {
		other := TestResult{Test: "other"}
		got := JoinResults([]TestResult{test.here}, []TestResult{other, test.there})
		if diff := cmp.Diff([]TestResult{test.want, other}, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestFalsePositives(t *testing.T) {
	// Each case is a build with one result of the same test.
	cases := []struct {
		commit string
		result TestResult
		want   bool
	}{
		{commit: "passes later", result: failedResult, want: true},
		{commit: "passes later", result: passedResult},
		{commit: "passed before", result: passedResult},
		{commit: "passed before", result: failedResult, want: true},
		{commit: "flaky once", result: flakyResult, want: true},
		{commit: "flaky once", result: failedResult, want: true},
		{commit: "always fails", result: failedResult},
		{commit: "always fails", result: excusedResult, want: true},
		// Two builds without a commit need not have tested the same code.
		{commit: "", result: failedResult},
		{commit: "", result: passedResult},
	}
	var project Project
	for _, c := range cases {
		project.Builds = append(project.Builds, Build{Commit: c.commit, Tests: []TestResult{c.result}})
	}

	isFalsePositive := project.FalsePositives()
	for i, c := range cases {
		if got := isFalsePositive(project.Builds[i], c.result); got != c.want {
			t.Errorf("%+v gives %t", c, got)
		}
	}
}
