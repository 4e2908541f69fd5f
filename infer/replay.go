package infer

import (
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
}

// Replay decides a project's builds in order under each setting, and returns
// skipped[setting][build]. A setting learns the outcomes of only the builds
// that it ran. Settings share their work until they first disagree, so a gate
// on six votes costs at most 65 replays, however many thresholds are swept.
func (e *Engine) Replay(project *datasets.Project, settings []Setting, guarding Guarding) (skipped [][]bool) {
	return e.replay(project, settings, guarding, nil)
}

// Trace replays one setting, and shows visit each build's decision and the values that [Voters.Columns] names.
func (e *Engine) Trace(project *datasets.Project, setting Setting, guarding Guarding, visit func(build int, row []float64, action Action)) {
	e.replay(project, []Setting{setting}, guarding, visit)
}

func (e *Engine) replay(project *datasets.Project, settings []Setting, guarding Guarding, visit func(int, []float64, Action)) (skipped [][]bool) {
	first := world{history: &History{}}
	for s := range settings {
		skipped, first.settings = append(skipped, make([]bool, len(project.Builds))), append(first.settings, s)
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

			running, skipping := world{history: w.history}, world{history: w.history}
			for _, s := range w.settings {
				if skipped[s][i] = assessment.Action(settings[s]) == Skip; skipped[s][i] {
					skipping.settings = append(skipping.settings, s)
				} else {
					running.settings = append(running.settings, s)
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
	return skipped
}
