package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

type evalOptions struct {
	out, model string
	techniques []string
	thresholds []float64
	folds      int
	seed       uint64
	noGuards   bool
	format     cli.Format
}

func evalCommand(env cli.Env) *cobra.Command {
	var o evalOptions
	cmd := &cobra.Command{
		Use:   "eval DATA --out DIR",
		Short: "Replay history, and report what skipping would have saved and missed",
		Long: `Eval decides each project's builds in order, hiding the outcome of every build
that it skips, and writes metrics.json and decisions.csv. Without --model it
cross-validates: no project is decided by a model that was trained on it.`,
		Args: cobra.ExactArgs(1),
		RunE: cli.Action(func(_ context.Context, args []string) error {
			metrics, err := o.evaluate(env, args[0])
			if err != nil {
				return err
			}
			if o.format == cli.JSON {
				return metrics.WriteJSON(env.Stdout)
			}
			guards := map[bool]string{true: "with guards", false: "without guards"}[metrics.Guards]
			fmt.Fprintf(env.Stdout, "%d builds, model %s, %s; medians over %d projects\n",
				metrics.Coverage.Builds, metrics.Model, guards, len(metrics.Settings[0].Projects))
			return metrics.WriteTable(env.Stdout)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&o.out, "out", "", "the folder for the results")
	flags.StringVar(&o.model, "model", "", `a bundle's folder, or "default" (default: cross-validate)`)
	flags.StringSliceVar(&o.techniques, "technique", nil, fmt.Sprintf("the techniques to replay (default %v)", infer.Techniques()))
	flags.Float64SliceVar(&o.thresholds, "threshold", nil, "hybridcisave's thresholds (default: a sweep from 0 to 1)")
	flags.IntVar(&o.folds, "folds", defaultFolds, "the number of folds")
	flags.BoolVar(&o.noGuards, "no-guards", false, "lift every guard, to match the paper")
	cmd.MarkFlagsMutuallyExclusive("model", "folds")
	seedFlag(cmd, &o.seed)
	cli.FormatFlag(cmd, &o.format)
	cli.Require(cmd, "out")
	return cmd
}

func (o evalOptions) settings() (settings []infer.Setting, err error) {
	for _, name := range o.techniques {
		if !slices.Contains(infer.Techniques(), infer.Technique(name)) {
			return nil, cli.Usagef("there is no technique %q; choose from %v", name, infer.Techniques())
		}
	}
	for _, technique := range infer.Techniques() {
		switch {
		case len(o.techniques) > 0 && !slices.Contains(o.techniques, string(technique)):
		case technique == infer.HybridCISave && len(o.thresholds) > 0:
			for _, threshold := range slices.Compact(slices.Sorted(slices.Values(o.thresholds))) {
				settings, err = append(settings, infer.Setting{Technique: technique, Threshold: threshold}), errors.Join(err, cli.CheckShare("threshold", threshold))
			}
		default:
			settings = append(settings, eval.Sweep(technique)...)
		}
	}
	if len(o.thresholds) > 0 && settings[0].Technique != infer.HybridCISave {
		return nil, cli.Usagef("--threshold is for %s, which --technique leaves out", infer.HybridCISave)
	}
	return settings, err
}

func (o evalOptions) evaluate(env cli.Env, data string) (*eval.Metrics, error) {
	if o.folds < 2 {
		return nil, cli.Usagef("--folds is %d; it must be at least 2", o.folds)
	}
	experiment := eval.Experiment{Guarding: infer.Guards(!o.noGuards)}
	var err error
	if experiment.Settings, err = o.settings(); err != nil {
		return nil, err
	}
	if experiment.Projects, err = loadDataset(env, data); err != nil {
		return nil, err
	}
	// Better to learn now than after the replay that the results cannot be written.
	if err := os.MkdirAll(o.out, 0o777); err != nil {
		return nil, err
	}
	if err := o.chooseModels(env, &experiment); err != nil {
		return nil, err
	}
	result, err := experiment.Run(progress(env, "replaying", len(experiment.Projects)))
	if err != nil {
		return nil, err
	}
	metrics := result.Metrics()
	metrics.Model, metrics.Seed = cmp.Or(o.model, "cross-validated"), o.seed
	if count := len(metrics.InSample); count > 0 {
		env.Notef("the model was trained on %d of these projects, so the figures flatter it; leave out --model to cross-validate", count)
	}
	// Nested, so that neither file is replaced until both have been written.
	return metrics, atomicfile.Write(filepath.Join(o.out, "metrics.json"), func(out io.Writer) error {
		if err := metrics.WriteJSON(out); err != nil {
			return err
		}
		return atomicfile.Write(filepath.Join(o.out, "decisions.csv"), result.WriteDecisions)
	})
}

func (o evalOptions) chooseModels(env cli.Env, experiment *eval.Experiment) error {
	if o.model != "" {
		bundle, err := models.Open(o.model)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(models.Roles(), func(role models.Role) bool { return bundle.Member(role).Training == nil }) {
			env.Notef("the bundle holds an imported model; if that was trained on these projects, the figures flatter it")
		}
		experiment.Bundles, experiment.Folds = []*models.Bundle{bundle}, make([]int, len(experiment.Projects))
		return nil
	}
	if len(experiment.Projects) < 2 {
		return errors.New("cross-validation needs at least two projects; to replay this one with the embedded model, pass --model default")
	}
	ciSkip, err := embeddedCISkip()
	if err != nil {
		return err
	}
	experiment.Bundles, experiment.Folds, err = fitFolds(env, train.NewCorpus(experiment.Projects, ciSkip, o.seed), o.folds)
	return err
}
