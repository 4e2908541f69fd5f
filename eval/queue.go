package eval

import (
	"maps"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
)

// QueueFigures is what one of DynaQFocus's algorithms gained at one batch size.
type QueueFigures struct {
	Technique infer.Strategy `json:"technique"`
	Batch     int            `json:"batch"`
	// QueueGain is over the failing tests of all projects together.
	QueueGain
	Projects []ProjectQueueGain `json:"projects"`
}

// QueueGain compares an algorithm with two others.
type QueueGain struct {
	// GainedRunOrder is the median number of places by which a failing test runs sooner than under BatchedFIFO.
	GainedRunOrder Figure `json:"gained_run_order"`
	// PercentageGain is against GoogleTCP, as a share. It is null unless that gained.
	PercentageGain Figure `json:"percentage_gain"`
}

// ProjectQueueGain is one project's.
type ProjectQueueGain struct {
	Project string `json:"project"`
	QueueGain
}

// newQueueGain follows the slides' table, in which a larger gain is positive. Their formula has the other sign.
func newQueueGain(gained, googleTCP Figure) QueueGain {
	if googleTCP > 0 {
		return QueueGain{gained, gained/googleTCP - 1}
	}
	return QueueGain{gained, Undefined()}
}

type testInBuild struct {
	build int
	test  int32
}

// serve runs one test of each build of a batch in turn, and returns the place at which each failing test ran.
func serve(project *datasets.Project, orders []replay.TestOrder, batch int, focuses bool) map[testInBuild]int {
	places := map[testInBuild]int{}
	place := 0
	for builds := range slices.Chunk(orders, batch) {
		for queue := slices.Clone(builds); len(queue) > 0; {
			for q := range queue {
				build := &queue[q]
				for focused := false; len(build.Tests) > 0; {
					test := build.Tests[0]
					build.Tests = build.Tests[1:]
					place++
					if project.Builds[build.Build].Tests[test].Failed {
						places[testInBuild{build.Build, test}] = place
						focused = focuses
					}
					if !focused {
						break
					}
				}
			}
			queue = slices.DeleteFunc(queue, func(build replay.TestOrder) bool { return len(build.Tests) == 0 })
		}
	}
	return places
}

// gains holds, for each algorithm, the places that each failing test gained.
type gains map[infer.Strategy][]float64

func (g gains) of(technique infer.Strategy) QueueGain {
	return newQueueGain(Median(g[technique]), Median(g[infer.StrategyGoogleTCP]))
}

// gainedRunOrders simulates all four algorithms. A batch is ordered before any of it has run.
func gainedRunOrders(engine *infer.Engine, project *datasets.Project, batch int) gains {
	places := map[infer.Strategy]map[testInBuild]int{}
	for _, technique := range slices.DeleteFunc(infer.Strategies(), func(t infer.Strategy) bool { return !t.Queues() }) {
		var orders []replay.TestOrder
		options := replay.TestOptions{Policy: infer.Policy{Tests: infer.TestSetting{Strategy: technique}}, Batch: batch}
		replay.Tests(engine, project, options, func(order replay.TestOrder, _ infer.Plan) { orders = append(orders, order) })
		places[technique] = serve(project, orders, batch, technique.Focuses())
	}
	gained := gains{}
	for technique, own := range places {
		for test, place := range own {
			gained[technique] = append(gained[technique], float64(places[infer.StrategyBatchedFIFO][test]-place))
		}
	}
	return gained
}

// summariseQueue takes each project's result from gainedRunOrders.
func summariseQueue(technique infer.Strategy, batch int, projects []*datasets.Project, gained []gains) QueueFigures {
	figures := QueueFigures{Technique: technique, Batch: batch}
	all := gains{}
	for p, project := range projects {
		for algorithm, places := range gained[p] {
			all[algorithm] = append(all[algorithm], places...)
		}
		figures.Projects = append(figures.Projects, ProjectQueueGain{project.Name, gained[p].of(technique)})
	}
	figures.QueueGain = all.of(technique)
	return figures
}

// FailureDistribution says how a project's failures cluster, on which focusing depends.
type FailureDistribution struct {
	Project string         `json:"project"`
	Counts  []FailureCount `json:"counts"`
}

// FailureCount is the number of builds with some number of failed tests.
type FailureCount struct {
	Failures int `json:"failures"`
	Builds   int `json:"builds"`
}

func failureDistribution(project *datasets.Project) FailureDistribution {
	builds := map[int]int{}
	for _, build := range project.Builds {
		failures := 0
		for _, result := range build.Tests {
			if result.Failed {
				failures++
			}
		}
		if len(build.Tests) > 0 {
			builds[failures]++
		}
	}
	distribution := FailureDistribution{Project: project.Name}
	for _, failures := range slices.Sorted(maps.Keys(builds)) {
		distribution.Counts = append(distribution.Counts, FailureCount{failures, builds[failures]})
	}
	return distribution
}
