package infer

import (
	"fmt"
	"math"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
)

// Plan is a decision and its reasons.
type Plan struct {
	Action Action `json:"action"`
	// Risk is nil if the change could not be scored.
	Risk    *float64   `json:"risk"`
	Reasons []string   `json:"reasons"`
	Tests   []TestPlan `json:"tests"`
	// Guards names those that fired.
	Guards []string `json:"guards"`
}

// TestPlan is one test file's part in a plan. For now it shares the build's fate.
type TestPlan struct {
	ID  string `json:"id"`
	Run bool   `json:"run"`
	// Risk is Machalica19's. It is nil for a test with no known link to the change.
	Risk   *float64 `json:"risk"`
	Reason string   `json:"reason"`
}

// RunEverything is the plan when something has kept a change from being scored.
func RunEverything(problem string) Plan {
	return Plan{Action: Run, Reasons: []string{"in doubt, everything runs: " + problem}, Tests: []TestPlan{}, Guards: []string{}}
}

// Decide makes the plan for one build, whose tree holds the given tests.
func (e *Engine) Decide(request Request, tests []*datasets.TestFile, history *History, setting Setting, guarding Guarding) Plan {
	evidence := e.Examine(request.Change)
	a := e.Assess(request, evidence, history, guarding)
	plan := Plan{Action: a.Action(setting), Reasons: []string{}, Tests: []TestPlan{}, Guards: []string{}}
	if a.Doubt != "" && plan.Action == Run {
		plan = RunEverything(a.Doubt)
	}
	for _, guard := range a.Guards {
		plan.Guards = append(plan.Guards, guard.Name)
		plan.Reasons = append(plan.Reasons, fmt.Sprintf("guard %s: %s", guard.Name, guard.Reason))
	}
	if a.Doubt != "" {
		return plan
	}
	if risk := a.risk(setting.Technique); !math.IsNaN(risk) {
		plan.Risk = &risk
		comparison := "is below"
		if risk >= setting.Threshold {
			comparison = "is not below"
		}
		plan.Reasons = append(plan.Reasons, fmt.Sprintf("the risk of %.4f %s the threshold of %.4g", risk, comparison, setting.Threshold))
	}
	for _, technique := range Baselines {
		plan.Reasons = append(plan.Reasons, explainVote(technique, a.Votes.Of(technique), request.Change))
	}
	plan.Tests = planTests(request, evidence, history, tests, plan.Action == Run)
	return plan
}

func planTests(request Request, evidence *Evidence, history *History, tests []*datasets.TestFile, run bool) []TestPlan {
	candidates := map[string]features.Candidate{}
	for candidate := range evidence.Candidates(&history.runs, request.Time) {
		candidates[candidate.Test.Path] = candidate
	}
	plans := make([]TestPlan, len(tests))
	for i, test := range tests {
		plans[i] = TestPlan{ID: test.Path, Run: run, Reason: "has no known link to the change"}
		candidate, linked := candidates[test.Path]
		if !linked {
			continue
		}
		plans[i].Risk = new(evidence.testRisk(candidate))
		switch {
		case candidate.Reach < 0:
			plans[i].Reason = "failed lately"
		case request.Change.Reach[candidate.Reach].Distance == 0:
			plans[i].Reason = "changed"
		default:
			plans[i].Reason = fmt.Sprintf("reaches the change at distance %d", request.Change.Reach[candidate.Reach].Distance)
		}
	}
	return plans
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
		toSkip, toRun = "no test reaches the change", fmt.Sprintf("the change is reached by %d of %d test files", len(change.Reach), change.Size.TestFiles)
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
