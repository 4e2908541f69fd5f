package eval

import (
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
)

// This file simulates the queue in DynaQFocus's paper, in which the tests of a batch of builds share one machine.

// PlacesGained holds, for each strategy that shares a queue, how many places sooner each failing test of a project ran
// than under BatchedFIFO. The tests are in no particular order.
type PlacesGained map[infer.Strategy][]float64

// simulatedBatchSizes is empty unless a policy's strategy shares a queue.
func (e Experiment) simulatedBatchSizes() []int {
	sharesQueue := func(policy TestPolicy) bool { return policy.Strategy.Queues() }
	if slices.ContainsFunc(e.TestPolicies, sharesQueue) {
		return e.BatchSizes
	}
	return nil
}

// simulateQueues simulates every strategy that shares a queue, since each is measured against two of the others.
func simulateQueues(engine *infer.Engine, project *datasets.Project, batchSize int) PlacesGained {
	places := map[infer.Strategy]map[testInBuild]int{}
	for _, strategy := range infer.Strategies() {
		if strategy.Queues() {
			places[strategy] = simulateQueue(engine, project, strategy, batchSize)
		}
	}

	baseline := places[infer.StrategyBatchedFIFO]
	gained := PlacesGained{}
	for strategy, strategyPlaces := range places {
		for test, place := range strategyPlaces {
			gained[strategy] = append(gained[strategy], float64(baseline[test]-place))
		}
	}
	return gained
}

// testInBuild is an index in a project's builds, and an index in that build's tests.
type testInBuild struct {
	build int
	test  int32
}

// simulateQueue returns the place at which each failing test runs. A batch is ordered before any of it has run.
func simulateQueue(
	engine *infer.Engine, project *datasets.Project, strategy infer.Strategy, batchSize int,
) map[testInBuild]int {
	var orders []replay.TestOrder
	options := replay.TestOptions{Policy: infer.Policy{Tests: infer.TestSetting{Strategy: strategy}}, Batch: batchSize}
	replay.Tests(engine, project, options, func(order replay.TestOrder, _ infer.Plan) {
		orders = append(orders, order)
	})

	machine := testMachine{project: project, focuses: strategy.Focuses(), failurePlaces: map[testInBuild]int{}}
	for batch := range slices.Chunk(orders, batchSize) {
		machine.runBatch(batch)
	}
	return machine.failurePlaces
}

// testMachine runs one test at a time, and notes the place at which each failing test runs, counting from 1.
type testMachine struct {
	project *datasets.Project
	// focuses means that the rest of a build runs as soon as one of its tests has failed.
	focuses       bool
	testsRun      int
	failurePlaces map[testInBuild]int
}

// runBatch gives each build a turn, round after round, until all have finished.
func (m *testMachine) runBatch(batch []replay.TestOrder) {
	waiting := slices.Clone(batch)
	for len(waiting) > 0 {
		for i := range waiting {
			m.takeTurn(&waiting[i])
		}
		waiting = slices.DeleteFunc(waiting, func(build replay.TestOrder) bool { return len(build.Tests) == 0 })
	}
}

// takeTurn runs a build's next test, and all its others too if that one fails and the machine focuses.
func (m *testMachine) takeTurn(build *replay.TestOrder) {
	if len(build.Tests) == 0 {
		return
	}
	failed := m.runNextTest(build)
	for failed && m.focuses && len(build.Tests) > 0 {
		m.runNextTest(build)
	}
}

// runNextTest removes the first test from a build's order, and reports whether it fails.
func (m *testMachine) runNextTest(build *replay.TestOrder) bool {
	test := build.Tests[0]
	build.Tests = build.Tests[1:]
	m.testsRun++

	failed := m.project.Builds[build.Build].Tests[test].Failed
	if failed {
		m.failurePlaces[testInBuild{build: build.Build, test: test}] = m.testsRun
	}
	return failed
}
