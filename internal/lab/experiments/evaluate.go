package experiments

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

// crossValidated stands in the results for the name of a bundle.
const crossValidated = "cross-validated"

// Evaluation says what [Workspace.Evaluate] replays, and with which models.
type Evaluation struct {
	Selection  eval.Selection
	Conditions replay.Conditions
	// Model names a bundle. If it is empty, several projects are cross-validated in so many Folds, and a single one is
	// decided by the embedded bundle.
	Model string
	Folds int
	// Learner fits the models of a cross-validation.
	Learner train.Learner
	// Target is the share of failing builds to see. The report opens with it, and a recommendation keeps to it.
	Target float64
}

// Evaluate runs an evaluation. It writes metrics.json, decisions.csv, any risks.csv and orders.csv, and the report.
func (w Workspace) Evaluate(ctx context.Context, evaluation Evaluation) (*eval.Metrics, error) {
	metrics, _, err := w.evaluate(ctx, evaluation)
	return metrics, err
}

// evaluate also returns what a comparison needs.
func (w Workspace) evaluate(ctx context.Context, evaluation Evaluation) (*eval.Metrics, []eval.Trials, error) {
	// It is better to learn now than after a long replay that the results cannot be written.
	if err := os.MkdirAll(w.OutDir, 0o777); err != nil {
		return nil, nil, err
	}
	if w.Projects == nil {
		return w.evaluateFaults(ctx, evaluation)
	}
	experiment, err := evaluation.Selection.Experiment(w.Projects, evaluation.Conditions)
	if err != nil {
		return nil, nil, err
	}
	experiment.Learner = evaluation.Learner
	experiment.WatchFeatured(evaluation.Target)
	experiment.AddBaselines(evaluation.Target)

	evaluation.Model, err = evaluation.modelFor(len(w.Projects))
	if err != nil {
		return nil, nil, err
	}
	run := w.runWithBundle
	if evaluation.Model == "" {
		run = w.crossValidate
	}
	result, metrics, err := run(ctx, experiment, evaluation)
	if err != nil {
		return nil, nil, err
	}
	metrics.Command = w.Command
	w.noteLeak(metrics)
	return metrics, result.FeaturedTrials(evaluation.Target), w.writeResults(result, metrics, evaluation.Target)
}

// modelFor returns the bundle that decides a number of projects, or "" if they are cross-validated.
// A single project has too few failures to train on, and no other project to hold out.
func (e Evaluation) modelFor(projects int) (string, error) {
	switch {
	case projects > 1 || e.Model != "":
		return e.Model, nil
	case !e.Learner.IsUsual():
		return "", errors.New("one project cannot be cross-validated; train on its earlier builds with " +
			"`cisave-lab train --until DATE`, and pass that bundle as --model with --since DATE")
	default:
		return models.DefaultBundle, nil
	}
}

func (w Workspace) executor() eval.Executor {
	if w.usesWorkers() {
		return workerExecutor{workspace: w}
	}
	return eval.InProcess{Progress: w.Progress}
}

func (w Workspace) crossValidate(
	ctx context.Context, experiment eval.Experiment, evaluation Evaluation,
) (*eval.Result, *eval.Metrics, error) {
	result, err := eval.CrossValidate(ctx, experiment, evaluation.Folds, w.executor())
	if err != nil {
		return nil, nil, err
	}
	metrics := result.Metrics()
	metrics.Model = crossValidated
	return result, metrics, nil
}

func (w Workspace) runWithBundle(
	ctx context.Context, experiment eval.Experiment, evaluation Evaluation,
) (*eval.Result, *eval.Metrics, error) {
	if err := experiment.CheckBundleSuffices(); err != nil {
		return nil, nil, err
	}
	bundle, err := models.Open(evaluation.Model)
	if err != nil {
		return nil, nil, err
	}
	w.noteForeignModels(experiment, bundle, evaluation.Model)

	result, err := eval.Evaluate(ctx, experiment, bundle, w.executor())
	if err != nil {
		return nil, nil, err
	}
	metrics := result.Metrics()
	metrics.Model = evaluation.Model
	if len(w.Projects) == 1 && slices.Contains(experiment.Gates(), infer.GateCISave) && bundle.Gate.Calibration != nil {
		metrics.Recommendation, err = w.recommend(bundle, evaluation)
		if err != nil {
			return nil, nil, err
		}
	}
	return result, metrics, nil
}

// recommend is for a dataset of one project.
func (w Workspace) recommend(bundle *models.Bundle, evaluation Evaluation) (*eval.Recommendation, error) {
	engine, err := infer.NewEngine(bundle)
	if err != nil {
		return nil, err
	}
	return eval.Recommend(engine, w.Projects[0].Unpacked(), evaluation.Conditions, evaluation.Target), nil
}

// noteForeignModels is about the models that decide, and that cisave knows too little of.
func (w Workspace) noteForeignModels(experiment eval.Experiment, bundle *models.Bundle, name string) {
	deciding := slices.Concat(slices.Collect(maps.Values(experiment.DecidingModels(bundle)))...)
	for _, role := range models.Roles() {
		if slices.Contains(deciding, role) {
			w.noteForeignModel(bundle, role, name)
		}
	}
}

func (w Workspace) noteForeignModel(bundle *models.Bundle, role models.Role, name string) {
	member := bundle.Member(role)
	if member.Training == nil {
		const text = "%s in %s is an imported model; if that was trained on these projects, the figures flatter it"
		w.Notef(text, role, name)
	}
	if !member.KeepsRecall(role) && role.AimsAtRecall() {
		w.Notef("%s in %s is not calibrated, so it leaves nothing out at any recall", role, name)
	}
}

func (w Workspace) noteLeak(metrics *eval.Metrics) {
	if warning := metrics.LeakWarning(); warning != "" {
		w.Notef("%s", warning)
	}
}

// writeResults replaces metrics.json last, and decisions.csv just before it. So a run that fails while it writes
// leaves those two as the earlier run wrote them.
func (w Workspace) writeResults(result *eval.Result, metrics *eval.Metrics, target float64) error {
	writeRest := func() error { return w.writeOrdersAndReport(result, metrics, target) }
	writeDecisionsAndRest := func() error { return w.writeBefore("decisions.csv", result.WriteDecisions, writeRest) }
	return w.writeBefore("metrics.json", metrics.WriteJSON, writeDecisionsAndRest)
}

// writeBefore writes a temporary file and calls next. Only if both succeed does that file replace the named result.
func (w Workspace) writeBefore(name string, write func(io.Writer) error, next func() error) error {
	return atomicfile.Write(filepath.Join(w.OutDir, name), func(out io.Writer) error {
		if err := write(out); err != nil {
			return err
		}
		return next()
	})
}

func (w Workspace) writeOrdersAndReport(result *eval.Result, metrics *eval.Metrics, target float64) error {
	err := errors.Join(
		w.writeIfAny("orders.csv", len(result.TestPolicies) > 0, result.WriteOrders),
		w.writeIfAny("risks.csv", len(result.Watched) > 0, result.WriteRisks),
	)
	if err != nil {
		return err
	}
	page := report.Overview(result, metrics, target)
	page.Provenance = report.NewProvenance(w.Command, metrics.Seed, metrics.Fingerprint, w.Release)
	return page.Write(w.OutDir)
}

// writeIfAny replaces an earlier run's file even by one without rows, so that it cannot pass for this run's.
func (w Workspace) writeIfAny(name string, hasRows bool, write func(io.Writer) error) error {
	path := filepath.Join(w.OutDir, name)
	if _, err := os.Stat(path); err != nil && !hasRows {
		return nil
	}
	return atomicfile.Write(path, write)
}
