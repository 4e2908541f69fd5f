package lab

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/lab/faultdata"
	"github.com/cisave/cisave/internal/lab/importing"
	"github.com/cisave/cisave/internal/lab/training"
	"github.com/cisave/cisave/models"
)

const defaultFolds = 10

type trainOptions struct {
	training.Options
	out                             string
	onlyGate, onlyTests, onlyTraces bool
	filter                          datasets.Filter
	format                          cli.Format
}

func trainCommand(env cli.Env) *cobra.Command {
	options := trainOptions{Options: training.Options{Notef: env.Notef, Progress: progressBars(env)}}
	cmd := &cobra.Command{
		Use:   "train DATA --out BUNDLE",
		Short: "Fit cisave's gate and HybridCISave's stack across projects, and write a bundle",
		Long: `Train fits cisave's gate on every project, and calibrates its recall on projects
held out of inner folds. It also fits HybridCISave's stack, and cross-validates
that to find the threshold for each recall.

The risk of single tests is learnt from per-test results, and from the faults that
"cisave-lab faults --out" records. A dataset without those keeps the embedded models.

--learner and the learner's settings apply to those three models of cisave's own.`,
		Args: cobra.ExactArgs(1),
		RunE: cli.Action(func(ctx context.Context, args []string) error { return options.run(ctx, env, args[0]) }),
	}
	flags := cmd.Flags()
	flags.StringVar(&options.out, "out", "", "the bundle's folder")
	flags.StringVar(&options.CISkipList, "ci-skip", "", "a list of repositories, as for mine, on which to train "+
		"Abdalkareem20 and Saidani21 (default: reuse the embedded ones)")
	flags.IntVar(&options.Folds, "folds", defaultFolds, "folds for hybridcisave's held-out figures; 0 measures none")
	flags.BoolVar(&options.onlyTests, "only-tests", false,
		"replace only the model of tests, in the bundle or in a copy of the embedded one")
	flags.BoolVar(&options.onlyGate, "only-gate", false, "the same, for cisave's gate")
	flags.BoolVar(&options.onlyTraces, "only-traces", false, "the same, for the model that reads traces")
	flags.SortFlags = false
	learnerFlags(cmd, &options.Learner)
	filterFlags(cmd, &options.filter, usualSinceUsage)
	seedFlag(cmd, &options.Seed)
	cli.FormatFlag(cmd, &options.format)
	cmd.MarkFlagsMutuallyExclusive("only-gate", "only-tests", "only-traces", "ci-skip")
	cmd.MarkFlagsMutuallyExclusive("only-gate", "only-tests", "only-traces", "folds")
	cli.Require(cmd, "out")
	return cmd
}

func (o trainOptions) run(ctx context.Context, env cli.Env, data string) error {
	if o.Folds < 0 || o.Folds == 1 {
		return cli.Usagef("--folds is %d; it must be 0, or at least 2", o.Folds)
	}
	if err := o.Learner.Check(); err != nil {
		return cli.Usagef("the learner: %w", err)
	}
	// It is better to learn now than after training that the bundle cannot be saved.
	if err := models.CheckTarget(o.out); err != nil {
		return err
	}

	o.onlyTraces = o.onlyTraces || (store.Dataset(data).HasOnlyFaults() && !o.onlyGate && !o.onlyTests)
	trainBundle := o.trainAll
	if o.onlyGate || o.onlyTests || o.onlyTraces {
		trainBundle = o.trainOne
	}
	bundle, err := trainBundle(ctx, env, data)
	if err != nil {
		return err
	}
	if err := bundle.Save(o.out); err != nil {
		return err
	}
	return cli.Print(env, o.format, bundle, printBundle)
}

func (o trainOptions) trainAll(ctx context.Context, env cli.Env, data string) (*models.Bundle, error) {
	projects, err := loadDataset(env, data, o.filter)
	if err != nil {
		return nil, err
	}
	bundle, err := training.Bundle(ctx, projects, o.Options)
	if err != nil {
		return nil, err
	}
	traceRisk, err := training.TraceRisk(store.Dataset(data), o.filter, o.Options)
	if errors.Is(err, faultdata.ErrNoFaults) {
		return bundle, nil
	}
	bundle.TraceRisk = traceRisk
	return bundle, err
}

// trainOne replaces one model of the bundle.
func (o trainOptions) trainOne(_ context.Context, env cli.Env, data string) (*models.Bundle, error) {
	bundle, err := importing.OpenOrStartBundle(o.out, env.Notef)
	if errors.Is(err, importing.ErrEmbeddedBundle) {
		return nil, cli.Usagef("%w", err)
	}
	if err != nil {
		return nil, err
	}
	if o.onlyTraces {
		bundle.TraceRisk, err = training.TraceRisk(store.Dataset(data), o.filter, o.Options)
		return bundle, err
	}
	projects, err := loadDataset(env, data, o.filter)
	if err != nil {
		return nil, err
	}
	if o.onlyGate {
		bundle.Gate, err = training.Gate(projects, o.Options)
		return bundle, err
	}
	bundle.TestRisk, err = training.TestRisk(projects, o.Options)
	if errors.Is(err, training.ErrNoFailingTest) {
		return nil, fmt.Errorf("%s has %w; add some with `cisave-lab import tests`", data, err)
	}
	return bundle, err
}
