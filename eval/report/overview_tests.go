package report

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/infer"
)

// testsSection shows what the policies for tests did. Its finding, and two of its tables, are about one of them.
func (o overview) testsSection() Section {
	policies := o.metrics.Tests.Settings
	featured := policies[eval.FeaturedTestPolicy(o.TestPolicies, o.target)]

	const scoresCaption = "APFD and APFDc are the areas under failures found, against tests and against time."
	missedCaption := "Failing builds in which " + featured.Setting + " ran no failing test."
	section := Section{
		ID:         "tests",
		ShortTitle: "Tests",
		Title:      "Ordering and cutting tests",
		Finding:    testsFinding(featured),
		Charts:     []Chart{o.testOrderChart()},
		Tables: []Table{
			NewTable("test_settings", scoresCaption, policies, testPolicyRow),
			NewTable("test_projects", "Each project at "+featured.Setting+".", featured.Projects, testProjectRow),
			NewTable("test_missed", missedCaption, uncaughtBuilds(featured), uncaughtBuild.row),
		},
	}
	if len(featured.Projects) > 1 {
		note := fmt.Sprintf("Shares are means over the %d projects with per-test results.", len(featured.Projects))
		section.Notes = []string{note}
	}
	savings := o.testSavingsChart()
	if len(savings.Series) > 0 {
		section.Charts = append(section.Charts, savings)
	}
	return section
}

func testsFinding(policy eval.TestPolicyMetrics) string {
	if policy.SkippedTests == 0 {
		const format = "%s would have run every test, and so missed nothing, in an order with an APFD of %s."
		return fmt.Sprintf(format, policy.Setting, policy.APFD.Value.Decimal())
	}

	saved := policy.SkippedTests.Percent() + " of test runs"
	if policy.SavedTime.Defined() {
		saved = policy.SavedTime.Percent() + " of test time"
	}
	var missed, failing int
	for _, project := range policy.Projects {
		missed += len(project.MissedBuilds)
		failing += project.FailingBuilds
	}
	const format = "By leaving tests out, %s would have saved %s and caught %s of failing builds, missing %s of %s."
	return fmt.Sprintf(format, policy.Setting, saved, policy.Caught.Value.Percent(), countOf(missed), countOf(failing))
}

func testPolicyRow(policy eval.TestPolicyMetrics) []Cell {
	return append([]Cell{Text("Setting", policy.Setting)}, testScoreCells(policy.TestScores)...)
}

func testProjectRow(project eval.ProjectTestMetrics) []Cell {
	row := []Cell{Text("Project", project.Project), Number("Failing builds", Count, project.FailingBuilds)}
	return append(row, testScoreCells(project.TestScores)...)
}

func testScoreCells(scores eval.TestScores) []Cell {
	return []Cell{
		Number("Time saved", Share, scores.SavedTime),
		Number("Tests skipped", Share, scores.SkippedTests),
		Interval("Failing builds caught", Share, scores.Caught),
		Interval("APFD", Decimal, scores.APFD),
		Interval("APFDc", Decimal, scores.APFDc),
		Interval("APFDc of new failures", Decimal, scores.APFDcNew),
	}
}

// uncaughtBuild is a failing build in which no failing test ran.
type uncaughtBuild struct {
	project string
	id      int64
}

func uncaughtBuilds(policy eval.TestPolicyMetrics) []uncaughtBuild {
	var builds []uncaughtBuild
	for _, project := range policy.Projects {
		for _, id := range project.MissedBuilds {
			builds = append(builds, uncaughtBuild{project: project.Project, id: id})
		}
	}
	return builds
}

func (b uncaughtBuild) row() []Cell {
	return []Cell{Text("Project", b.project), Text("Build", strconv.FormatInt(b.id, 10))}
}

// testOrderChart draws the first few policies that only order tests or, if there are none, the first few of all.
func (o overview) testOrderChart() Chart {
	const maxCurves = 6
	chart := Chart{
		Name:  "test-order",
		Title: "How soon each order finds failures",
		Caption: "Means over failing builds. Tests that were left out come last. " +
			"Where tests have no durations, each counts the same.",
		X:        Axis{Label: "Test time spent", Max: 1},
		Y:        Axis{Label: "A build's failing tests found", Max: 1},
		Diagonal: true,
	}
	drawsAll := !slices.ContainsFunc(o.TestPolicies, isPlainOrder)
	for i, policy := range o.TestPolicies {
		if len(chart.Series) < maxCurves && (drawsAll || isPlainOrder(policy)) {
			chart.Series = append(chart.Series, failuresFoundCurve(o.metrics.Tests.Settings[i]))
		}
	}
	return chart
}

// isPlainOrder is false for a strategy that focuses, which changes only the queue and has another strategy's order.
func isPlainOrder(policy eval.TestPolicy) bool {
	return !policy.MayLeaveTestsOut() && !policy.Strategy.Focuses()
}

func failuresFoundCurve(policy eval.TestPolicyMetrics) Series {
	curve := Series{Name: policy.Setting}
	for step, found := range policy.FoundByTime {
		curve.Points = append(curve.Points, Point{X: eval.Number(step) / eval.FoundSteps, Y: found})
	}
	return curve
}

// testSavingsChart has a curve for each strategy that was cut, and a mark for each other policy that left tests out.
func (o overview) testSavingsChart() Chart {
	chart := Chart{
		Name:    "test-savings",
		Title:   "Savings against safety, by leaving tests out",
		Caption: "Each point is a setting; up and to the right is better.",
		X:       Axis{Label: "Failing builds caught", Tight: true},
		Y:       Axis{Label: "Test time saved"},
	}
	for i, policy := range o.TestPolicies {
		scores := o.metrics.Tests.Settings[i]
		point := Point{X: scores.Caught.Value, Y: scores.SavedTime}
		if !scores.SavedTime.Defined() {
			point.Y = scores.SkippedTests
			chart.Y.Label = "Test runs saved"
		}

		strategy := string(policy.Strategy)
		last := len(chart.Series) - 1
		startsAtPoint := func(series Series) bool { return series.Points[0] == point }
		switch {
		case policy.Strategy.TakesCut() && last >= 0 && chart.Series[last].Name == strategy:
			chart.Series[last].Style = LineWithDots
			chart.Series[last].Points = append(chart.Series[last].Points, point)
		case policy.Strategy.TakesCut() && policy.Cut.Kind != infer.NoCut:
			chart.Series = append(chart.Series, Series{Name: strategy, Style: Dots, Points: []Point{point}})
		case scores.SkippedTests > 0 && !slices.ContainsFunc(chart.Series, startsAtPoint):
			chart.Series = append(chart.Series, Series{Name: policy.Name(), Style: Marks, Points: []Point{point}})
		}
	}
	return chart
}
