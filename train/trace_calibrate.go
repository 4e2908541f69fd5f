package train

import (
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/models"
)

// traceAims are the least worths at which the cut by traces is tried. A test of average worth has 1.
var traceAims = [...]float64{0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 1, 1.4, 2}

// CalibrateOnFaults is like [Calibrate], for the model that reads traces.
func CalibrateOnFaults(member *models.Member, projects []replay.FaultProject) (err error) {
	inner := [innerFolds]models.Member{*member, *member, *member}
	member.Calibration, err = calibrateTraces(inner, newInnerSplit(AsProjects(projects), 0), projects)
	return err
}

// heldOutFault is a breaking fault, and an engine that was fitted without it.
type heldOutFault struct {
	*replay.Fault
	project int
	engine  *infer.Engine
}

// calibrateTraces returns nil if there are too few breaking faults.
func calibrateTraces(
	inner [innerFolds]models.Member, split innerSplit, projects []replay.FaultProject,
) (models.Calibration, error) {
	var engines [innerFolds]*infer.Engine
	for fold := range engines {
		bundle := CautiousBundle()
		// This turns a recall r into the least worth (1 - r) times the highest aim.
		straight := models.Calibration{{Aim: traceAims[len(traceAims)-1], Missed: 1}}
		bundle.TraceRisk = models.Member{Model: inner[fold].Model, Calibration: straight}
		engine, err := infer.NewEngine(bundle)
		if err != nil {
			return nil, err
		}
		engines[fold] = engine
	}

	var faults []heldOutFault
	measured := 0
	for p, project := range projects {
		for place := range project.Faults {
			fault := &project.Faults[place]
			if fault.Request.Impact.Traced == nil || !fault.Breaks() {
				continue
			}
			faults = append(faults, heldOutFault{Fault: fault, project: p, engine: engines[split.foldOf(p, place)]})
			if fault.Kind != replay.AmongEdits {
				measured++
			}
		}
	}
	if measured < MinCalibrationFailures {
		return nil, nil
	}
	return traceCalibrationOf(faults, each(faults, heldOutFault.missedAtEachAim)), nil
}

func (f heldOutFault) missedAtEachAim() (missed [len(traceAims)]bool) {
	var settings []infer.TestSetting
	for _, aim := range traceAims {
		recall := 1 - aim/traceAims[len(traceAims)-1]
		settings = append(settings, infer.TestSetting{Cut: infer.Cut{Kind: infer.ByRecall, Value: recall}})
	}
	for i, plan := range f.Decide(f.engine, settings) {
		missed[i] = !f.IsCaught(f.Runs(plan))
	}
	return missed
}

// traceCalibrationOf goes by the kind of fault that is missed most. That is usually the undone fixes, which often fail
// only the one test that came with them, and which are the most like real mistakes.
func traceCalibrationOf(faults []heldOutFault, missed [][len(traceAims)]bool) models.Calibration {
	var calibration models.Calibration
	worst := 0.0
	for place, aim := range traceAims {
		var all tally
		byKind := map[replay.FaultKind]tally{}
		byProject := map[int]tally{}
		for i, fault := range faults {
			all = all.with(missed[i][place])
			byKind[fault.Kind] = byKind[fault.Kind].with(missed[i][place])
			byProject[fault.project] = byProject[fault.project].with(missed[i][place])
		}
		worst = max(worst, all.chanceOfNextMiss())
		for _, kind := range byKind {
			if kind.failures >= MinCalibrationFailures {
				worst = max(worst, kind.chanceOfNextMiss())
			}
		}
		var shares []float64
		for _, project := range byProject {
			shares = append(shares, project.missedShare())
		}
		point := calibrationPoint(aim, shares)
		point.Missed = worst
		calibration = append(calibration, point)
	}
	return calibration
}

// chanceOfNextMiss counts the next fault as a miss, so that a few faults without one prove little.
func (t tally) chanceOfNextMiss() float64 { return t.with(true).missedShare() }
