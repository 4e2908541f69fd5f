package replay

import (
	"math"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/hybrid"
)

// Conditions are what all the settings of a replay of whole builds have in common.
type Conditions struct {
	Guards infer.GuardSetting
	Team   features.Team
	// AwaitFinish hides a build's outcome from the builds that started before it had finished.
	AwaitFinish bool
	// WithoutRules are those that HybridTestSkip does not ask.
	WithoutRules hybrid.TestRules
	// Watched are the settings whose risks are kept.
	Watched []infer.GateSetting
	// Seed is for the rivals that draw lots.
	Seed uint64
}

// Result is what one setting did to a project's builds.
type Result struct {
	// Skipped is by a build's place in the project.
	Skipped []bool
	// Partial holds the builds that HybridCISave ran, but not in full.
	// They are estimates, so the replay goes on as if they had been full.
	Partial []PartialBuild
	// Risks is nil unless the setting is watched. A build whose change is in doubt has NaN.
	Risks []float32
}

// Builds decides a project's builds in order under each setting, and returns a result for each.
// A setting learns the outcomes of only the builds that it ran.
//
// Settings share one history until they first disagree. So a gate on six votes costs at most 65 replays,
// however many thresholds are swept.
func Builds(engine *infer.Engine, project *datasets.Project, settings []infer.GateSetting, c Conditions) []Result {
	return newBuildReplay(engine, project, settings, c).run()
}

// Inspect replays one setting. It calls visit with each build's situation and decision, before the history moves on.
func Inspect(
	engine *infer.Engine,
	project *datasets.Project,
	setting infer.GateSetting,
	conditions Conditions,
	visit func(build int, situation *infer.Situation, decision infer.Decision),
) {
	replay := newBuildReplay(engine, project, []infer.GateSetting{setting}, conditions)
	replay.visit = visit
	replay.run()
}

// buildReplay is a replay of whole builds that is under way.
type buildReplay struct {
	Conditions
	engine   *infer.Engine
	project  *datasets.Project
	timeline *timeline
	// results is by a setting's place in settings.
	settings []infer.GateSetting
	results  []Result
	// visit is nil except for Inspect.
	visit func(int, *infer.Situation, infer.Decision)
}

// cohort is the settings that have agreed on every build so far, and so share a history.
type cohort struct {
	past
	// settings holds places in the replay's settings.
	settings []int
	// keepsFootprints is set if a gate reads them. They make a history slow to clone.
	keepsFootprints bool
	// lastSeconds is the time of the last timed build that ran, or NaN.
	lastSeconds float64
}

// group is the settings of a cohort that have made the same choice about a build.
type group struct {
	settings []int
	// prediction is that of the first setting. The others differ only in their thresholds.
	prediction features.Prediction
}

func newBuildReplay(
	engine *infer.Engine, project *datasets.Project, settings []infer.GateSetting, conditions Conditions,
) *buildReplay {
	results := make([]Result, len(settings))
	for i, setting := range settings {
		results[i].Skipped = make([]bool, len(project.Builds))
		if slices.Contains(conditions.Watched, setting) {
			results[i].Risks = make([]float32, len(project.Builds))
		}
	}
	return &buildReplay{
		Conditions: conditions,
		engine:     engine,
		project:    project,
		timeline:   newTimeline(project.Commits),
		settings:   settings,
		results:    results,
	}
}

func (r *buildReplay) run() []Result {
	cohorts := r.firstCohorts()
	for place := range r.project.Builds {
		build := newCurrentBuild(r, place)
		var next []cohort
		for _, cohort := range cohorts {
			next = r.step(next, cohort, build)
		}
		cohorts = next
	}
	return r.results
}

// firstCohorts keeps apart the settings whose histories differ even when their decisions agree.
// Only cisave's own gate leaves a prediction, and only a recall brings audits.
func (r *buildReplay) firstCohorts() []cohort {
	var others, byThreshold, byRecall []int
	for i, setting := range r.settings {
		switch {
		case setting.ByRecall:
			byRecall = append(byRecall, i)
		case setting.Gate == infer.GateCISave:
			byThreshold = append(byThreshold, i)
		default:
			others = append(others, i)
		}
	}
	schedule := newSchedule(r.project.Builds, r.AwaitFinish)
	var cohorts []cohort
	for _, settings := range [][]int{others, byThreshold, byRecall} {
		if len(settings) == 0 {
			continue
		}
		cohorts = append(cohorts, cohort{
			past:            newPast(schedule),
			settings:        settings,
			keepsFootprints: r.settings[settings[0]].Gate == infer.GateCISave || r.visit != nil,
			lastSeconds:     math.NaN(),
		})
	}
	return cohorts
}

// step decides a build in one cohort, and appends to next the one or two cohorts that follow from it.
func (r *buildReplay) step(next []cohort, current cohort, build *currentBuild) []cohort {
	current.advanceTo(build.place)
	request, _ := r.timeline.request(build.Build, current.history)
	situation := r.engine.Situation(request, current.history)
	situation.Replay = build
	running, skipping := r.decide(current, situation, build)

	if len(skipping.settings) > 0 {
		skipped := current
		skipped.settings = skipping.settings
		if len(running.settings) > 0 {
			skipped.past = current.clone()
		}
		run := skippedRun(request)
		run.Prediction = skipping.prediction
		skipped.add(build.place, run)
		next = append(next, skipped)
	}
	if len(running.settings) > 0 {
		current.settings = running.settings
		if !math.IsNaN(build.Seconds) {
			current.lastSeconds = build.Seconds
		}
		run := fullRun(request, build.Build, build.failing)
		run.Prediction = running.prediction
		current.add(build.place, run)
		next = append(next, current)
	}
	return next
}

// decide applies each of a cohort's settings to a build, notes the results, and groups the settings by their choice.
func (r *buildReplay) decide(cohort cohort, situation *infer.Situation, build *currentBuild) (running, skipping group) {
	policy := infer.Policy{Guards: r.Guards, BlindGatesIgnoreDoubt: true}
	var partial *PartialBuild
	for _, place := range cohort.settings {
		policy.Gate = r.settings[place]
		decision := infer.Decide(situation, policy)
		if r.visit != nil {
			r.visit(build.place, situation, decision)
		}
		result := &r.results[place]
		result.note(build.place, &decision)
		if decision.Action == infer.Skip {
			skipping.add(place, &decision, cohort.keepsFootprints)
			continue
		}
		running.add(place, &decision, cohort.keepsFootprints)

		if policy.Gate.Gate != infer.GateHybridCISave || decision.Guarded() {
			continue
		}
		if partial == nil {
			partial = new(r.estimatePartial(situation, build, cohort.lastSeconds))
		}
		if partial.Share > 0 {
			result.Partial = append(result.Partial, *partial)
		}
	}
	return running, skipping
}

func (r *Result) note(build int, decision *infer.Decision) {
	r.Skipped[build] = decision.Action == infer.Skip
	if r.Risks != nil {
		r.Risks[build] = float32(decision.Risk)
	}
}

func (g *group) add(setting int, decision *infer.Decision, keepsPrediction bool) {
	if len(g.settings) == 0 && keepsPrediction {
		g.prediction = decision.Prediction()
	}
	g.settings = append(g.settings, setting)
}
