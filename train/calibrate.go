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

// calibrate replays each project with the gate that was fitted without it. Open-loop
// risks would not do, since a gate that skips learns less than one that watches.
func calibrate(gates [innerFolds]models.Member, folds split) (calibration models.Calibration, err error) {
	var engines [innerFolds]*infer.Engine
	for fold, gate := range gates {
		bundle := CautiousBundle()
		bundle.Gate = models.Member{Model: gate.Model}
		engines[fold], err = infer.NewEngine(bundle)
		if err != nil {
			return nil, err
		}
	}
	aims := []float64{0.01, 0.04, 0.2}
	var settings []infer.GateSetting
	for _, aim := range aims {
		settings = append(settings, infer.AtRecall(1-aim))
	}
	replayed := make([][]replay.Result, len(folds.projects))
	parallel.Each(len(folds.projects), func(p int) {
		// Any other project misses nothing, whatever the gate.
		if project := folds.projects[p]; project.IsMined() && slices.ContainsFunc(project.Builds, func(b datasets.Build) bool { return b.Failed }) {
			replayed[p] = replay.Builds(engines[folds.ofProject[p]], project, settings, replay.Conditions{AwaitFinish: true})
		}
	})
	for a, aim := range aims {
		var missed []float64
		for p, project := range folds.projects {
			if replayed[p] != nil {
				missed = append(missed, missedShare(project, replayed[p][a].Skipped))
			}
		}
		slices.Sort(missed)
		if len(missed) > 0 {
			within := func(share float64) float64 { return stat.Quantile(share, stat.Empirical, missed, nil) }
			calibration = append(calibration, models.CalibrationPoint{Aim: aim, Missed: within(0.6), MedianMissed: within(0.5), P90Missed: within(0.9)})
		}
	}
	return calibration, nil
}

func missedShare(project *datasets.Project, skipped []bool) float64 {
	var failed, missed float64
	for b, build := range project.Builds {
		if build.Failed {
			failed++
			if skipped[b] {
				missed++
			}
		}
	}
	return missed / failed
}
