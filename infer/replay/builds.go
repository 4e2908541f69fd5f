package replay

import (
	"math"
	"slices"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
)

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
	pipeline pipeline
	schedule schedule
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
	// usesWatch is set for cisave's own gate in a pipeline. Under the papers' conditions, every gate decides alone.
	usesWatch bool
	branch    defaultBranch
	// lastSeconds is the time of the last timed build that ran, or NaN.
	lastSeconds float64
}

// group is the settings of a cohort that have made the same choice about a build.
type group struct {
	settings []int
	// prediction is that of the first setting. The others differ only in their thresholds.
	prediction features.Prediction
	// alreadyPassed is the same for all of them.
	alreadyPassed bool
}

func newBuildReplay(
	engine *infer.Engine, project *datasets.Project, settings []infer.GateSetting, conditions Conditions,
) *buildReplay {
	project = project.Unpacked()
	results := make([]Result, len(settings))
	uncounted := map[bool][]bool{}
	for _, needsChange := range []bool{false, true} {
		counts := conditions.Counts(project, needsChange)
		for i := range project.Builds {
			uncounted[needsChange] = append(uncounted[needsChange], !counts(&project.Builds[i]))
		}
	}
	for i, setting := range settings {
		results[i].Uncounted = uncounted[setting.Gate != infer.NoGate && !engine.IsBlind(setting.Gate)]
		results[i].Skipped = make([]bool, len(project.Builds))
		results[i].Excused = make([]bool, len(project.Builds))
		results[i].Batched = map[int]Batched{}
		if slices.Contains(conditions.Watched, setting) {
			results[i].Guarded = map[infer.GuardName][]int{}
			results[i].Risks = make([]float32, len(project.Builds))
		}
	}
	return &buildReplay{
		Conditions: conditions,
		engine:     engine,
		project:    project,
		timeline:   newTimeline(project.Commits),
		pipeline:   newPipeline(project, conditions.Reduce),
		schedule:   newSchedule(project.Builds),
		settings:   settings,
		results:    results,
	}
}

func (r *buildReplay) run() []Result {
	cohorts := r.firstCohorts()
	for place := range r.project.Builds {
		build := newCurrentBuild(r, place)
		// The loop does not reach the cohorts that it appends, which have already dealt with this build.
		for _, current := range cohorts {
			if parted := r.step(current, build); parted != nil {
				cohorts = append(cohorts, parted)
			}
		}
	}
	for _, cohort := range cohorts {
		r.runTimers(cohort, never)
		r.shareLists(cohort)
	}
	return r.results
}

// shareLists keeps one copy of the long lists that are equal among a cohort's settings.
// A study holds the results of about a thousand settings for every project, and most are repeats.
func (r *buildReplay) shareLists(of *cohort) {
	for i := 1; i < len(of.settings); i++ {
		previous := &r.results[of.settings[i-1]]
		result := &r.results[of.settings[i]]
		result.Skipped = sameIfEqual(previous.Skipped, result.Skipped)
		result.Excused = sameIfEqual(previous.Excused, result.Excused)
		result.Partial = sameIfEqual(previous.Partial, result.Partial)
	}
}

// sameIfEqual returns kept if the list is equal to it, and otherwise the list.
func sameIfEqual[T comparable](kept, list []T) []T {
	if slices.Equal(kept, list) {
		return kept
	}
	return list
}

// firstCohorts keeps apart the settings whose histories differ even when their decisions agree.
// Only cisave's own gate leaves a prediction, and only a recall brings audits.
func (r *buildReplay) firstCohorts() []*cohort {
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
	var cohorts []*cohort
	for _, settings := range [][]int{others, byThreshold, byRecall} {
		if len(settings) == 0 {
			continue
		}
		isOwnGate := r.settings[settings[0]].Gate == infer.GateCISave
		cohorts = append(cohorts, &cohort{
			past:            newPast(r.AwaitFinish),
			settings:        settings,
			keepsFootprints: isOwnGate || r.visit != nil,
			usesWatch:       isOwnGate && (r.Guards.Enabled || len(r.Reduce) > 0),
			branch:          newDefaultBranch(),
			lastSeconds:     math.NaN(),
		})
	}
	return cohorts
}

// request returns the one that CI would have made for a build, given what a cohort has seen.
func (r *buildReplay) request(current *cohort, place int) infer.Request {
	build := r.project.Builds[place]
	request, _ := r.timeline.request(build, current.history)
	r.pipeline.configure(&request, build)
	if !current.usesWatch {
		return request
	}
	addWatch(&request, build)
	// The guards that count hours would otherwise learn from a build's start that it was restarted.
	if decided := r.schedule.decided[place]; decided != never {
		request.Time = time.Unix(decided, 0)
	}
	return request
}

// step decides a build in one cohort. If its settings disagree, those that skip the build leave it, and are returned as
// a new cohort. Otherwise step returns nil.
func (r *buildReplay) step(current *cohort, build *currentBuild) (parted *cohort) {
	now := r.schedule.decided[build.place]
	r.runTimers(current, now)
	current.advanceTo(now)
	request := r.request(current, build.place)
	situation := r.engine.Situation(request, current.history)
	situation.Replay = build
	running, skipping := r.decide(current, situation, build)

	// In CI the commit would have been there. Its failure must not buy misses among the builds that can be judged.
	if !r.project.HasFacts(&build.Build) {
		running.prediction.Forecast = features.Forecast{}
	}
	if r.pipeline.isDefaultBranch(build.Build) {
		current.branch.tip = build.place
	}
	if request.OnDefaultBranch {
		current.branch.scheduled = nextScheduledRun(now)
	}
	if len(skipping.settings) > 0 {
		skipped := current
		if len(running.settings) > 0 {
			parted = new(*current)
			parted.past = current.clone()
			skipped = parted
		}
		skipped.settings = skipping.settings
		run := skippedRun(request)
		run.Prediction = skipping.prediction
		run.AlreadyPassed = skipping.alreadyPassed
		skipped.add(run, now)
	}
	if len(running.settings) > 0 {
		current.settings = running.settings
		run := fullRun(request, build.Build, build.failing)
		run.Prediction = running.prediction
		r.runOrWait(current, build, run)
	}
	return parted
}

// runOrWait runs a build that a cohort has decided to run, or has it wait for a batch.
func (r *buildReplay) runOrWait(current *cohort, build *currentBuild, run features.Run) {
	if !math.IsNaN(build.Seconds) {
		current.lastSeconds = build.Seconds
	}
	isDefaultBranch := r.pipeline.isDefaultBranch(build.Build)
	if isDefaultBranch {
		current.branch.scheduled = never
	}
	if isDefaultBranch && r.Batch.Size > 1 && r.schedule.decided[build.place] != never {
		r.addToBatch(current, waitingPush{build: build.place, run: run})
		return
	}
	current.add(run, r.schedule.finished[build.place])
}

// decide applies each of a cohort's settings to a build, notes the results, and groups the settings by their choice.
func (r *buildReplay) decide(
	cohort *cohort, situation *infer.Situation, build *currentBuild,
) (running, skipping group) {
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
		if result.Risks != nil && policy.Gate.Gate == infer.GateCISave && !math.IsNaN(decision.Risk) {
			result.noteRow(build.place, situation.GateRow())
		}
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
	r.Excused[build] = decision.Excused()
	if r.Risks == nil {
		return
	}
	r.Risks[build] = float32(decision.Risk)
	if guard := decision.OnlyGuard(); guard != "" {
		r.Guarded[guard] = append(r.Guarded[guard], build)
	}
}

func (r *Result) noteRow(build int, row []float64) {
	if r.Rows == nil {
		r.Rows = make([][]float32, len(r.Risks))
	}
	r.Rows[build] = make([]float32, len(row))
	for i, value := range row {
		r.Rows[build][i] = float32(value)
	}
}

func (g *group) add(setting int, decision *infer.Decision, keepsPrediction bool) {
	if len(g.settings) == 0 && keepsPrediction {
		g.prediction = decision.Prediction()
	}
	g.alreadyPassed = decision.AlreadyPassed()
	g.settings = append(g.settings, setting)
}
