package infer

import (
	"math"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
)

// Walk visits a project's builds in order as if every one had run. visit gets the history from before the build.
func Walk(project *datasets.Project, visit func(index int, request Request, history *History)) {
	WalkSkipping(project, false, func(index int, request Request, history *History) bool {
		visit(index, request, history)
		return false
	})
}

// WalkSkipping is Walk, except that visit may skip a build. awaitFinish is as in [Conditions].
func WalkSkipping(project *datasets.Project, awaitFinish bool, visit func(index int, request Request, history *History) (skip bool)) {
	line, times, events := newTimeline(project), newSchedule(project.Builds, awaitFinish), course{history: &History{}}
	for i, build := range project.Builds {
		events.reach(i, times)
		request := line.request(build, events.history)
		observation := skipped(request)
		if !visit(i, request, events.history) {
			observation = ran(request, build, project.FailingTests(build))
			observation.Footprint = features.NewFootprint(request.Tip, request.Change)
		}
		events.add(i, times, observation)
	}
}

func skipped(request Request) Observation {
	return Observation{Subject: request.Commit, Line: request.Line, Action: Skip}
}

func ran(request Request, build datasets.Build, failing []*datasets.TestFile) Observation {
	return Observation{
		Subject: request.Commit, Line: request.Line, OnPullRequest: build.PullRequest != 0, Time: request.Time,
		Action: Run, Failed: build.Failed, FailingTests: failing,
	}
}

// Conditions are those of a replay of whole builds.
type Conditions struct {
	// Guarding gains the audits for a setting that follows a recall.
	Guarding Guarding
	Team     features.Team
	// AwaitFinish hides a build's outcome from those that started before it had finished.
	AwaitFinish bool
}

// Replayed is what one setting did to a project's builds.
type Replayed struct {
	Skipped []bool
	// Partial holds the builds that HybridCISave ran, but not in full. They are
	// estimates, so the replay goes on as if they had been full.
	Partial []PartialBuild
}

// Replay decides a project's builds in order under each setting, and returns
// what each did. A setting learns the outcomes of only the builds
// that it ran. Settings share their work until they first disagree, so a gate
// on six votes costs at most 65 replays, however many thresholds are swept.
func (e *Engine) Replay(project *datasets.Project, settings []Setting, conditions Conditions) []Replayed {
	return e.newReplay(project, settings, conditions).run()
}

// Trace replays one setting, and shows visit each build's decision and the values that [Voters.Columns] names.
func (e *Engine) Trace(project *datasets.Project, setting Setting, guarding Guarding, visit func(build int, row []float64, action Action)) {
	r := e.newReplay(project, []Setting{setting}, Conditions{Guarding: guarding})
	r.visit = visit
	r.run()
}

type replay struct {
	Conditions
	engine   *Engine
	project  *datasets.Project
	settings []Setting
	line     *timeline
	times    schedule
	replayed []Replayed
	visit    func(build int, row []float64, action Action)

	// These are of the build in hand.
	examined map[*features.Change]*Evidence
	failing  []*datasets.TestFile
}

// world is one course of events, shared by the settings that have agreed on every build so far.
type world struct {
	course
	// One assessment serves all of the settings.
	settings []int
	// lastSeconds is the time of the last timed build that ran.
	lastSeconds float64
}

func (e *Engine) newReplay(project *datasets.Project, settings []Setting, conditions Conditions) *replay {
	return &replay{
		Conditions: conditions, engine: e, project: project, settings: settings, replayed: make([]Replayed, len(settings)),
		line: newTimeline(project), times: newSchedule(project.Builds, conditions.AwaitFinish), examined: map[*features.Change]*Evidence{},
	}
}

func (r *replay) run() []Replayed {
	var onVotes, byThreshold, byRecall []int
	for s, setting := range r.settings {
		r.replayed[s].Skipped = make([]bool, len(r.project.Builds))
		switch {
		case setting.ByRecall:
			byRecall = append(byRecall, s)
		case setting.Technique == CISave:
			byThreshold = append(byThreshold, s)
		default:
			onVotes = append(onVotes, s)
		}
	}
	var worlds []world
	for _, alike := range [][]int{onVotes, byThreshold, byRecall} {
		if len(alike) > 0 {
			worlds = append(worlds, world{course: course{history: &History{}}, settings: alike, lastSeconds: math.NaN()})
		}
	}
	for i, build := range r.project.Builds {
		clear(r.examined)
		r.failing = r.project.FailingTests(build)
		var next []world
		for _, w := range worlds {
			next = r.step(next, w, i)
		}
		worlds = next
	}
	return r.replayed
}

// step decides a build in one world, and appends the one or two that follow from it.
func (r *replay) step(next []world, w world, i int) []world {
	w.reach(i, r.times)
	build, first, guarding := r.project.Builds[i], r.settings[w.settings[0]], r.Guarding
	guarding.AlwaysAudits = first.ByRecall
	request := r.line.request(build, w.history)
	examine := func() *Evidence {
		if r.examined[request.Change] == nil {
			r.examined[request.Change] = r.engine.Examine(request.Change)
		}
		return r.examined[request.Change]
	}
	technique := HybridCISave
	if first.Technique == CISave {
		technique = CISave
	}
	assessment := r.engine.Assess(technique, request, examine, w.history, guarding)
	if r.visit != nil {
		r.visit(i, examine().FeatureRow(request, w.history), assessment.Action(first))
	}
	var partial PartialBuild
	if technique == HybridCISave && len(assessment.Guards) == 0 {
		partial = examine().estimateTestSkip(request, w.history, r.Team, w.lastSeconds, r.failing)
		partial.Build = i
	}

	running, skipping := world{course: w.course, lastSeconds: w.lastSeconds}, world{course: w.course, lastSeconds: w.lastSeconds}
	for _, s := range w.settings {
		if r.replayed[s].Skipped[i] = assessment.Action(r.settings[s]) == Skip; r.replayed[s].Skipped[i] {
			skipping.settings = append(skipping.settings, s)
		} else if running.settings = append(running.settings, s); r.settings[s].Technique == HybridCISave && partial.Share > 0 {
			r.replayed[s].Partial = append(r.replayed[s].Partial, partial)
		}
	}
	if len(skipping.settings) > 0 {
		if len(running.settings) > 0 {
			skipping.course = w.clone()
		}
		observation := skipped(request)
		observation.Forecast = assessment.forecast(r.settings[skipping.settings[0]])
		skipping.add(i, r.times, observation)
		next = append(next, skipping)
	}
	if len(running.settings) > 0 {
		if !math.IsNaN(build.Seconds) {
			running.lastSeconds = build.Seconds
		}
		observation := ran(request, build, r.failing)
		if technique == CISave || r.visit != nil { // Nothing else reads footprints.
			observation.Memo = Memo{features.NewFootprint(request.Tip, request.Change), assessment.forecast(r.settings[running.settings[0]])}
		}
		running.add(i, r.times, observation)
		next = append(next, running)
	}
	return next
}
