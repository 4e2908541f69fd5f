package eval

import (
	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/parallel"
)

// TestMetrics is the part of [Metrics] about the projects that have per-test results.
type TestMetrics struct {
	SkippedResultsRevealed bool `json:"skipped_results_revealed"`
	// Settings is in the order of the experiment's policies for tests.
	Settings []TestPolicyMetrics `json:"settings"`
	Queues   []QueueMetrics      `json:"queues"`
	// FailuresPerBuild has an entry for each project.
	FailuresPerBuild []FailureDistribution `json:"failures_per_build"`
}

// TestPolicyMetrics is what one policy did to the tests of all the projects.
type TestPolicyMetrics struct {
	// Setting is the policy's name.
	Setting string `json:"setting"`
	// TestScores holds means over projects, so that each counts once however many failures it has. CostReduction,
	// SoonerThanOriginal and SoonerThanRandom have no lower bound, and so are medians instead.
	TestScores
	// LowestCaught is the share of failing builds caught in the project where that is lowest.
	LowestCaught Number               `json:"lowest_caught_failing_builds"`
	Projects     []ProjectTestMetrics `json:"projects"`
}

// ProjectTestMetrics is what one policy did to the tests of one project.
type ProjectTestMetrics struct {
	Project          string `json:"project"`
	Builds           int    `json:"builds"`
	FailingBuilds    int    `json:"failing_builds"`
	NewFailureBuilds int    `json:"new_failure_builds"`
	FailedTests      int    `json:"failed_tests"`
	FalsePositives   int    `json:"false_positives"`
	// MissedBuilds has the IDs of the failing builds that were not caught.
	MissedBuilds []int64 `json:"missed_builds"`
	// MostSelected is the largest number of tests that ran in one build.
	MostSelected int `json:"most_tests_selected"`
	TestScores
	// Calibration is empty unless the policy's strategy estimates risks.
	Calibration []RiskBand `json:"calibration,omitempty"`
}

// FoundSteps is the number of equal parts into which a curve of failures found divides a build's time.
const FoundSteps = 50

// TestScores says how well tests were ordered and selected. Scores that need durations are undefined without them.
// A new failure is that of a test which did not fail in its previous run.
type TestScores struct {
	// APFD is the area under the curve of failing tests found against tests run. APFDc is the same against time, and
	// APFDcNew counts only new failures. Each is a mean over builds, and the tests that were left out come last.
	APFD     Estimate `json:"apfd"`
	APFDc    Estimate `json:"apfdc"`
	APFDcNew Estimate `json:"apfdc_new_failures"`

	// These are the shares of all test time, and of all runs of tests, that were left out.
	SavedTime    Number `json:"saved_time"`
	SkippedTests Number `json:"skipped_tests"`
	// Caught is the share of failing builds in which a failing test ran. CaughtNew is the same for new failures.
	Caught    Estimate `json:"caught_failing_builds"`
	CaughtNew Estimate `json:"caught_new_failure_builds"`
	// TestRecall is the share of failing tests that ran.
	TestRecall Number `json:"test_recall"`
	// FoundByTime is the mean share of a build's failing tests that have ended at its start, and after each of
	// FoundSteps equal parts of its time. Without durations, the parts are of its tests.
	FoundByTime [FoundSteps + 1]Number `json:"found_by_time"`

	// The rest are from the Ericsson paper, and count only true positives as failures.
	// SlipThroughs is the share of them that were left out.
	SlipThroughs Number `json:"slip_throughs"`
	// CostReduction weighs the machine time and the inspections that were saved against the slip-throughs.
	CostReduction Number `json:"cost_reduction"`
	// These are medians over builds of the share by which the time to the first failure is shorter than in the
	// original order, and than in a random one.
	SoonerThanOriginal Number `json:"first_failure_reduction_against_original"`
	SoonerThanRandom   Number `json:"first_failure_reduction_against_random"`
	// POpt is the median over builds of APFDc as a share of the best possible order's.
	POpt Number `json:"p_opt"`
}

// RiskBand compares estimates with outcomes, for the risks that are below a power of ten and above the band before.
type RiskBand struct {
	Below float64 `json:"risk_below"`
	Tests int     `json:"tests"`
	// Expected is the sum of the risks.
	Expected float64 `json:"expected_failures"`
	Failed   int     `json:"failures"`
}

// testedProject is a project whose tests were replayed.
type testedProject struct {
	project *datasets.Project
	result  *TestResult
}

func (r *Result) testedProjects() []testedProject {
	var tested []testedProject
	for p, result := range r.ProjectResults {
		if result.Tests != nil {
			tested = append(tested, testedProject{project: r.Projects[p], result: result.Tests})
		}
	}
	return tested
}

// testMetrics returns nil if no tests were replayed.
func (r *Result) testMetrics() *TestMetrics {
	tested := r.testedProjects()
	if len(tested) == 0 {
		return nil
	}

	metrics := &TestMetrics{
		SkippedResultsRevealed: r.RevealSkipped,
		Settings:               make([]TestPolicyMetrics, len(r.TestPolicies)),
		Queues:                 r.measureQueues(tested),
	}
	parallel.Each(len(r.TestPolicies), func(i int) { metrics.Settings[i] = r.measureTestPolicy(i, tested) })
	for _, t := range tested {
		metrics.FailuresPerBuild = append(metrics.FailuresPerBuild, failureDistribution(t.project))
	}
	return metrics
}

// measureTestPolicy takes the index of a policy.
func (r *Result) measureTestPolicy(policy int, tested []testedProject) TestPolicyMetrics {
	tallies := make([]*TestTally, len(tested))
	projects := make([]ProjectTestMetrics, len(tested))
	for i, t := range tested {
		tallies[i] = &t.result.Policies[policy].Tally
		projects[i] = measureProjectTests(t.project, tallies[i], r.Seed)
	}
	caught := Values(projects, func(p ProjectTestMetrics) Number { return p.Caught.Value })
	return TestPolicyMetrics{
		Setting:      r.TestPolicies[policy].Name(),
		TestScores:   scoreOverProjects(tallies, projects, r.Seed),
		LowestCaught: minimum(caught),
		Projects:     projects,
	}
}

func measureProjectTests(project *datasets.Project, tally *TestTally, seed uint64) ProjectTestMetrics {
	metrics := ProjectTestMetrics{
		Project:          project.Name,
		Builds:           tally.Builds,
		FailingBuilds:    len(tally.Caught),
		NewFailureBuilds: len(tally.CaughtNew),
		FailedTests:      int(tally.FailuresRun.Whole),
		FalsePositives:   int(tally.FailuresRun.Whole - tally.SlipThroughs.Whole),
		MissedBuilds:     []int64{},
		MostSelected:     tally.MostSelected,
		TestScores:       scoreProject(tally, seed),
	}
	for _, build := range tally.MissedBuilds {
		metrics.MissedBuilds = append(metrics.MissedBuilds, project.Builds[build].ID)
	}
	for _, band := range tally.RiskBands {
		if band.Tests > 0 {
			metrics.Calibration = append(metrics.Calibration, band)
		}
	}
	return metrics
}

func scoreProject(tally *TestTally, seed uint64) TestScores {
	scores := TestScores{
		APFD:               meanOfMeans(seed, tally.APFD),
		APFDc:              meanOfMeans(seed, tally.APFDc),
		APFDcNew:           meanOfMeans(seed, tally.APFDcNew),
		SavedTime:          Undefined(),
		SkippedTests:       tally.SkippedTests.Share(),
		Caught:             proportion(tally.Caught),
		CaughtNew:          proportion(tally.CaughtNew),
		TestRecall:         tally.FailuresRun.Share(),
		SlipThroughs:       tally.SlipThroughs.Share(),
		CostReduction:      Undefined(),
		SoonerThanOriginal: Median(tally.SoonerThanOriginal),
		SoonerThanRandom:   Median(tally.SoonerThanRandom),
		POpt:               Median(tally.POpt),
	}
	failingBuilds := float64(len(tally.Caught))
	for step, found := range tally.FailuresFound {
		scores.FoundByTime[step] = Number(found / failingBuilds)
	}
	if tally.Timed && tally.SavedTime.Whole > 0 {
		scores.SavedTime = tally.SavedTime.Share()
		scores.CostReduction = Number(1 - tally.Cost/tally.FullCost)
	}
	return scores
}

// scoreOverProjects takes each project's tally and metrics. The intervals need the tallies' values for single builds.
func scoreOverProjects(tallies []*TestTally, projects []ProjectTestMetrics, seed uint64) TestScores {
	if len(projects) == 1 {
		return projects[0].TestScores
	}
	estimate := func(byBuild func(*TestTally) []float64) Estimate {
		groups := make([][]float64, len(tallies))
		for p, tally := range tallies {
			groups[p] = byBuild(tally)
		}
		return meanOfMeans(seed, groups...)
	}
	mean := func(score func(ProjectTestMetrics) Number) Number { return Mean(Values(projects, score)) }
	median := func(score func(ProjectTestMetrics) Number) Number { return Median(Values(projects, score)) }

	scores := TestScores{
		APFD:               estimate(func(t *TestTally) []float64 { return t.APFD }),
		APFDc:              estimate(func(t *TestTally) []float64 { return t.APFDc }),
		APFDcNew:           estimate(func(t *TestTally) []float64 { return t.APFDcNew }),
		Caught:             estimate(func(t *TestTally) []float64 { return t.Caught }),
		CaughtNew:          estimate(func(t *TestTally) []float64 { return t.CaughtNew }),
		SavedTime:          mean(func(p ProjectTestMetrics) Number { return p.SavedTime }),
		SkippedTests:       mean(func(p ProjectTestMetrics) Number { return p.SkippedTests }),
		TestRecall:         mean(func(p ProjectTestMetrics) Number { return p.TestRecall }),
		SlipThroughs:       mean(func(p ProjectTestMetrics) Number { return p.SlipThroughs }),
		POpt:               mean(func(p ProjectTestMetrics) Number { return p.POpt }),
		CostReduction:      median(func(p ProjectTestMetrics) Number { return p.CostReduction }),
		SoonerThanOriginal: median(func(p ProjectTestMetrics) Number { return p.SoonerThanOriginal }),
		SoonerThanRandom:   median(func(p ProjectTestMetrics) Number { return p.SoonerThanRandom }),
	}
	for step := range scores.FoundByTime {
		scores.FoundByTime[step] = mean(func(p ProjectTestMetrics) Number { return p.FoundByTime[step] })
	}
	return scores
}
