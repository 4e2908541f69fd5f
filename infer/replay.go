package infer

import (
	"math"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
)

// Walk visits a project's builds in order as if every one had run, which is
// how training sees them. visit gets the history from before the build.
func Walk(project *datasets.Project, visit func(index int, request Request, history *History)) {
	line, history := newTimeline(project), &History{}
	for i, build := range project.Builds {
		request := line.request(build, history)
		visit(i, request, history)
		history.Observe(ran(request, build, project.FailingTests(build)))
	}
}

func ran(request Request, build datasets.Build, failing []*datasets.TestFile) Observation {
	return Observation{
		Subject: request.Commit, Line: request.Line, OnPullRequest: build.PullRequest != 0, Time: request.Time,
		Action: Run, Failed: build.Failed, FailingTests: failing,
	}
}

// world is one course of events, shared by the settings that have agreed on every build so far.
type world struct {
	history  *History
	settings []int
	// lastSeconds is the time of the last timed build that ran.
	lastSeconds float64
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
func (e *Engine) Replay(project *datasets.Project, settings []Setting, guarding Guarding, team features.Team) []Replayed {
	return e.replay(project, settings, guarding, team, nil)
}

// Trace replays one setting, and shows visit each build's decision and the values that [Voters.Columns] names.
func (e *Engine) Trace(project *datasets.Project, setting Setting, guarding Guarding, visit func(build int, row []float64, action Action)) {
	e.replay(project, []Setting{setting}, guarding, features.Team{}, visit)
}

func (e *Engine) replay(project *datasets.Project, settings []Setting, guarding Guarding, team features.Team, visit func(int, []float64, Action)) (replayed []Replayed) {
	first := world{history: &History{}, lastSeconds: math.NaN()}
	for s := range settings {
		replayed, first.settings = append(replayed, Replayed{Skipped: make([]bool, len(project.Builds))}), append(first.settings, s)
	}
	line, worlds := newTimeline(project), []world{first}
	for i, build := range project.Builds {
		examined, failing := map[*features.Change]*Evidence{}, project.FailingTests(build)
		var next []world
		for _, w := range worlds {
			request := line.request(build, w.history)
			if examined[request.Change] == nil {
				examined[request.Change] = e.Examine(request.Change)
			}
			assessment := e.Assess(request, examined[request.Change], w.history, guarding)
			if visit != nil {
				visit(i, examined[request.Change].FeatureRow(request, w.history), assessment.Action(settings[0]))
			}

			var partial PartialBuild
			if len(assessment.Guards) == 0 {
				partial = examined[request.Change].estimateTestSkip(request, w.history, team, w.lastSeconds, failing)
			}
			partial.Build = i
			running, skipping := world{history: w.history, lastSeconds: w.lastSeconds}, world{history: w.history, lastSeconds: w.lastSeconds}
			if !math.IsNaN(build.Seconds) {
				running.lastSeconds = build.Seconds
			}
			for _, s := range w.settings {
				if replayed[s].Skipped[i] = assessment.Action(settings[s]) == Skip; replayed[s].Skipped[i] {
					skipping.settings = append(skipping.settings, s)
					continue
				}
				if running.settings = append(running.settings, s); settings[s].Technique == HybridCISave && partial.Share > 0 {
					replayed[s].Partial = append(replayed[s].Partial, partial)
				}
			}
			if len(skipping.settings) > 0 {
				if len(running.settings) > 0 {
					skipping.history = w.history.clone()
				}
				skipping.history.Observe(Observation{Subject: request.Commit, Line: request.Line, Action: Skip})
				next = append(next, skipping)
			}
			if len(running.settings) > 0 {
				running.history.Observe(ran(request, build, failing))
				next = append(next, running)
			}
		}
		worlds = next
	}
	return replayed
}
