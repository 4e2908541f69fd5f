package eval

import (
	"math"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/ericsson"
	"github.com/cisave/cisave/infer/replay"
)

// FoundSteps is the resolution of a curve of failures found.
const FoundSteps = 50

// TestFigures is what one setting did to the tests of a project, or the mean of
// that over projects. For the three reductions, which have no lower bound, it is
// the median. Figures that need durations are null without them.
type TestFigures struct {
	// These are means over failing builds, of the whole order: tests that were left out come last.
	APFD     Estimate `json:"apfd"`
	APFDc    Estimate `json:"apfdc"`
	APFDcNew Estimate `json:"apfdc_new_failures"`

	SavedTime    Figure `json:"saved_time"`
	SkippedTests Figure `json:"skipped_tests"`
	// A build is caught if one of its failures, or of its new ones, ran.
	Caught     Estimate `json:"caught_failing_builds"`
	CaughtNew  Estimate `json:"caught_new_failure_builds"`
	TestRecall Figure   `json:"test_recall"`
	// FoundByTime is the mean share of a build's failures that have ended after each of FoundSteps
	// equal parts of its time, from none. Without durations, the parts are of its tests.
	FoundByTime [FoundSteps + 1]Figure `json:"found_by_time"`

	// The rest are the Ericsson paper's, and count only true positives as failures.
	SlipThroughs  Figure `json:"slip_throughs"`
	CostReduction Figure `json:"cost_reduction"`
	// These are medians over failing builds.
	SoonerThanOriginal Figure `json:"first_failure_reduction_against_original"`
	SoonerThanRandom   Figure `json:"first_failure_reduction_against_random"`
	POpt               Figure `json:"p_opt"`
}

// ProjectTestFigures adds the counts behind one project's figures.
type ProjectTestFigures struct {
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
	TestFigures
	// Calibration is for techniques that estimate a risk.
	Calibration []RiskBand `json:"calibration,omitempty"`
}

// RiskBand compares estimates with outcomes, for the risks below a power of ten and above the band before.
type RiskBand struct {
	Below    float64 `json:"risk_below"`
	Tests    int     `json:"tests"`
	Expected float64 `json:"expected_failures"`
	Failed   int     `json:"failures"`
}

// testTally gathers one project's builds under one setting. What is exported is stored with a [ProjectResult].
type testTally struct {
	truth    projectTruth
	slipCost float64

	Timed                                    bool
	Builds, MostSelected                     int
	APFD, APFDc, APFDcNew, Caught, CaughtNew []float64
	AgainstOriginal, AgainstRandom, POpt     []float64
	Saved, Skipped, Recall, Slipped          share
	Cost, FullCost                           float64
	Bands                                    [5]RiskBand
	Missed                                   []int
	// Found sums FoundByTime over the failing builds.
	Found [FoundSteps + 1]float64
}

func (t *testTally) add(planned replay.TestOrder, plan infer.Plan) {
	original := order(t.truth.builds[planned.Build])
	ordered := make(order, len(original))
	for i, test := range planned.Tests {
		ordered[i] = original[test]
		t.addTest(ordered[i], i < planned.Selected, plan.Tests[i].Risk)
	}
	t.Builds++
	t.MostSelected = max(t.MostSelected, planned.Selected)
	ran := ordered[:planned.Selected]
	timed := func(values *[]float64, value float64) {
		if t.Timed {
			*values = append(*values, value)
		}
	}
	if slices.ContainsFunc(ordered, failed) {
		t.APFD = append(t.APFD, ordered.area(failed, unitCost))
		t.Caught = append(t.Caught, features.Bit(slices.ContainsFunc(ran, failed)))
		timed(&t.APFDc, ordered.area(failed, testTruth.cost))
		ordered.addFound(t.Found[:])
		if !slices.ContainsFunc(ran, failed) {
			t.Missed = append(t.Missed, planned.Build)
		}
	}
	if slices.ContainsFunc(ordered, isNew) {
		t.CaughtNew = append(t.CaughtNew, features.Bit(slices.ContainsFunc(ran, isNew)))
		timed(&t.APFDcNew, ordered.area(isNew, testTruth.cost))
	}
	if slices.ContainsFunc(ordered, truePositive) {
		timed(&t.AgainstOriginal, 1-ordered.firstFailure()/original.firstFailure())
		timed(&t.AgainstRandom, 1-ordered.firstFailure()/original.randomFirstFailure())
		timed(&t.POpt, ordered.pOpt())
	}
}

func (t *testTally) addTest(test testTruth, ran bool, risk *float64) {
	t.Saved.add(test.seconds, !ran)
	t.Skipped.add(1, !ran)
	t.Recall.add(features.Bit(test.failed), ran)
	t.Slipped.add(features.Bit(test.truePositive), !ran)
	running := ericsson.MachineCost(test.seconds) + ericsson.InspectionCost*features.Bit(test.failed && !test.truePositive)
	t.FullCost += running
	if ran {
		t.Cost += running
	} else if test.truePositive {
		t.Cost += t.slipCost
	}
	if risk != nil {
		last := float64(len(t.Bands) - 1)
		exponent := max(-last, min(math.Floor(math.Log10(*risk))+1, 0))
		band := &t.Bands[int(exponent+last)]
		band.Below = math.Pow10(int(exponent))
		band.Tests++
		band.Expected += *risk
		band.Failed += int(features.Bit(test.failed))
	}
}

func (t *testTally) figures(project *datasets.Project, seed uint64) ProjectTestFigures {
	figures := ProjectTestFigures{
		Project: project.Name, MissedBuilds: []int64{}, Builds: t.Builds, FailingBuilds: len(t.Caught), NewFailureBuilds: len(t.CaughtNew),
		FailedTests: int(t.Recall.Whole), FalsePositives: int(t.Recall.Whole - t.Slipped.Whole), MostSelected: t.MostSelected,
		TestFigures: TestFigures{
			APFD: meanOfMeans(seed, t.APFD), APFDc: meanOfMeans(seed, t.APFDc), APFDcNew: meanOfMeans(seed, t.APFDcNew),
			SavedTime: Undefined(), CostReduction: Undefined(), SkippedTests: t.Skipped.figure(),
			Caught: shareEstimate(t.Caught), CaughtNew: shareEstimate(t.CaughtNew), TestRecall: t.Recall.figure(), SlipThroughs: t.Slipped.figure(),
			SoonerThanOriginal: Median(t.AgainstOriginal), SoonerThanRandom: Median(t.AgainstRandom), POpt: Median(t.POpt),
		},
		Calibration: slices.DeleteFunc(slices.Clone(t.Bands[:]), func(band RiskBand) bool { return band.Tests == 0 }),
	}
	for _, build := range t.Missed {
		figures.MissedBuilds = append(figures.MissedBuilds, project.Builds[build].ID)
	}
	for step, found := range t.Found {
		figures.FoundByTime[step] = Figure(found / float64(len(t.Caught)))
	}
	if t.Timed && t.Saved.Whole > 0 {
		figures.SavedTime = t.Saved.figure()
		figures.CostReduction = Figure(1 - t.Cost/t.FullCost)
	}
	return figures
}

// meanTestFigures counts every project once, however many failures it has.
func meanTestFigures(tallies []*testTally, projects []ProjectTestFigures, seed uint64) TestFigures {
	estimate := func(values func(*testTally) []float64) Estimate {
		groups := make([][]float64, len(tallies))
		for p, tally := range tallies {
			groups[p] = values(tally)
		}
		return meanOfMeans(seed, groups...)
	}
	each := func(figure func(ProjectTestFigures) Figure) (values []float64) {
		for _, project := range projects {
			values = append(values, float64(figure(project)))
		}
		return values
	}
	if len(projects) == 1 {
		return projects[0].TestFigures
	}
	var found [FoundSteps + 1]Figure
	for step := range found {
		found[step] = Mean(each(func(p ProjectTestFigures) Figure { return p.FoundByTime[step] }))
	}
	return TestFigures{
		FoundByTime:        found,
		APFD:               estimate(func(t *testTally) []float64 { return t.APFD }),
		APFDc:              estimate(func(t *testTally) []float64 { return t.APFDc }),
		APFDcNew:           estimate(func(t *testTally) []float64 { return t.APFDcNew }),
		Caught:             estimate(func(t *testTally) []float64 { return t.Caught }),
		CaughtNew:          estimate(func(t *testTally) []float64 { return t.CaughtNew }),
		SavedTime:          Mean(each(func(p ProjectTestFigures) Figure { return p.SavedTime })),
		SkippedTests:       Mean(each(func(p ProjectTestFigures) Figure { return p.SkippedTests })),
		TestRecall:         Mean(each(func(p ProjectTestFigures) Figure { return p.TestRecall })),
		SlipThroughs:       Mean(each(func(p ProjectTestFigures) Figure { return p.SlipThroughs })),
		CostReduction:      Median(each(func(p ProjectTestFigures) Figure { return p.CostReduction })),
		SoonerThanOriginal: Median(each(func(p ProjectTestFigures) Figure { return p.SoonerThanOriginal })),
		SoonerThanRandom:   Median(each(func(p ProjectTestFigures) Figure { return p.SoonerThanRandom })),
		POpt:               Mean(each(func(p ProjectTestFigures) Figure { return p.POpt })),
	}
}
