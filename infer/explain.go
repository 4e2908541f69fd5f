package infer

import (
	"fmt"
	"math"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
)

func explainRisk(risk, threshold float64) string {
	if threshold == 0 {
		const text = "the risk of %.4f skips nothing, since the threshold is 0; --recall or --threshold sets another"
		return fmt.Sprintf(text, risk)
	}
	comparison := "is below"
	if risk >= threshold {
		comparison = "is not below"
	}
	return fmt.Sprintf("the risk of %.4f %s the threshold of %.4g", risk, comparison, threshold)
}

func explainLedger(recall float64, a account) string {
	return fmt.Sprintf("that threshold aims at a recall of %v, given the failures of late: %.0f seen, and an estimated %.1f missed", recall, a.seen, a.missed())
}

// explainOutlook gives the facts that most often move the risk.
func explainOutlook(o *features.Outlook) (reasons []string) {
	switch rules := features.Abdalkareem19(o.Change); {
	case o.SameTree() == features.Passed:
		reasons = append(reasons, "the same files have passed before")
	case o.SameTree() == features.Failed:
		reasons = append(reasons, "the same files have failed before")
	case rules.Skip():
		reasons = append(reasons, "only "+describeRules(rules)+" changed")
	default:
		reasons = append(reasons, fmt.Sprintf("changed files that a build may read: %d untried, %d seen only to fail, %d seen to pass", o.Untried, o.Failed, o.Passed))
	}
	if o.LineStreak() > 0 {
		reasons = append(reasons, "the last run on this line failed")
	}
	if math.IsNaN(o.RecentRate()) {
		return append(reasons, "no earlier run of this suite is known")
	}
	return append(reasons, fmt.Sprintf("%.0f%% of this suite's recent runs failed", 100*o.RecentRate()))
}

func explainVote(technique Technique, vote float64, change *features.Change) string {
	if math.IsNaN(vote) {
		return fmt.Sprintf("%s cannot tell: no earlier run is known", technique)
	}
	var toSkip, toRun string
	switch technique {
	case Abdalkareem19:
		toSkip = "only " + describeRules(features.Abdalkareem19(change)) + " changed"
		toRun = "the content of " + andMore(firstAndCount(change.Files, func(f *datasets.FileChange) bool { return features.RulesFor(f) == features.NoRule })) + " changed"
	case Abdalkareem20:
		toSkip, toRun = "it is like commits that developers mark [ci skip]", "it is unlike commits that developers mark [ci skip]"
	case Jin20Safe:
		toSkip, toRun = "changes of this size rarely break projects of this size", "its size, or a failure before it, leaves a risk"
	case SubsequentFailures:
		toSkip, toRun = "the last run passed", "the last run failed"
	case Gligoric15:
		toSkip = "no test reaches the change"
		toRun = fmt.Sprintf("the change is reached by %d of %d test files", len(change.Reach), change.Size.TestFiles)
	default:
		toSkip, toRun = "no test is likely to fail", "a test may fail"
	}
	if vote == 0 {
		return fmt.Sprintf("%s votes to skip: %s", technique, toSkip)
	}
	return fmt.Sprintf("%s votes to run: %s", technique, toRun)
}

func describeRules(rules features.Rules) string {
	var parts []string
	for i, part := range []string{"comments", "formatting", "documents or pictures", "meta files", "the version number"} {
		if rules&(features.OnlyComments<<i) != 0 {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, " and ")
}
