package replay

import (
	"math"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/hybrid"
)

// PartialBuild estimates what HybridTestSkip would have left out of a build whose tests were not recorded one by one.
type PartialBuild struct {
	Build int
	// Share is the share of the build's test cases, each of which is taken to cost the same.
	Share float64
	// Missed is the share of the build's named failing tests that were left out, or zero if it names none.
	Missed float64
}

// estimatePartial returns the zero value if nothing would have been left out.
func (r *buildReplay) estimatePartial(situation *infer.Situation, build *currentBuild, seconds float64) PartialBuild {
	if !infer.Judgeable(situation.Change) {
		return PartialBuild{}
	}
	setting := hybrid.RuleSetting{Rules: hybrid.AllTestRules &^ r.WithoutRules, Team: r.Team, LastBuildSeconds: seconds}
	ruling := situation.Evidence().ApplyRules(setting, situation.Build(), situation.History)
	if ruling.Cases == 0 {
		return PartialBuild{}
	}
	return PartialBuild{
		Build:  build.place,
		Share:  float64(ruling.Cases) / float64(situation.Change.Size.TestCases),
		Missed: float64(ruling.CountLeftOut(build.failing)) / float64(max(1, len(build.failing))),
	}
}

// RuledBuild counts what some rules did to the tests of a build. Failing is zero for a failed build that names none.
type RuledBuild struct{ Tests, LeftOut, Failing, FailingLeftOut int }

// Rules runs every build with the tests that some of HybridTestSkip's rules keep, and learns only from those.
//
// It follows the paper's protocol, which no pipeline does: a build in which the kept tests pass is a base.
// Without per-test results, a build's tests are taken to be the test files at its commit.
func Rules(engine *infer.Engine, project *datasets.Project, rules hybrid.TestRules, team features.Team) []RuledBuild {
	project = project.Unpacked()
	replay := ruleReplay{
		voters:  engine.Voters(),
		project: project,
		history: &features.History{},
		setting: hybrid.RuleSetting{Rules: rules, Team: team, LastBuildSeconds: math.NaN()},
	}
	step := replay.stepByFiles
	if project.HasTestResults() {
		replay.setting.TestsAreTimed = true
		replay.tests = newTestTimeline(project)
		step = replay.stepByResults
	} else {
		replay.builds = newTimeline(project.Commits)
	}

	counts := make([]RuledBuild, len(project.Builds))
	for place, build := range project.Builds {
		counts[place] = step(place)
		if !math.IsNaN(build.Seconds) {
			replay.setting.LastBuildSeconds = build.Seconds
		}
	}
	return counts
}

// ruleReplay is a replay by [Rules] that is under way. It has one of the two timelines.
type ruleReplay struct {
	voters  *hybrid.Voters
	project *datasets.Project
	history *features.History
	setting hybrid.RuleSetting
	builds  *timeline
	tests   *testTimeline
}

// rule leaves nothing out of a build whose change is in doubt.
func (r *ruleReplay) rule(request infer.Request) hybrid.Ruling {
	if !infer.Judgeable(request.Change) {
		return hybrid.Ruling{}
	}
	return r.voters.Examine(request.Change).ApplyRules(r.setting, request.Build(), r.history)
}

func (r *ruleReplay) stepByResults(place int) RuledBuild {
	build := r.project.Builds[place]
	request := r.tests.request(place, build, r.history)
	ruling := r.rule(request)

	counts := RuledBuild{Tests: len(build.Tests)}
	ran := make([]bool, len(build.Tests))
	for i, result := range build.Tests {
		ran[i] = !ruling.LeavesOut(result.Test)
		if !ran[i] {
			counts.LeftOut++
		}
		if result.Failed {
			counts.Failing++
		}
		if result.Failed && !ran[i] {
			counts.FailingLeftOut++
		}
	}
	run := runOfTests(request, build, r.history, ran)
	run.Partial = false
	r.history.Observe(run)
	return counts
}

func (r *ruleReplay) stepByFiles(place int) RuledBuild {
	build := r.project.Builds[place]
	request, _ := r.builds.request(build, r.history)
	ruling := r.rule(request)

	failing := r.project.FailingTests(build)
	counts := RuledBuild{Failing: len(failing), FailingLeftOut: ruling.CountLeftOut(failing)}
	if commit := r.project.Commits[build.Commit]; commit != nil {
		counts.Tests = commit.Size.TestFiles
	}
	// The ruling also counts the tests that failed lately, which may have been deleted since.
	counts.LeftOut = min(ruling.Files, counts.Tests)

	seenFailing := slices.DeleteFunc(failing, func(test *datasets.TestFile) bool { return ruling.LeavesOut(test.Path) })
	run := fullRun(request, build, seenFailing)
	run.Failed = build.Failed && (counts.Failing == 0 || len(seenFailing) > 0)
	r.history.Observe(run)
	return counts
}
