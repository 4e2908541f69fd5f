package ci

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/config"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
)

// policyOptions say how to decide. They override .cisave.toml.
type policyOptions struct {
	base, model                string
	technique                  infer.Technique
	selection                  config.Selection
	recall, threshold, percent float64
	time                       config.Seconds
	noGuards, observe, reorder bool
	// given reports whether a flag was on the command line.
	given func(flag string) bool
}

var policyFlags = []string{"base", "model", "recall", "threshold", "time", "percent", "no-guards", "observe", "reorder", "technique", "select"}

func (o *policyOptions) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	o.given = flags.Changed
	flags.StringVar(&o.base, "base", "", "a commit that you know passed the whole suite (default: found in the history)")
	flags.StringVar(&o.model, "model", "", `the bundle's folder (default "default", the embedded one)`)
	flags.Float64Var(&o.recall, "recall", 0, "the share of failing builds to aim to catch, by skipping builds and the "+
		"least risky tests (default: skip nothing on a prediction)")
	flags.Var(&o.time, "time", "run the tests that find most in this time, such as 90s or 10m")
	flags.Float64Var(&o.percent, "percent", 0, "run the tests that find most in this percentage of the suite's time")
	flags.Float64Var(&o.threshold, "threshold", 0, "the lowest risk at which a build runs, instead of --recall")
	flags.BoolVar(&o.noGuards, "no-guards", false, "lift every guard, to match the papers")
	flags.BoolVar(&o.observe, "observe", false, "run everything, and record what would have been left out")
	flags.BoolVar(&o.reorder, "reorder", false, "put tests in order of risk even in full runs, and where they share a process")
	cli.Choice(cmd, &o.technique, "technique", "who decides (default cisave)", infer.Techniques()...)
	cli.Choice(cmd, &o.selection, "select", "which tests of a build that runs are run (default dependencies)", config.Dependencies, config.All)
	cmd.MarkFlagsMutuallyExclusive("recall", "threshold")
	cmd.MarkFlagsMutuallyExclusive("recall", "time", "percent")
}

// check looks at the flags alone.
func (o policyOptions) check() error {
	if _, err := o.settle(config.Default()); err != nil {
		return err
	}
	return cli.CheckShare("threshold", o.threshold)
}

// settle returns the configuration with the flags laid over it, or a usage error.
func (o policyOptions) settle(c config.Config) (config.Config, error) {
	c = o.over(c)
	if err := c.Check(); err != nil {
		return c, cli.Usagef("--%w", err)
	}
	if o.given("threshold") && !c.Technique.Gate().HasRange() {
		return c, cli.Usagef("%s has one setting; --threshold is for %s and %s", c.Technique, infer.GateCISave, infer.GateHybridCISave)
	}
	return c, nil
}

// over lets a flag also drop the settings that it cannot go with.
func (o policyOptions) over(c config.Config) config.Config {
	budget := o.given("time") || o.given("percent")
	if o.given("technique") && o.technique != c.Technique {
		c.Technique = o.technique
		if !c.Technique.NamedStrategy().TakesCut() {
			c.Time = nil
			c.Percent = nil
		}
		if !c.Technique.Gate().HasRange() {
			c.Recall = nil
		}
	}
	if budget || o.given("recall") || o.selection == config.All {
		c.Time = nil
		c.Percent = nil
	}
	if budget || o.given("threshold") {
		c.Recall = nil
	}
	if budget || o.technique.NamedStrategy().Selects() {
		c.Select = config.Dependencies
	}
	c.Select = cmp.Or(o.selection, c.Select)
	c.Observe = flagOr(o.given("observe"), o.observe, c.Observe)
	c.Reorder = flagOr(o.given("reorder"), o.reorder, c.Reorder)
	c.Recall = flagOr(o.given("recall"), &o.recall, c.Recall)
	c.Time = flagOr(o.given("time"), &o.time, c.Time)
	c.Percent = flagOr(o.given("percent"), &o.percent, c.Percent)
	return c
}

func flagOr[T any](given bool, flag, configured T) T {
	if given {
		return flag
	}
	return configured
}

// plan fails only if the flags do not go with the configuration. In doubt, everything runs.
func (o policyOptions) plan(ctx context.Context, env cli.Env, w *job.Workspace, shards int) (job.Plan, error) {
	c, err := o.settle(w.Config)
	if err != nil {
		return job.Plan{}, err
	}
	// A technique that only orders would do nothing otherwise.
	reorder := c.Reorder || (c.Technique.NamedStrategy().OnlyOrders() && !o.given("reorder"))
	var policy infer.Policy
	engine := parallel.Start(func() (engine *infer.Engine, err error) {
		engine, policy, err = o.load(w, c)
		return engine, err
	})
	inspection, err := w.Inspect(ctx, job.Question{
		Base: o.base, Now: env.Now(), Select: c.Select, ListTests: len(w.Command) == 0 || reorder,
		SkipsAncestry: func() bool { return engine.Wait().Err != nil || !engine.Value.UsesStack(policy) },
	})
	if err != nil {
		return job.RunEverything(err, shards), nil
	}
	if err := engine.Wait().Err; err != nil {
		return inspection.Plan(infer.RunEverything(err.Error()), shards), nil
	}
	plan := inspection.Plan(infer.Decide(engine.Value.Situation(inspection.Request, inspection.History), policy).Plan(), shards)
	plan.Reorder = reorder
	plan.OrderAsked = c.Technique != infer.DefaultTechnique && c.Technique.NamedStrategy().Orders() && !o.given("reorder")
	if policy.Tests.Cut.Kind == infer.ByRecall && !plan.Doubt {
		plan.Reasons = append(plan.Reasons, fmt.Sprintf("for a recall of %v in all, skipping builds and leaving out tests each aim at %v", *c.Recall, policy.Tests.Cut.Value))
	}
	return plan, nil
}

func (o policyOptions) load(w *job.Workspace, c config.Config) (*infer.Engine, infer.Policy, error) {
	name := cmp.Or(o.model, c.Model, models.DefaultBundle)
	if o.model == "" && name != models.DefaultBundle && !filepath.IsAbs(name) {
		name = filepath.Join(w.Repo.Root(), name)
	}
	policy := infer.Policy{Gate: infer.GateSetting{Gate: c.Technique.Gate()}, Guards: c.Guards.Guarding(), Observe: c.Observe}
	policy.Guards.Enabled = !o.noGuards
	var gateRecall *float64
	policy.Tests, gateRecall = c.TestSetting()
	roles := models.Roles()
	if name == models.DefaultBundle && !policy.UsesStack() { // Another bundle's gate may read the rest.
		roles = []models.Role{models.Gate, models.TestRisk}
	}
	bundle, err := models.OpenOnly(name, roles...)
	if err != nil {
		return nil, policy, err
	}
	switch {
	case policy.Gate.Gate.IsBaseline():
		policy.Gate.Threshold = infer.VoteThreshold
	case o.given("threshold"):
		policy.Gate.Threshold = o.threshold
	case policy.Gate.Gate == infer.GateCISave && gateRecall != nil:
		policy.Gate = infer.AtRecall(*gateRecall)
	case policy.Gate.Gate == infer.GateCISave:
		// This is zero, which skips nothing, unless the user gave `model import` a threshold.
		policy.Gate.Threshold = bundle.Gate.Threshold
	case gateRecall != nil:
		point, measured := bundle.AtRecall(*gateRecall)
		if !measured {
			return nil, policy, fmt.Errorf("bundle %s has no held-out figures to find --recall in; pass --threshold instead", name)
		}
		policy.Gate.Threshold = point.Threshold
	default:
		policy.Gate.Threshold = bundle.HybridCISave.Threshold
	}
	engine, err := infer.NewEngine(bundle)
	if err != nil {
		err = fmt.Errorf("bundle %s: %w", name, err)
	}
	return engine, policy, err
}
