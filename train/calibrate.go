package train

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
)

// calibrationAims are the shares of failures that the gate is told it may miss, in order to see what it really misses.
var calibrationAims = []float64{0.01, 0.04, 0.2}

// calibrate replays each project with the gate that was fitted without it.
// Risks from a history in which every build ran would not do, since a gate that skips learns less than that.
func calibrate(gates [innerFolds]models.Member, split innerSplit) (models.Calibration, error) {
	var engines [innerFolds]*infer.Engine
	for fold, gate := range gates {
		bundle := CautiousBundle()
		bundle.Gate = models.Member{Model: gate.Model}
		engine, err := infer.NewEngine(bundle)
		if err != nil {
			return nil, err
		}
		engines[fold] = engine
	}

	byProject := make([][]float64, len(split.projects))
	parallel.Each(len(byProject), func(i int) {
		byProject[i] = missedAtEachAim(engines[split.ofProject[i]], split.projects[i])
	})
	byProject = slices.DeleteFunc(byProject, func(missed []float64) bool { return missed == nil })
	if len(byProject) == 0 {
		return nil, nil
	}

	var calibration models.Calibration
	for place, aim := range calibrationAims {
		var missed []float64
		for _, project := range byProject {
			missed = append(missed, project[place])
		}
		calibration = append(calibration, calibrationPoint(aim, missed))
	}
	return calibration, nil
}

// missedAtEachAim returns nil for a project that misses nothing whatever the gate: one without commits or failures.
func missedAtEachAim(engine *infer.Engine, project *datasets.Project) []float64 {
	hasFailures := slices.ContainsFunc(project.Builds, func(build datasets.Build) bool { return build.Failed })
	if !project.IsMined() || !hasFailures {
		return nil
	}
	var settings []infer.GateSetting
	for _, aim := range calibrationAims {
		settings = append(settings, infer.AtRecall(1-aim))
	}
	var missed []float64
	// The guards only keep builds from being skipped, so a calibration without them holds with them too.
	conditions := replay.Conditions{Reduce: infer.AllBranches, AwaitFinish: true}
	for _, result := range replay.Builds(engine, project, settings, conditions) {
		missed = append(missed, missedShare(project, result))
	}
	return missed
}

// missedShare is of the failures in the builds that evidence has not excused.
func missedShare(project *datasets.Project, result replay.Result) float64 {
	var failed, missed float64
	for i, build := range project.Builds {
		if !build.Failed || result.Excused[i] {
			continue
		}
		failed++
		if result.Skipped[i] {
			missed++
		}
	}
	return missed / max(failed, 1)
}

// calibrationPoint sums up the share of failures that each project missed at an aim. It sorts the shares.
func calibrationPoint(aim float64, missed []float64) models.CalibrationPoint {
	slices.Sort(missed)
	quantile := func(share float64) float64 { return stat.Quantile(share, stat.Empirical, missed, nil) }
	return models.CalibrationPoint{
		Aim: aim,
		// This lies a little above the median, so that most projects keep the recall that they ask for.
		Missed:       quantile(0.6),
		MedianMissed: quantile(0.5),
		P90Missed:    quantile(0.9),
	}
}
