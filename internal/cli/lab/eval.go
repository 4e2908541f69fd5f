package lab

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/eval/rivals"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/lab/workers"
	"github.com/cisave/cisave/models"
)

type evalOptions struct {
	out, model string
	replay     replayOptions
	folds      int
	target     float64
	format     cli.Format
	cluster    workers.Cluster
}

func evalCommand(env cli.Env) *cobra.Command {
	var o evalOptions
	cmd := &cobra.Command{
		Use:   "eval DATA --out DIR",
		Short: "Replay history, and report what skipping would have saved and missed",
		Long: fmt.Sprintf(`Eval decides each project's builds in order, hiding the outcome of every build
and test that it skips. It writes report.html, metrics.json, decisions.csv and,
for per-test results, orders.csv. Without --model it cross-validates: no project
is decided by a model that was trained on it. A single project is decided by the
embedded model, and gets a recommended setting: chosen on its earlier builds, and
checked on its later ones.

Techniques for whole builds: %v
Their rivals, replayed only if named: %v
Techniques for tests: %v`, infer.Gates(), rivals.Names(), infer.Strategies()),
		Args: cobra.ExactArgs(1),
	}
	cmd.RunE = cli.Action(func(ctx context.Context, args []string) error {
		metrics, err := o.evaluate(ctx, env, commandLine(cmd), args[0])
		if err != nil {
			return err
		}
		env.Notef("wrote %s", filepath.Join(o.out, "report.html"))
		if o.format == cli.JSON {
			return metrics.WriteJSON(env.Stdout)
		}
		return printMetrics(env.Stdout, metrics)
	})
	flags := cmd.Flags()
	flags.StringVar(&o.out, "out", "", "the folder for the results")
	flags.StringVar(&o.model, "model", "", `a bundle's folder, or "default" (default: cross-validate)`)
	flags.IntVar(&o.folds, "folds", defaultFolds, "the number of folds")
	flags.Float64Var(&o.target, "target", defaultTarget, "the share of failing builds to see: the recall that the report opens with, and the least that is recommended for a single project")
	o.replay.addFlags(cmd)
	spreadFlags(cmd, &o.cluster)
	cmd.MarkFlagsMutuallyExclusive("model", "folds")
	cli.FormatFlag(cmd, &o.format)
	cli.Require(cmd, "out")
	return cmd
}

func printMetrics(out io.Writer, metrics *eval.Metrics) error {
	guards := map[bool]string{true: "with guards", false: "without guards"}[metrics.Guards]
	if len(metrics.Settings) > 0 {
		known := map[bool]string{true: ", outcomes known on finishing"}[metrics.AwaitFinish]
		fmt.Fprintf(out, "%d builds, model %s, %s%s; medians over %d projects\n", metrics.Coverage.Builds, metrics.Model, guards, known, len(metrics.Settings[0].Projects))
		err := metrics.WriteTable(out)
		if metrics.Recommendation != nil {
			fmt.Fprintln(out)
			metrics.Recommendation.Write(out)
		}
		if err != nil || metrics.Tests == nil {
			return err
		}
		fmt.Fprintln(out)
	}
	skipped := map[bool]string{true: "REVEALED, which flatters", false: "hidden"}[metrics.Tests.SkippedResultsRevealed]
	fmt.Fprintf(out, "per-test results, model %s, %s, skipped results %s; %d projects, as means or, for reductions, medians\n", metrics.Model, guards, skipped, len(metrics.Tests.FailuresPerBuild))
	return metrics.Tests.WriteTables(out)
}

func (o evalOptions) evaluate(ctx context.Context, env cli.Env, command, data string) (*eval.Metrics, error) {
	if err := cmp.Or(checkFolds(o.folds), o.replay.check(), cli.CheckShare("target", o.target)); err != nil {
		return nil, err
	}
	projects, err := loadFor(env, data, o.cluster)
	if err != nil {
		return nil, err
	}
	experiment, err := o.replay.experiment(projects)
	if err != nil {
		return nil, err
	}
	experiment.Watch(o.target)
	// Better to learn now than after the replay that the results cannot be written.
	if err := os.MkdirAll(o.out, 0o777); err != nil {
		return nil, err
	}
	// One project's failures are too few to train on, and there is no other to hold out.
	if len(projects) == 1 && o.model == "" {
		o.model = models.DefaultBundle
	}
	result, recommendation, err := o.run(ctx, env, data, experiment)
	if err != nil {
		return nil, err
	}
	metrics := result.Metrics()
	metrics.Model = cmp.Or(o.model, "cross-validated")
	metrics.Command = command
	metrics.Recommendation = recommendation
	if count := len(metrics.InSample); count > 0 && len(projects) == 1 {
		env.Notef("the model was trained on this project, so the figures flatter it")
	} else if count > 0 {
		env.Notef("the model was trained on %d of these projects, so the figures flatter it; leave out --model to cross-validate", count)
	}
	// Nested, so that no file is replaced until all have been written.
	return metrics, atomicfile.Write(filepath.Join(o.out, "metrics.json"), func(out io.Writer) error {
		if err := metrics.WriteJSON(out); err != nil {
			return err
		}
		return atomicfile.Write(filepath.Join(o.out, "decisions.csv"), func(out io.Writer) error {
			if err := result.WriteDecisions(out); err != nil {
				return err
			}
			if err := writeOrders(filepath.Join(o.out, "orders.csv"), result); err != nil {
				return err
			}
			page := report.Overview(result, metrics, o.target)
			page.Provenance = report.NewProvenance(command, "", metrics.Seed, metrics.Fingerprint, cli.Version())
			return page.Write(o.out)
		})
	})
}

// writeOrders leaves no earlier run's orders to be taken for this one's.
func writeOrders(path string, result *eval.Result) error {
	if _, err := os.Stat(path); err == nil || len(result.Arms) > 0 {
		return atomicfile.Write(path, result.WriteOrders)
	}
	return nil
}

func (o evalOptions) run(ctx context.Context, env cli.Env, data string, x eval.Experiment) (*eval.Result, *eval.Recommendation, error) {
	from, err := newJobData(data, x.Projects, o.cluster)
	if err != nil {
		return nil, nil, err
	}
	if o.model == "" {
		result, err := (&foldsJob{Data: from}).run(ctx, env, x, o.folds, o.cluster, o.out)
		return result, nil, err
	}
	for _, technique := range x.Techniques() {
		if rival, _ := rivals.Named(technique); rival.Learns() {
			return nil, nil, fmt.Errorf("no bundle holds a model of %s; evaluate it on several projects without --model, or run `cisave-lab study`", technique)
		}
	}
	bundle, err := models.Open(o.model)
	if err != nil {
		return nil, nil, err
	}
	if slices.ContainsFunc(models.Roles(), func(role models.Role) bool { return bundle.Member(role).Training == nil }) {
		env.Notef("the bundle holds an imported model; if that was trained on these projects, the figures flatter it")
	}
	result, err := (&projectsJob{Data: from, Bundle: bundle}).run(ctx, env, x, o.cluster, o.out)
	if err != nil || len(x.Projects) > 1 || !x.Parts().Gate {
		return result, nil, err
	}
	engine, err := infer.NewEngine(bundle)
	if err == nil {
		x.Projects, err = from.load()
	}
	if err != nil {
		return nil, nil, err
	}
	return result, x.Recommend(engine, o.target), nil
}
