package job

// This file writes the two lines that a person wants of a run: what is to run and why, and what that came to.

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/plans"
	"github.com/cisave/cisave/internal/repo/source"
	"github.com/cisave/cisave/internal/runner/reports"
)

var actionWords = map[infer.Action]string{
	infer.Run:     "runs in full",
	infer.Partial: "runs in part",
	infer.Skip:    "is skipped",
}

// Headline says what runs, and the main reason.
func (a Actual) Headline() string {
	reason := cmp.Or(append([]string{a.Plan.MainReason}, a.Plan.Reasons...)...)
	switch {
	case a.Action != infer.Run || a.Plan.Action == infer.Run:
	case a.WhyWhole != "" && !a.OverridesPlan:
		reason = a.WhyWhole
	default:
		reason = "this job runs the tests that its plan leaves out"
	}
	return fmt.Sprintf("%s %s: %s", cmp.Or(a.Plan.Subject.Suite.Label, "the command"), actionWords[a.Action], reason)
}

// tally says how many tests have run, in what time, and what that has saved.
func (x *execution) tally(run history.Run) string {
	spared := x.plan.Spared
	isReduced := run.Action != infer.Run && x.plan.Action != infer.Run && x.share.Shard.IsWhole()
	if !isReduced {
		spared = plans.Spared{}
	}
	ran, failed := x.countTests()
	took := FormatSeconds(*run.Seconds)

	var text string
	switch {
	case x.session.HasNoCommand():
		text = "nothing ran"
	// A runner may stop at a failure, or report no pass beside one.
	case failed > 0 && spared.Tests > 0:
		text = fmt.Sprintf("%s failed in %s, with %d left out", Count(failed, "test"), took, spared.Tests)
	case failed > 0:
		text = fmt.Sprintf("%s failed in %s", Count(failed, "test"), took)
	case ran == 0 || run.Status != history.Passed:
		text = "the command ran for " + took
	case spared.Tests > 0:
		text = fmt.Sprintf("%d of %d tests ran in %s", ran, ran+spared.Tests, took)
	default:
		text = fmt.Sprintf("%s ran in %s", Count(ran, "test"), took)
	}

	// A failure may stop early, and a runner's own cache may have saved as much.
	if run.Status != history.Passed || run.RunnerCaches || spared.PassSeconds == 0 {
		return text
	}
	leftOut := cmp.Or(spared.Seconds, math.Inf(1))
	saved := history.SparedSeconds(spared.PassSeconds, run.PlainSeconds(), leftOut) - run.AddedSeconds()
	const leastShown = 0.05
	if saved < leastShown {
		return text + ", which saved no time"
	}
	return fmt.Sprintf("%s, which saved about %s", text, FormatSeconds(saved))
}

// countTests counts as the plan does, to which a subtest is no test of its own.
func (x *execution) countTests() (ran, failed int) {
	for _, test := range x.outcome.Report.Tests {
		if _, name, _ := strings.Cut(test.ID, "::"); source.IsSubtest(test.File, name) {
			continue
		}
		ran++
		if test.Outcome() == reports.Failed {
			failed++
		}
	}
	if x.plan.Spared.CountsCases && len(x.session.Cases) > 0 {
		ran = len(x.session.Cases)
	}
	return ran, failed
}

// FormatSeconds gives tenths of a second, as in 0.9s, or from a minute on whole seconds, as in 3m19s.
func FormatSeconds(seconds float64) string {
	if math.Abs(seconds) < 60 {
		// Adding zero turns a negative zero into a plain one.
		return fmt.Sprintf("%gs", math.Round(10*seconds)/10+0)
	}
	return time.Duration(seconds * float64(time.Second)).Round(time.Second).String()
}

// Count puts a number before a noun that has a regular plural.
func Count(number int, noun string) string {
	if number == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", number, noun)
}
