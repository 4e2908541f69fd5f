package job

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/job/config"
	"github.com/cisave/cisave/internal/job/plans"
	"github.com/cisave/cisave/internal/job/workspace"
)

// Choices say how to decide, where that differs from the configuration.
type Choices struct {
	// Base, unless empty, is a revision that the user knows to have passed the whole suite.
	Base string
	config.Overrides
}

// DecideOptions are the options of [Decide].
type DecideOptions struct {
	Job
	Choices
	// Shards is the number of jobs that will share the plan. Zero stands for one.
	Shards int
	// PlanFile, unless empty, is where the plan is written.
	PlanFile string
}

// Decide makes a plan for the files on disk, and records nothing.
// If it cannot judge the change, even outside a checkout, the plan is to run everything.
func Decide(ctx context.Context, options DecideOptions) (plans.Plan, error) {
	plan, err := options.openAndDecide(ctx)
	if err != nil {
		return plans.Plan{}, err
	}
	if ctx.Err() != nil {
		return plans.Plan{}, ErrInterrupted
	}
	if options.PlanFile == "" {
		return plan, nil
	}
	return plan, plan.Write(options.PlanFile)
}

func (o DecideOptions) openAndDecide(ctx context.Context) (plans.Plan, error) {
	shards := max(o.Shards, 1)
	w, err := o.Open(ctx, nil, []string{o.PlanFile})
	if isUsageError(err) {
		return plans.Plan{}, err
	}
	if err != nil {
		return planInDoubt(err, shards, workspace.Snapshot{}), nil
	}
	work, err := o.decide(ctx, w, o.Choices, shards)
	return work.plan, err
}

// decide makes every plan that is made in CI. It fails only if the choices do not go with the configuration.
func (j Job) decide(ctx context.Context, w *workspace.Workspace, choices Choices, shards int) (assignment, error) {
	settings, err := w.Config.With(choices.Overrides)
	if err != nil {
		return assignment{}, UsageError{err}
	}
	work := assignment{workspace: w, shard: w.CI.Shard}

	// The models are loaded while the checkout is inspected.
	var engine *infer.Engine
	var policy infer.Policy
	var loading errgroup.Group
	loading.Go(func() (err error) {
		engine, policy, err = settings.Load(w.Repo.Root())
		return err
	})
	inspection, err := w.Inspect(ctx, workspace.InspectOptions{
		Base:   choices.Base,
		Now:    j.Now(),
		Select: settings.Select(),
		// A job that runs the command itself needs the tests of a full run only to reorder them.
		ListTests:     len(w.Command) == 0 || settings.Reorders(),
		NeedsAncestry: func() bool { return loading.Wait() == nil && engine.UsesStack(policy) },
	})
	if err != nil {
		work.plan = planInDoubt(err, shards, workspace.Snapshot{})
		return work, nil
	}
	work.traced = inspection.Traced
	if len(w.Command) > 0 || len(work.traced) > 0 {
		work.checkout, _ = j.checkout(ctx, w, inspection.Snapshot) // Without it, there is no evidence.
	}
	if err := loading.Wait(); err != nil {
		work.plan = planParts{inspection: inspection, decided: infer.RunEverything(err.Error()), shards: shards}.plan()
		return work, nil
	}
	if j.Inside != nil && j.Inside.WhyFull != "" {
		inspection.Request.Protected = j.Inside.WhyFull
	}
	// The runners inside a wrapper are gated one by one, and a second gate would add to their misses.
	if inspection.Wraps && policy.Gate.Gate.HasRange() {
		policy.Gate = infer.GateSetting{Gate: policy.Gate.Gate}
	}
	if work.checkout != nil && !policy.Guards.RunsInFull(&inspection.Request) {
		work.findings = applyEvidence(ctx, w, work.checkout, inspection, settings)
	}

	work.request = inspection.Request
	decided := infer.Decide(engine.Situation(inspection.Request, inspection.History), policy).Plan()
	parts := planParts{
		inspection: inspection,
		decided:    decided,
		checkout:   work.checkout,
		findings:   work.findings,
		shards:     shards,
		reorder:    settings.Reorders(),
		orderAsked: settings.AsksForOrder(),
	}
	if cut := policy.Tests.Cut; cut.Kind == infer.ByRecall && !decided.Doubt {
		const text = "for a recall of %v in all, skipping builds and leaving out tests each aim at %v"
		parts.remarks = []string{fmt.Sprintf(text, *settings.Recall(), cut.Value)}
	}
	work.plan = parts.plan()
	return work, nil
}
