package infer

import (
	"cmp"
	"slices"

	"github.com/cisave/cisave/datasets"
)

// TestReplay is a way to go through a project's per-test results.
type TestReplay struct {
	Policy Policy
	// Batch, if above 1, decides that many builds before it learns from any of them.
	Batch int
	// RevealSkipped teaches the results of tests that were left out, as some papers do and no pipeline can.
	RevealSkipped bool
}

// TestOrder is a plan for a recorded build.
type TestOrder struct {
	// Build is an index in the project.
	Build int
	// Tests holds indices in the build's tests, in running order. Only the first Selected run.
	Tests    []int32
	Selected int
}

// ReplayTests decides each build that has per-test results. It shows visit the
// order, and the plan that it came from.
func (e *Engine) ReplayTests(project *datasets.Project, replay TestReplay, visit func(TestOrder, Plan)) {
	walkTests(project, replay.Batch, func(build int, request Request, history *History) (ran []bool, skipped bool) {
		plan := e.Decide(request, history, replay.Policy)
		order := TestOrder{Build: build, Tests: make([]int32, len(plan.Tests))}
		ran = make([]bool, len(plan.Tests))
		for i, test := range plan.Tests {
			order.Tests[i] = int32(test.given)
			ran[test.given] = test.Run || replay.RevealSkipped
			if test.Run {
				order.Selected++
			}
		}
		visit(order, plan)
		return ran, plan.Action == Skip && !replay.RevealSkipped
	})
}

// WalkTests is how training sees per-test results. For each build that has any,
// choose gets the request and the history before it, and says which of the request's tests run.
func WalkTests(project *datasets.Project, choose func(build int, request Request, history *History) (ran []bool)) {
	walkTests(project, 1, func(build int, request Request, history *History) ([]bool, bool) {
		return choose(build, request, history), false
	})
}

func walkTests(project *datasets.Project, batch int, decide func(int, Request, *History) (ran []bool, skipped bool)) {
	line := newTestTimeline(project)
	history := &History{}
	var pending []Observation
	for i, build := range project.Builds {
		if len(build.Tests) == 0 {
			continue
		}
		request := line.request(i, build, history)
		ran, skipped := decide(i, request, history)
		observation := line.observation(request, build, history, ran)
		if skipped {
			observation.Action = Skip
		}
		pending = append(pending, observation)
		if len(pending) >= cmp.Or(batch, 1) {
			for _, o := range pending {
				history.Observe(o)
			}
			pending = slices.Delete(pending, 0, len(pending))
		}
	}
}
