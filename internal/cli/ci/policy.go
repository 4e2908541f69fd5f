package ci

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/config"
	"github.com/cisave/cisave/internal/decision"
	"github.com/cisave/cisave/models"
)

// policyOptions say how to decide. They override .cisave.toml.
type policyOptions struct {
	base, model       string
	technique         infer.Technique
	selection         config.Selection
	recall, threshold float64
	noGuards, observe bool
	// given reports whether a flag was on the command line.
	given func(flag string) bool
}

var policyFlags = []string{"base", "model", "recall", "threshold", "no-guards", "observe", "technique", "select"}

func (o *policyOptions) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	o.technique, o.given = infer.HybridCISave, flags.Changed
	flags.StringVar(&o.base, "base", "", "a commit that you know passed the whole suite (default: found in the history)")
	flags.StringVar(&o.model, "model", "", `the bundle's folder (default "default", the embedded one)`)
	flags.Float64Var(&o.recall, "recall", 0, "the share of failing builds that the median held-out project ran (default: the bundle's own threshold)")
	flags.Float64Var(&o.threshold, "threshold", 0, "the lowest risk that runs, instead of --recall")
	flags.BoolVar(&o.noGuards, "no-guards", false, "lift every guard, to match the paper")
	flags.BoolVar(&o.observe, "observe", false, "run everything, and record what would have been left out")
	cli.Choice(cmd, &o.technique, "technique", "who decides whether the build runs", infer.Techniques()...)
	cli.Choice(cmd, &o.selection, "select", "which tests of such a build run (default dependencies)", config.Dependencies, config.All)
	cmd.MarkFlagsMutuallyExclusive("recall", "threshold")
}

func (o policyOptions) check() error {
	if o.technique != infer.HybridCISave && (o.given("recall") || o.given("threshold")) {
		return cli.Usagef("%s has one setting; --recall and --threshold are for %s", o.technique, infer.HybridCISave)
	}
	return errors.Join(cli.CheckShare("recall", o.recall), cli.CheckShare("threshold", o.threshold))
}

// plan never fails: in doubt, everything runs.
func (o policyOptions) plan(ctx context.Context, env cli.Env, w *decision.Workspace, shards int) decision.Plan {
	inspection, err := w.Inspect(ctx, decision.Question{Base: o.base, Now: env.Now(), Select: cmp.Or(o.selection, w.Config.Select), ListTests: len(w.Command) == 0})
	if err != nil {
		return decision.RunEverything(err, shards)
	}
	engine, setting, err := o.load(w)
	if err != nil {
		return inspection.Plan(infer.RunEverything(err.Error()), shards)
	}
	policy := infer.Policy{Setting: setting, Guarding: w.Config.Guards.Guarding(), Observe: w.Config.Observe}
	if policy.Guarding.Enabled = !o.noGuards; o.given("observe") {
		policy.Observe = o.observe
	}
	return inspection.Plan(engine.Decide(inspection.Request, inspection.History, policy), shards)
}

func (o policyOptions) load(w *decision.Workspace) (*infer.Engine, infer.Setting, error) {
	name := cmp.Or(o.model, w.Config.Model, models.DefaultBundle)
	if o.model == "" && name != models.DefaultBundle && !filepath.IsAbs(name) {
		name = filepath.Join(w.Repo.Root(), name)
	}
	bundle, err := models.Open(name)
	if err != nil {
		return nil, infer.Setting{}, err
	}
	setting, recall := infer.Setting{Technique: o.technique, Threshold: bundle.Gate.Threshold}, w.Config.Recall
	if o.given("recall") {
		recall = &o.recall
	}
	switch {
	case o.technique != infer.HybridCISave:
		setting.Threshold = infer.VoteThreshold
	case o.given("threshold"):
		setting.Threshold = o.threshold
	case recall != nil:
		point, measured := bundle.AtRecall(*recall)
		if !measured {
			return nil, setting, fmt.Errorf("bundle %s has no held-out figures to find --recall in; pass --threshold instead", name)
		}
		setting.Threshold = point.Threshold
	}
	engine, err := infer.NewEngine(bundle)
	if err != nil {
		err = fmt.Errorf("bundle %s: %w", name, err)
	}
	return engine, setting, err
}
