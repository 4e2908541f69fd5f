package experiments

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/models"
)

// Evaluation says what [Workspace.Evaluate] replays, and with which models.
type Evaluation struct {
	Selection  eval.Selection
	Conditions replay.Conditions
	// Model names a bundle. If it is empty, several projects are cross-validated in so many Folds, and a single one is
	// decided by the embedded bundle.
	Model string
	Folds int
	// Target is the share of failing builds to see. The report opens with it, and a recommendation keeps to it.
	Target float64
}

// Evaluate runs an evaluation. It writes metrics.json, decisions.csv, any orders.csv, and the report.
func (w Workspace) Evaluate(ctx context.Context, evaluation Evaluation) (*eval.Metrics, error) {
	experiment, err := evaluation.Selection.Experiment(w.Projects, evaluation.Conditions)
	if err != nil {
		return nil, err
	}
	experiment.WatchFeatured(evaluation.Target)
	// It is better to learn now than after a long replay that the results cannot be written.
	if err := os.MkdirAll(w.OutDir, 0o777); err != nil {
		return nil, err
	}

	// A single project has too few failures to train on, and no other project to hold out.
	if len(w.Projects) == 1 && evaluation.Model == "" {
		evaluation.Model = models.DefaultBundle
	}
	run := w.runWithBundle
	if evaluation.Model == "" {
		run = w.crossValidate
	}
	result, metrics, err := run(ctx, experiment, evaluation)
	if err != nil {
		return nil, err
	}
	metrics.Command = w.Command
	w.noteInSample(metrics)

	if err := w.writeResults(result, metrics, evaluation.Target); err != nil {
		return nil, err
	}
	return metrics, nil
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
	metrics.Model = "cross-validated"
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
	isImported := func(role models.Role) bool { return bundle.Member(role).Training == nil }
	if slices.ContainsFunc(models.Roles(), isImported) {
		w.Notef("the bundle holds an imported model; if that was trained on these projects, the figures flatter it")
	}

	result, err := eval.Evaluate(ctx, experiment, bundle, w.executor())
	if err != nil {
		return nil, nil, err
	}
	metrics := result.Metrics()
	metrics.Model = evaluation.Model
	if len(w.Projects) == 1 && slices.Contains(experiment.Gates(), infer.GateCISave) {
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
	projects, err := w.fullProjects()
	if err != nil {
		return nil, err
	}
	return eval.Recommend(engine, projects[0], evaluation.Conditions, evaluation.Target), nil
}

func (w Workspace) noteInSample(metrics *eval.Metrics) {
	count := len(metrics.InSample)
	if count == 0 {
		return
	}
	if len(w.Projects) == 1 {
		w.Notef("the model was trained on this project, so the figures flatter it")
		return
	}
	const advice = "leave out --model to cross-validate"
	w.Notef("the model was trained on %d of these projects, so the figures flatter it; %s", count, advice)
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
	// If an earlier run has left its orders, they are replaced even by none, so that they cannot pass for this run's.
	ordersPath := filepath.Join(w.OutDir, "orders.csv")
	if len(result.TestPolicies) > 0 || exists(ordersPath) {
		if err := atomicfile.Write(ordersPath, result.WriteOrders); err != nil {
			return err
		}
	}

	page := report.Overview(result, metrics, target)
	page.Provenance = report.NewProvenance(w.Command, metrics.Seed, metrics.Fingerprint, w.Release)
	return page.Write(w.OutDir)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
