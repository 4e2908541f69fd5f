package infer

import (
	"math"
	"slices"
	"sync"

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
	line := newTimeline(project)
	times := newSchedule(project.Builds, awaitFinish)
	events := course{history: &History{}}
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
	// WithoutRules are those that HybridTestSkip does not ask.
	WithoutRules TestRules
	// Watched are the settings whose risks are kept.
	Watched []Setting
	// Seed is for the rivals that draw lots.
	Seed uint64
}

// Replayed is what one setting did to a project's builds.
type Replayed struct {
	Skipped []bool
	// Partial holds the builds that HybridCISave ran, but not in full. They are
	// estimates, so the replay goes on as if they had been full.
	Partial []PartialBuild
	// Risks is nil unless the setting is watched. A change in doubt has NaN.
	Risks []float32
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
	// rivals is by setting, and zero for the bundle's own techniques.
	rivals   []Rival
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
	rivals := make([]Rival, len(settings))
	for s, setting := range settings {
		rivals[s] = e.rivals[setting.Technique]
	}
	return &replay{
		Conditions: conditions, engine: e, project: project, settings: settings, rivals: rivals, replayed: make([]Replayed, len(settings)),
		line: newTimeline(project), times: newSchedule(project.Builds, conditions.AwaitFinish), examined: map[*features.Change]*Evidence{},
	}
}

func (r *replay) run() []Replayed {
	var onVotes, byThreshold, byRecall []int
	for s, setting := range r.settings {
		r.replayed[s].Skipped = make([]bool, len(r.project.Builds))
		if slices.Contains(r.Watched, setting) {
			r.replayed[s].Risks = make([]float32, len(r.project.Builds))
		}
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

func (r *replay) examine(change *features.Change) *Evidence {
	if r.examined[change] == nil {
		r.examined[change] = r.engine.Examine(change)
	}
	return r.examined[change]
}

// assessedAs returns the technique whose assessment serves all of a world's settings, or none if they are all rivals'.
func (r *replay) assessedAs(w world) Technique {
	for _, s := range w.settings {
		if technique := r.settings[s].Technique; technique == CISave {
			return CISave
		} else if r.rivals[s].Risk == nil {
			return HybridCISave
		}
	}
	return ""
}

// decide applies each of a world's settings to a build, and parts those that run it from those that skip it.
func (r *replay) decide(w world, shared Assessment, situation *Situation) (running, skipping []int) {
	i := situation.build
	own := shared
	partial := sync.OnceValue(func() PartialBuild {
		return situation.Evidence().rule(AllTestRules&^r.WithoutRules, situation.Request, w.history, r.Team, w.lastSeconds).partialBuild(i, situation.Change, r.failing)
	})
	for n, s := range w.settings {
		setting := r.settings[s]
		replayed := &r.replayed[s]
		if rival := r.rivals[s]; rival.Risk == nil {
			own = shared
		} else if n == 0 || r.settings[w.settings[n-1]].Technique != setting.Technique {
			own = shared.byRival(rival, situation)
		}
		if replayed.Risks != nil && own.Doubt != "" {
			replayed.Risks[i] = float32(math.NaN())
		} else if replayed.Risks != nil {
			replayed.Risks[i] = float32(own.risk(setting.Technique))
		}
		replayed.Skipped[i] = own.Action(setting) == Skip
		if replayed.Skipped[i] {
			skipping = append(skipping, s)
			continue
		}
		running = append(running, s)
		if setting.Technique == HybridCISave && len(shared.Guards) == 0 && partial().Share > 0 {
			replayed.Partial = append(replayed.Partial, partial())
		}
	}
	return running, skipping
}

// step decides a build in one world, and appends the one or two that follow from it.
func (r *replay) step(next []world, w world, i int) []world {
	w.reach(i, r.times)
	build := r.project.Builds[i]
	first := r.settings[w.settings[0]]
	guarding := r.Guarding
	guarding.AlwaysAudits = first.ByRecall
	request := r.line.request(build, w.history)
	technique := r.assessedAs(w)
	situation := &Situation{Request: request, History: w.history, replay: r, build: i}
	assessment := r.engine.Assess(technique, request, situation.Evidence, w.history, guarding)
	if technique == HybridCISave {
		situation.votes = &assessment.Votes
	}
	if r.visit != nil {
		r.visit(i, situation.Evidence().FeatureRow(request, w.history), assessment.Action(first))
	}
	running, skipping := w, w
	running.settings, skipping.settings = r.decide(w, assessment, situation)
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
