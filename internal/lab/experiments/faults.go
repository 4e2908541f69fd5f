package experiments

import (
	"cmp"
	"context"
	"errors"

	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/internal/lab/faultdata"
	"github.com/cisave/cisave/models"
)

// evaluateFaults writes metrics.json and the report.
func (w Workspace) evaluateFaults(ctx context.Context, evaluation Evaluation) (*eval.Metrics, []eval.Trials, error) {
	if w.usesWorkers() || !w.Filter.Until.IsZero() || !evaluation.Conditions.Since.IsZero() {
		return nil, nil, errors.New("faults have no dates, and are replayed in this process; " +
			"leave out --since, --until and --temporal")
	}
	projects, err := faultdata.Load(store.Dataset(w.DataDir), w.Filter)
	if err != nil {
		return nil, nil, err
	}
	evaluation.Model, err = evaluation.modelFor(len(projects))
	if err != nil {
		return nil, nil, err
	}
	experiment := eval.FaultExperiment{
		Projects: projects,
		Cuts:     evaluation.Selection.Cuts,
		Seed:     evaluation.Conditions.Seed,
		Progress: w.Progress,
	}
	if len(experiment.Cuts) == 0 {
		experiment.Cuts = eval.DefaultFaultCuts()
	}
	result, err := w.replayFaults(ctx, experiment, evaluation)
	if err != nil {
		return nil, nil, err
	}

	metrics := result.Metrics()
	metrics.Model = cmp.Or(evaluation.Model, crossValidated)
	metrics.Command = w.Command
	w.noteLeak(metrics)
	page := report.Faults(metrics, result.FeaturedCut(evaluation.Target))
	page.Provenance = report.NewProvenance(w.Command, metrics.Seed, metrics.Fingerprint, w.Release)
	err = w.writeBefore("metrics.json", metrics.WriteJSON, func() error { return page.Write(w.OutDir) })
	return metrics, result.FeaturedTrials(evaluation.Target), err
}

func (w Workspace) replayFaults(
	ctx context.Context, experiment eval.FaultExperiment, evaluation Evaluation,
) (*eval.FaultResult, error) {
	if evaluation.Model == "" {
		return experiment.CrossValidate(ctx, evaluation.Folds, evaluation.Learner)
	}
	bundle, err := models.Open(evaluation.Model)
	if err != nil {
		return nil, err
	}
	w.noteForeignModel(bundle, models.TraceRisk, evaluation.Model)
	return experiment.Evaluate(bundle)
}
