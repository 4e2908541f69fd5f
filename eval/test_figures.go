package eval

import (
	"math"
	"slices"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
)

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

// testTally gathers one project's builds under one setting.
type testTally struct {
	truth    projectTruth
	slipCost float64

	builds, mostSelected                     int
	apfd, apfdc, apfdcNew, caught, caughtNew []float64
	againstOriginal, againstRandom, pOpt     []float64
	saved, skipped, recall, slipped          share
	cost, fullCost                           float64
	bands                                    [5]RiskBand
}

func (t *testTally) add(planned infer.TestOrder, plan infer.Plan) {
	original := order(t.truth.builds[planned.Build])
	ordered := make(order, len(original))
	for i, test := range planned.Tests {
		ordered[i] = original[test]
		t.addTest(ordered[i], i < planned.Selected, plan.Tests[i].Risk)
	}
	t.builds, t.mostSelected = t.builds+1, max(t.mostSelected, planned.Selected)
	ran := ordered[:planned.Selected]
	timed := func(values *[]float64, value float64) {
		if t.truth.timed {
			*values = append(*values, value)
		}
	}
	if slices.ContainsFunc(ordered, failed) {
		t.apfd, t.caught = append(t.apfd, ordered.area(failed, unitCost)), append(t.caught, features.Bit(slices.ContainsFunc(ran, failed)))
		timed(&t.apfdc, ordered.area(failed, testTruth.cost))
	}
	if slices.ContainsFunc(ordered, isNew) {
		t.caughtNew = append(t.caughtNew, features.Bit(slices.ContainsFunc(ran, isNew)))
		timed(&t.apfdcNew, ordered.area(isNew, testTruth.cost))
	}
	if slices.ContainsFunc(ordered, truePositive) {
		timed(&t.againstOriginal, 1-ordered.firstFailure()/original.firstFailure())
		timed(&t.againstRandom, 1-ordered.firstFailure()/original.randomFirstFailure())
		timed(&t.pOpt, ordered.pOpt())
	}
}

func (t *testTally) addTest(test testTruth, ran bool, risk *float64) {
	t.saved.add(test.seconds, !ran)
	t.skipped.add(1, !ran)
	t.recall.add(features.Bit(test.failed), ran)
	t.slipped.add(features.Bit(test.truePositive), !ran)
	running := features.MachineCost(test.seconds) + features.InspectionCost*features.Bit(test.failed && !test.truePositive)
	if t.fullCost += running; ran {
		t.cost += running
	} else if test.truePositive {
		t.cost += t.slipCost
	}
	if risk != nil {
		last := float64(len(t.bands) - 1)
		exponent := max(-last, min(math.Floor(math.Log10(*risk))+1, 0))
		band := &t.bands[int(exponent+last)]
		band.Below, band.Tests, band.Expected, band.Failed = math.Pow10(int(exponent)), band.Tests+1, band.Expected+*risk, band.Failed+int(features.Bit(test.failed))
	}
}

func (t *testTally) figures(project string, seed uint64) ProjectTestFigures {
	figures := ProjectTestFigures{
		Project: project, Builds: t.builds, FailingBuilds: len(t.caught), NewFailureBuilds: len(t.caughtNew),
		FailedTests: int(t.recall.whole), FalsePositives: int(t.recall.whole - t.slipped.whole), MostSelected: t.mostSelected,
		TestFigures: TestFigures{
			APFD: meanOfMeans(seed, t.apfd), APFDc: meanOfMeans(seed, t.apfdc), APFDcNew: meanOfMeans(seed, t.apfdcNew),
			SavedTime: undefined(), CostReduction: undefined(), SkippedTests: t.skipped.figure(),
			Caught: shareEstimate(t.caught), CaughtNew: shareEstimate(t.caughtNew), TestRecall: t.recall.figure(), SlipThroughs: t.slipped.figure(),
			SoonerThanOriginal: median(t.againstOriginal), SoonerThanRandom: median(t.againstRandom), POpt: median(t.pOpt),
		},
		Calibration: slices.DeleteFunc(slices.Clone(t.bands[:]), func(band RiskBand) bool { return band.Tests == 0 }),
	}
	if t.truth.timed && t.saved.whole > 0 {
		figures.SavedTime, figures.CostReduction = t.saved.figure(), Figure(1-t.cost/t.fullCost)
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
	return TestFigures{
		APFD:               estimate(func(t *testTally) []float64 { return t.apfd }),
		APFDc:              estimate(func(t *testTally) []float64 { return t.apfdc }),
		APFDcNew:           estimate(func(t *testTally) []float64 { return t.apfdcNew }),
		Caught:             estimate(func(t *testTally) []float64 { return t.caught }),
		CaughtNew:          estimate(func(t *testTally) []float64 { return t.caughtNew }),
		SavedTime:          mean(each(func(p ProjectTestFigures) Figure { return p.SavedTime })),
		SkippedTests:       mean(each(func(p ProjectTestFigures) Figure { return p.SkippedTests })),
		TestRecall:         mean(each(func(p ProjectTestFigures) Figure { return p.TestRecall })),
		SlipThroughs:       mean(each(func(p ProjectTestFigures) Figure { return p.SlipThroughs })),
		CostReduction:      median(each(func(p ProjectTestFigures) Figure { return p.CostReduction })),
		SoonerThanOriginal: median(each(func(p ProjectTestFigures) Figure { return p.SoonerThanOriginal })),
		SoonerThanRandom:   median(each(func(p ProjectTestFigures) Figure { return p.SoonerThanRandom })),
		POpt:               mean(each(func(p ProjectTestFigures) Figure { return p.POpt })),
	}
}
