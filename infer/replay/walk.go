package replay

import (
	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
)

// Walk visits a project's builds in order, as if every one had run. visit gets the history from before the build.
func Walk(project *datasets.Project, visit func(build int, request infer.Request, history *features.History)) {
	WalkSkipping(project, false, func(build int, request infer.Request, history *features.History) bool {
		visit(build, request, history)
		return false
	})
}

// WalkSkipping is like [Walk], except that choose may skip a build. awaitFinish is as in [Conditions].
// A request has the evidence that it would have in a pipeline which reduces every branch.
func WalkSkipping(
	project *datasets.Project,
	awaitFinish bool,
	choose func(build int, request infer.Request, history *features.History) (skip bool),
) {
	timeline := newTimeline(project.Unpacked().Commits)
	pipeline := newPipeline(project, infer.AllBranches)
	schedule := newSchedule(project.Builds)
	past := newPast(awaitFinish)
	for i, build := range project.Builds {
		past.advanceTo(schedule.decided[i])
		request, _ := timeline.request(build, past.history)
		pipeline.configure(&request, build)
		addWatch(&request, build)
		if choose(i, request, past.history) {
			run := skippedRun(request)
			run.AlreadyPassed = request.HasPassed(past.history)
			past.add(run, schedule.decided[i])
			continue
		}
		run := fullRun(request, build, project.FailingTests(build))
		run.Footprint = request.Footprint()
		past.add(run, schedule.finished[i])
	}
}

// WalkTests visits each build that has per-test results. choose gets the request and the history from before the
// build, and says for each of the request's tests whether it runs.
func WalkTests(
	project *datasets.Project,
	choose func(build int, request infer.Request, history *features.History) (ran []bool),
) {
	walkTests(project, 1, func(build int, request infer.Request, history *features.History) testChoice {
		return testChoice{ran: choose(build, request, history)}
	})
}

// testChoice is what was decided for a build with per-test results.
type testChoice struct {
	// ran is by a test's place in the build.
	ran          []bool
	skippedBuild bool
}

// walkTests decides a batch of builds before the history learns from any of them.
func walkTests(project *datasets.Project, batch int, choose func(int, infer.Request, *features.History) testChoice) {
	timeline := newTestTimeline(project)
	history := &features.History{}
	var unobserved []features.Run
	for i, build := range project.Builds {
		if len(build.Tests) == 0 {
			continue
		}
		request := timeline.request(i, build, history)
		choice := choose(i, request, history)
		run := runOfTests(request, build, history, choice.ran)
		run.Skipped = choice.skippedBuild
		unobserved = append(unobserved, run)
		if len(unobserved) < batch {
			continue
		}
		for _, run := range unobserved {
			history.Observe(run)
		}
		unobserved = nil
	}
}
