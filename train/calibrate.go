package train

// This file measures what a model misses when it really decides. Risks from a history in which every build ran would
// not do, since a model that skips learns less than that.

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
)

// calibrationAims are the shares of failures that a model is told it may miss, in order to see what it really misses.
var calibrationAims = [...]float64{0.01, 0.04, 0.2}

// MinCalibrationFailures is the fewest that give a calibration. With fewer, one miss alone would exceed 5%.
const MinCalibrationFailures = 20

// Calibrate measures the gate or the model of tests of a bundle on projects that it was not trained on, and gives it a
// calibration. It gives none if they have too few failures.
func Calibrate(bundle *models.Bundle, role models.Role, projects []*datasets.Project) error {
	c := calibrator{role: role, split: newInnerSplit(projects, 0)}
	for fold := range c.bundles {
		c.bundles[fold] = *bundle
	}
	return c.calibrate(bundle.Member(role))
}

// calibrator replays each inner fold with a bundle that was fitted without it.
type calibrator struct {
	role    models.Role
	split   innerSplit
	bundles [innerFolds]models.Bundle
}

func (f *crossFitted) calibrator(role models.Role, set trainingSet) calibrator {
	c := calibrator{role: role, split: set.innerSplit}
	for fold := range c.bundles {
		c.bundles[fold] = *CautiousBundle()
		c.bundles[fold].Member(role).Model = f.inner[fold].Model
	}
	return c
}

// heldOut is the builds of one project that are in one inner fold. That is all of them, unless it is the only project.
type heldOut struct {
	project *datasets.Project
	engine  *infer.Engine
	holds   func(build int) bool
}

// tally counts the failures of some builds, and those of them that were missed.
type tally struct{ failures, missed int }

// with returns the tally after one more failure.
func (t tally) with(isMissed bool) tally {
	t.failures++
	if isMissed {
		t.missed++
	}
	return t
}

func (t tally) missedShare() float64 { return float64(t.missed) / float64(t.failures) }

// tallies holds one for each of the calibrationAims.
type tallies [len(calibrationAims)]tally

// calibrate sets the member's scaling and calibration.
func (c calibrator) calibrate(member *models.Member) error {
	member.Scaling = models.Scaling{}
	// The gate's ledger adds up risks. cisave's own learner is held back enough for that, and others need not be.
	if c.role == models.Gate && member.IsForeign() {
		parts, err := c.heldOut(member.Scaling)
		if err != nil {
			return err
		}
		member.Scaling = fitScaling(slices.Concat(each(parts, heldOut.forecasts)...))
	}

	parts, err := c.heldOut(member.Scaling)
	if err != nil {
		return err
	}
	measure := heldOut.missedBuilds
	if c.role == models.TestRisk {
		measure = heldOut.missedTests
	}
	member.Calibration = calibrationOf(each(parts, measure))
	return nil
}

func each[Part, Result any](parts []Part, measure func(Part) Result) []Result {
	results := make([]Result, len(parts))
	parallel.Each(len(parts), func(i int) { results[i] = measure(parts[i]) })
	return results
}

func (c calibrator) heldOut(scaling models.Scaling) ([]heldOut, error) {
	var parts []heldOut
	for fold, bundle := range c.bundles {
		bundle.Member(c.role).Scaling = scaling
		bundle.Member(c.role).Calibration = models.AtItsWord
		engine, err := infer.NewEngine(&bundle)
		if err != nil {
			return nil, err
		}
		for place, project := range c.split.projects {
			if len(c.split.projects) == 1 || c.split.ofProject[place] == fold {
				holds := func(build int) bool { return c.split.foldOf(place, build) == fold }
				parts = append(parts, heldOut{project: project, engine: engine, holds: holds})
			}
		}
	}
	return parts, nil
}

// replayGate leaves out the guards. They only keep builds from being skipped, so a calibration holds with them too.
func (h heldOut) replayGate(settings, watched []infer.GateSetting) []replay.Result {
	conditions := replay.Conditions{Reduce: infer.AllBranches, AwaitFinish: true, Watched: watched}
	return replay.Builds(h.engine, h.project, settings, conditions)
}

// forecasts returns the gate's risks while it skips some builds, with what became of them all.
func (h heldOut) forecasts() []replay.Forecast {
	setting := []infer.GateSetting{infer.AtRecall(1 - calibrationAims[1])}
	result := h.replayGate(setting, setting)[0]
	isOfOtherFold := func(forecast replay.Forecast) bool { return !h.holds(forecast.Build) }
	return slices.DeleteFunc(replay.Forecasts(h.project, result), isOfOtherFold)
}

func (h heldOut) missedBuilds() (counts tallies) {
	var settings []infer.GateSetting
	for _, aim := range calibrationAims {
		settings = append(settings, infer.AtRecall(1-aim))
	}
	for aim, result := range h.replayGate(settings, nil) {
		for i, build := range h.project.Builds {
			if build.Failed && h.holds(i) && result.IsForGate(i) {
				counts[aim] = counts[aim].with(result.Skipped[i])
			}
		}
	}
	return counts
}

// missedTests counts the builds with a new failure, and those in which no test with one ran.
func (h heldOut) missedTests() (counts tallies) {
	for place, aim := range calibrationAims {
		wasFailing := map[string]bool{}
		policy := infer.Policy{Tests: infer.TestSetting{Cut: infer.Cut{Kind: infer.ByRecall, Value: 1 - aim}}}
		options := replay.TestOptions{Policy: policy}
		replay.Tests(h.engine, h.project, options, func(order replay.TestOrder, _ infer.Plan) {
			results := h.project.Builds[order.Build].Tests
			isNew := func(test int32) bool { return results[test].Failed && !wasFailing[results[test].Test] }
			if first := slices.IndexFunc(order.Tests, isNew); first >= 0 && h.holds(order.Build) {
				counts[place] = counts[place].with(first >= order.Selected)
			}
			for _, result := range results {
				wasFailing[result.Test] = result.Failed
			}
		})
	}
	return counts
}

// calibrationOf returns nil if there are too few failures.
func calibrationOf(projects []tallies) models.Calibration {
	var calibration models.Calibration
	for place, aim := range calibrationAims {
		var missed []float64
		failures := 0
		for _, project := range projects {
			if t := project[place]; t.failures > 0 {
				missed = append(missed, t.missedShare())
				failures += t.failures
			}
		}
		if failures < MinCalibrationFailures {
			return nil
		}
		calibration = append(calibration, calibrationPoint(aim, missed))
	}
	return calibration
}

// calibrationPoint sums up the share of failures that each project missed at an aim. It sorts the shares.
func calibrationPoint(aim float64, missed []float64) models.CalibrationPoint {
	slices.Sort(missed)
	quantile := func(share float64) float64 { return stat.Quantile(share, stat.Empirical, missed, nil) }
	// A new project is as likely to fall into any gap between the known ones, so this leaves six in ten of them below.
	// Of three projects or fewer, it is the worst.
	withinSixInTen := min(1, 0.6*float64(len(missed)+1)/float64(len(missed)))
	return models.CalibrationPoint{
		Aim:          aim,
		Missed:       quantile(withinSixInTen),
		MedianMissed: quantile(0.5),
		P90Missed:    quantile(0.9),
	}
}
