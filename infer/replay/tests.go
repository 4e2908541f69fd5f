package replay

import (
	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
)

// TestOptions says how to replay a project's per-test results.
type TestOptions struct {
	Policy infer.Policy
	// Batch, if above 1, decides that many builds before it learns from any of them.
	Batch int
	// RevealSkipped teaches the results of tests that were left out, as some papers do and no pipeline can.
	RevealSkipped bool
	// UnitOf is as in an [infer.Request], and may be nil.
	UnitOf func(file string) string
}

// TestOrder is a plan for a recorded build, in a compact form.
type TestOrder struct {
	// Build is a place in the project's builds.
	Build int
	// Tests holds places in the build's tests, in running order. Only the first Selected of them run.
	Tests    []int32
	Selected int
}

// Tests decides each build that has per-test results. It calls visit with the order, and the plan that it came from.
func Tests(engine *infer.Engine, project *datasets.Project, options TestOptions, visit func(TestOrder, infer.Plan)) {
	walkTests(project, options.Batch, func(build int, request infer.Request, history *features.History) testChoice {
		request.UnitOf = options.UnitOf
		plan := infer.Decide(engine.Situation(request, history), options.Policy).Plan()
		visit(orderOf(build, plan), plan)

		ran := make([]bool, len(plan.Tests))
		for _, test := range plan.Tests {
			ran[test.Given] = test.Run || options.RevealSkipped
		}
		return testChoice{ran: ran, skippedBuild: plan.Action == infer.Skip && !options.RevealSkipped}
	})
}

func orderOf(build int, plan infer.Plan) TestOrder {
	order := TestOrder{Build: build, Tests: make([]int32, len(plan.Tests))}
	for i, test := range plan.Tests {
		order.Tests[i] = int32(test.Given)
		if test.Run {
			order.Selected++
		}
	}
	return order
}
