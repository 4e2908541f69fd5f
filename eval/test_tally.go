package eval

import (
	"math"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/ericsson"
	"github.com/cisave/cisave/infer/replay"
)

// TestTally adds up, build by build, what one policy does to the tests of one project.
// [ProjectTestMetrics] is worked out from it, and explains the measures.
type TestTally struct {
	// Timed is false if the project's tests have no durations. The measures that need them then stay empty.
	Timed bool
	// SlipCost is the cost of leaving out a true positive, in the units of [ericsson.MachineCost].
	SlipCost float64

	Builds       int
	MostSelected int

	// These have a value for each build with a failing test. Caught is 1 if one of those ran, and otherwise 0.
	APFD, APFDc, Caught []float64
	// MissedBuilds holds the indices of the failing builds that were not caught.
	MissedBuilds []int
	// FailuresFound is the sum of the failing builds' curves.
	FailuresFound [FoundSteps + 1]float64
	// These have a value for each build with a new failure.
	APFDcNew, CaughtNew []float64
	// These have a value for each build with a true positive.
	SoonerThanOriginal, SoonerThanRandom, POpt []float64

	// These are over all tests: their time and their number, of which the part was left out; their failures, of which
	// the part ran; and their true positives, of which the part was left out.
	SavedTime, SkippedTests, FailuresRun, SlipThroughs Ratio
	// Cost is that of the policy, and FullCost that of running every test.
	Cost, FullCost float64
	// Trials has one for each build.
	Trials []Trial
	// RiskBands has the lowest risks first.
	RiskBands [riskBandCount]RiskBand
}

// riskBandCount gives a band to the risks below each of 0.0001, 0.001, 0.01, 0.1 and 1.
const riskBandCount = 5

// addBuild takes the truth about a build's tests in their original order, and what the policy planned for them.
func (t *TestTally) addBuild(original testOrder, planned replay.TestOrder, plan infer.Plan) {
	ordered := make(testOrder, len(original))
	timeBefore := t.SavedTime
	for place, test := range planned.Tests {
		ordered[place] = original[test]
		t.addTest(ordered[place], place < planned.Selected)
		if risk := plan.Tests[place].Risk; risk != nil {
			t.addRisk(*risk, ordered[place].failed)
		}
	}
	t.Builds++
	t.MostSelected = max(t.MostSelected, planned.Selected)

	ran := ordered[:planned.Selected]
	trial := Trial{Seconds: t.SavedTime.Whole - timeBefore.Whole, Saved: t.SavedTime.Part - timeBefore.Part}
	trial.Failed = ordered.has(isNewFailure)
	trial.Seen = ran.has(isNewFailure)
	trial.Risk = math.NaN()
	trial.Area = ordered.area(isFailure, timeCost)
	t.Trials = append(t.Trials, trial)

	if ordered.has(isFailure) {
		t.addFailingBuild(planned.Build, ordered, ran.has(isFailure))
	}
	if ordered.has(isNewFailure) {
		t.CaughtNew = append(t.CaughtNew, features.Bit(ran.has(isNewFailure)))
		if t.Timed {
			t.APFDcNew = append(t.APFDcNew, ordered.area(isNewFailure, timeCost))
		}
	}
	if t.Timed && ordered.has(isTruePositive) {
		seconds := ordered.timeToFirstFailure()
		t.SoonerThanOriginal = append(t.SoonerThanOriginal, 1-seconds/original.timeToFirstFailure())
		t.SoonerThanRandom = append(t.SoonerThanRandom, 1-seconds/original.meanTimeToFirstFailure())
		t.POpt = append(t.POpt, ordered.pOpt())
	}
}

func (t *TestTally) addFailingBuild(build int, ordered testOrder, caught bool) {
	t.APFD = append(t.APFD, ordered.area(isFailure, unitCost))
	if t.Timed {
		t.APFDc = append(t.APFDc, ordered.area(isFailure, timeCost))
	}
	ordered.addFailuresFound(t.FailuresFound[:])

	t.Caught = append(t.Caught, features.Bit(caught))
	if !caught {
		t.MissedBuilds = append(t.MissedBuilds, build)
	}
}

func (t *TestTally) addTest(test testTruth, ran bool) {
	t.SavedTime.Add(test.seconds, !ran)
	t.SkippedTests.Add(1, !ran)
	if test.failed {
		t.FailuresRun.Add(1, ran)
	}
	if test.truePositive {
		t.SlipThroughs.Add(1, !ran)
	}

	// A false alarm costs the time of whoever inspects it, as well as the machine's.
	costOfRunning := ericsson.MachineCost(test.seconds)
	if test.failed && !test.truePositive {
		costOfRunning += ericsson.InspectionCost
	}
	t.FullCost += costOfRunning
	if ran {
		t.Cost += costOfRunning
	} else if test.truePositive {
		t.Cost += t.SlipCost
	}
}

func (t *TestTally) addRisk(risk float64, failed bool) {
	const lowestExponent = 1 - riskBandCount
	exponentAbove := math.Floor(math.Log10(risk)) + 1
	exponent := int(max(lowestExponent, min(exponentAbove, 0)))

	band := &t.RiskBands[exponent-lowestExponent]
	band.Below = math.Pow10(exponent)
	band.Tests++
	band.Expected += risk
	if failed {
		band.Failed++
	}
}
