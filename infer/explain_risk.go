package infer

import (
	"fmt"
	"math"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer/hybrid"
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

func explainUncalibrated(model, effect string) string {
	const text = "%s is not calibrated, so it can keep no recall, and %s; " +
		"import it with `cisave-lab model import --calibrate`, or train it on more failures"
	return fmt.Sprintf(text, model, effect)
}

func explainRecall(recall float64, account *features.MissAccount) string {
	const text = "that threshold aims at a recall of %v, " +
		"given the failures of late: %.0f seen, and an estimated %.1f missed"
	return fmt.Sprintf(text, recall, account.Seen, account.Missed())
}

// explainFeatures gives the facts that most often move the risk of cisave's own gate.
func explainFeatures(facts *features.GateFeatures) []string {
	reasons := []string{explainContent(facts)}
	if facts.LineStreak() > 0 {
		reasons = append(reasons, "the last run on this line failed")
	}
	if math.IsNaN(facts.RecentRate()) {
		return append(reasons, "no earlier run of this suite is known")
	}
	return append(reasons, fmt.Sprintf("%.0f%% of this suite's recent runs failed", 100*facts.RecentRate()))
}

func explainContent(facts *features.GateFeatures) string {
	rules := features.Abdalkareem19(facts.Change)
	switch {
	case facts.SameTree() == features.Passed:
		return "the same files have passed before"
	case facts.SameTree() == features.Failed:
		return "the same files have failed before"
	case rules.Skip():
		return explainRules(rules)
	default:
		const text = "changed files that a build may read: %d untried, %d seen only to fail, %d seen to pass"
		return fmt.Sprintf(text, facts.Untried, facts.Failed, facts.Passed)
	}
}

var ruleDescriptions = []struct {
	rule features.Rules
	text string
}{
	{features.OnlyComments, "comments"},
	{features.OnlyFormatting, "formatting"},
	{features.NonSourceFile, "documents or pictures"},
	{features.MetaFile, "meta files"},
	{features.VersionRelease, "the version number"},
}

func explainRules(rules features.Rules) string {
	var parts []string
	for _, description := range ruleDescriptions {
		if rules&description.rule != 0 {
			parts = append(parts, description.text)
		}
	}
	return "only " + strings.Join(parts, " and ") + " changed"
}

func explainVotes(votes hybrid.Votes, change *features.Change) []string {
	var reasons []string
	for voter := range hybrid.Voter(hybrid.VoterCount) {
		switch {
		case math.IsNaN(votes[voter]):
			reasons = append(reasons, fmt.Sprintf("%s cannot tell: no earlier run is known", voter))
		case votes[voter] == 0:
			reasons = append(reasons, fmt.Sprintf("%s votes to skip: %s", voter, whySkip(voter, change)))
		default:
			reasons = append(reasons, fmt.Sprintf("%s votes to run: %s", voter, whyRun(voter, change)))
		}
	}
	return reasons
}

func whySkip(voter hybrid.Voter, change *features.Change) string {
	switch voter {
	case hybrid.Abdalkareem19:
		return explainRules(features.Abdalkareem19(change))
	case hybrid.Abdalkareem20:
		return "it is like commits that developers mark [ci skip]"
	case hybrid.Jin20Safe:
		return "changes of this size rarely break projects of this size"
	case hybrid.SubsequentFailures:
		return "the last run passed"
	case hybrid.Gligoric15:
		return "no test reaches the change"
	default:
		return "no test is likely to fail"
	}
}

func whyRun(voter hybrid.Voter, change *features.Change) string {
	switch voter {
	case hybrid.Abdalkareem19:
		return "the content of " + andMore(firstAndCount(change.Files, isUnexcused)) + " changed"
	case hybrid.Abdalkareem20:
		return "it is unlike commits that developers mark [ci skip]"
	case hybrid.Jin20Safe:
		return "its size, or a failure before it, leaves a risk"
	case hybrid.SubsequentFailures:
		return "the last run failed"
	case hybrid.Gligoric15:
		return fmt.Sprintf("the change is reached by %d of %d test files", len(change.Reach), change.Size.TestFiles)
	default:
		return "a test may fail"
	}
}

func isUnexcused(file *datasets.FileChange) bool { return features.RulesFor(file) == features.NoRule }
