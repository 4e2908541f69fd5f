package infer

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/cisave/cisave/features"
)

// reasons returns the sentences of a plan: first about doubt and guards, then about the tests, and last about the gate.
func (d *Decision) reasons() []string {
	reasons := []string{}
	if d.doubt != "" {
		reasons = append(reasons, explainDoubt(d.doubt))
	}
	for _, guard := range d.allGuards() {
		reasons = append(reasons, fmt.Sprintf("guard %s: %s", guard.Name, guard.Reason))
	}
	if excuse := d.explainExcuse(); excuse != "" {
		reasons = append(reasons, excuse)
	}
	// An observed impact that is unbounded says more exactly than a guard why everything runs.
	impact := d.situation.Impact
	if d.usedEvidence() || (d.doubt == "" && impact != nil && impact.Observed && impact.Unbounded != "") {
		reasons = append(reasons, d.explainEvidence())
	}
	if d.selected {
		reasons = append(reasons, d.explainStrategy()...)
	}
	if why := d.situation.WhyWatchIsSilent; why != "" && d.intended == Run && d.doubt == "" && len(d.guards) == 0 {
		reasons = append(reasons, "the command cannot be skipped: "+why)
	}
	if d.policy.Observe {
		reasons = append(reasons, "only observing, so everything runs")
	}
	if d.runsAnyway() && d.intended != Run {
		reasons = append(reasons, fmt.Sprintf("otherwise the decision would have been %q", d.intended))
	}
	if d.canScore() {
		reasons = append(reasons, d.explainGate()...)
	}
	return reasons
}

// explainExcuse returns "" unless the build would be skipped on evidence.
func (d *Decision) explainExcuse() string {
	switch {
	case d.intended == Skip && d.situation.treeOutcome == features.Passed:
		when := d.situation.treeRun.RanAt.UTC().Format("2006-01-02 15:04 MST")
		return "the very same files passed this suite in full at " + when
	case d.intended == Skip && d.observed && d.Excused():
		return "nothing has changed that the command was seen to use"
	default:
		return ""
	}
}

func (d *Decision) mainReason() string {
	switch {
	case d.Action == Run:
		return d.whyEverythingRuns()
	case d.Action == Skip && d.canScore():
		return cmp.Or(append([]string{d.explainExcuse()}, d.explainGate()...)...)
	case d.Action == Skip:
		return d.explainExcuse()
	}
	if cuts := d.explainStrategy(); len(cuts) > 0 && !d.cutIsUncalibrated {
		return cuts[0]
	}
	return "the change does not reach the other tests"
}

// whyEverythingRuns puts first what would hold for any change.
func (d *Decision) whyEverythingRuns() string {
	impact := d.situation.Impact
	if i := slices.IndexFunc(d.guards, Guard.isAboutKindOfRun); i >= 0 {
		return d.guards[i].Reason
	}
	firstGuard := slices.IndexFunc(d.guards, Guard.runsEverything)
	switch {
	case d.policy.Observe:
		return "cisave is only observing"
	case d.doubt != "":
		return d.doubt
	case d.audited && d.intended != Run:
		return "this is an audit: " + d.policy.Guards.auditGuard().Reason
	case impact != nil && impact.Observed && impact.Unbounded != "":
		return impact.Unbounded
	case firstGuard >= 0:
		return d.guards[firstGuard].Reason
	case d.situation.WhyWatchIsSilent != "":
		return d.situation.WhyWatchIsSilent
	case d.observed && d.usedEvidence():
		return "the change reaches every test"
	case d.usedEvidence():
		return cmp.Or(impact.Unbounded, "no trace shows what the tests use")
	default:
		return "these settings leave nothing out of this build"
	}
}

func explainDoubt(problem string) string { return "in doubt, everything runs: " + problem }

func (d *Decision) explainEvidence() string {
	none := "no test can be left out: "
	if d.policy.Tests.Cut.Kind != NoCut {
		none = "no test can be ruled out: "
	}
	switch {
	case d.situation.Impact.Unbounded != "":
		return none + d.situation.Impact.Unbounded
	case d.observed:
		return d.explainTrace()
	default:
		return none + "no trace shows what the tests use; a full run of this suite by `cisave run` records one"
	}
}

func (d *Decision) explainTrace() string {
	known, leftOut := 0, 0
	for _, test := range d.tests {
		count := d.situation.Impact.Cases[test.id.File]
		known += count.Known
		if test.unaffected {
			leftOut += count.Known
		} else if test.partly {
			leftOut += count.LeftOut
		}
	}
	const text = "the trace vouches for %d of %d %s; the others run, and so do new ones"
	// Some runners leave out only whole files.
	if known == 0 {
		isUnaffected := func(test *candidate) bool { return test.unaffected }
		return fmt.Sprintf(text, countTests(d.tests, isUnaffected), len(d.tests), "test files")
	}
	return fmt.Sprintf(text, leftOut, known, "tests")
}

// explainStrategy returns one sentence, or none if cisave's own strategy has cut nothing.
func (d *Decision) explainStrategy() []string {
	setting := d.policy.Tests
	strategy := setting.Strategy.orDefault()
	cut := countTests(d.tests, (*candidate).isCut)
	cutCases := 0
	for _, test := range d.tests {
		cutCases += len(test.cutCases)
	}
	running := len(d.tests) - countTests(d.tests, (*candidate).isLeftOut)
	switch {
	case d.cutIsUncalibrated:
		return []string{explainUncalibrated("the model of tests", "leaves no test out")}
	case cutCases > 0:
		const text = "%s leaves out %d more tests that could fail, but that are not worth their time by the trace"
		return []string{fmt.Sprintf(text, setting, cutCases)}
	case cut > 0:
		return []string{fmt.Sprintf("%s leaves out %d test files that could fail, and runs %d", setting, cut, running)}
	case !strategy.TakesCut():
		return []string{fmt.Sprintf("%s leaves no test out", strategy)}
	default:
		return nil
	}
}

func countTests(tests []*candidate, matches func(*candidate) bool) (count int) {
	for _, test := range tests {
		if matches(test) {
			count++
		}
	}
	return count
}

func (d *Decision) explainGate() []string {
	situation := d.situation
	setting := d.policy.Gate
	if situation.OutsideInputs {
		return []string{"none of the suite's inputs changed"}
	}
	if setting.Gate == NoGate {
		return nil
	}

	var reasons []string
	switch {
	case setting.ByRecall && !situation.engine.KeepsRecall():
		reasons = append(reasons, explainUncalibrated("the gate", "skips no build"))
	case setting.ByRecall:
		threshold, account := situation.thresholdAtRecall(setting.Recall)
		reasons = append(reasons, explainRisk(d.Risk, threshold), explainRecall(setting.Recall, account))
	case !math.IsNaN(d.Risk):
		reasons = append(reasons, explainRisk(d.Risk, setting.Threshold))
	}
	if setting.Gate == GateCISave {
		return append(reasons, explainFeatures(situation.trackRecord())...)
	}
	return append(reasons, explainVotes(situation.Votes(), situation.Change)...)
}
