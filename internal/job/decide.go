package job

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/job/config"
	"github.com/cisave/cisave/internal/job/plans"
	"github.com/cisave/cisave/internal/job/workspace"
)

// Choices say how to decide, where that differs from the configuration.
type Choices struct {
	// Base, unless empty, is a revision that the user knows to have passed the whole suite.
	Base string
	// ExplainRisk adds each feature's part in the risk to the plan.
	ExplainRisk bool
	config.Overrides
}

// DecideOptions are the options of [Decide].
type DecideOptions struct {
	Job
	Choices
	// Command, unless nil, is the test command. The plan is then the one that [Run] would make for it.
	Command []string
	// Shards is the number of jobs that will share the plan. Zero stands for one.
	Shards int
	// PlanFile, unless empty, is where the plan is written.
	PlanFile string
}

// Decided is a plan, and what it was made from.
type Decided struct {
	plans.Plan
	// Situation is nil if the checkout or the models could not be read.
	Situation *infer.Situation
}

// Decide makes a plan for the files on disk, and records nothing.
// If it cannot judge the change, even outside a checkout, the plan is to run everything.
func Decide(ctx context.Context, options DecideOptions) (Decided, error) {
	work, err := options.openAndDecide(ctx)
	if err != nil {
		return Decided{}, err
	}
	if ctx.Err() != nil {
		return Decided{}, ErrInterrupted
	}
	decided := Decided{Plan: work.plan, Situation: work.situation}
	if options.PlanFile == "" {
		return decided, nil
	}
	return decided, work.plan.Write(options.PlanFile)
}

func (o DecideOptions) openAndDecide(ctx context.Context) (assignment, error) {
	shards := max(o.Shards, 1)
	w, err := o.Open(ctx, o.Command, []string{o.PlanFile})
	if isUsageError(err) {
		return assignment{}, err
	}
	if err != nil {
		return assignment{plan: planInDoubt(err, shards, workspace.Snapshot{})}, nil
	}
	return o.decide(ctx, w, o.Choices, shards)
}

// decide makes every plan that is made in CI. It fails only if the choices do not go with the configuration.
func (j Job) decide(ctx context.Context, w *workspace.Workspace, choices Choices, shards int) (assignment, error) {
	settings, err := w.Config.With(choices.Overrides)
	if err != nil {
		return assignment{}, UsageError{err}
	}
	work := assignment{workspace: w, shard: w.CI.Shard}

	// The models are loaded while the checkout is inspected.
	var decider config.Decider
	var loading errgroup.Group
	loading.Go(func() (err error) {
		decider, err = settings.Load(w.Repo.Root())
		return err
	})
	installed := j.startInspecting(ctx, w)
	defer installed()
	inspection, err := w.Inspect(ctx, workspace.InspectOptions{
		Base:   choices.Base,
		Now:    j.Now(),
		Select: settings.Select(),
		// A job that runs the command itself needs the tests of a full run only to reorder them.
		ListTests:     len(w.Command) == 0 || settings.Reorders(),
		NeedsAncestry: func() bool { return loading.Wait() == nil && decider.Engine.UsesStack(decider.Policy) },
	})
	if err != nil {
		work.plan = planInDoubt(err, shards, workspace.Snapshot{})
		return work, nil
	}
	work.traced = inspection.Traced
	if len(w.Command) > 0 || len(work.traced) > 0 {
		work.checkout, _ = j.checkout(ctx, w, inspection.Snapshot, installed) // Without it, there is no evidence.
	}
	if err := loading.Wait(); err != nil {
		work.plan = planParts{inspection: inspection, decided: infer.RunEverything(err.Error()), shards: shards}.plan()
		return work, nil
	}
	if j.Inside != nil && j.Inside.WhyFull != "" {
		inspection.Request.Protected = j.Inside.WhyFull
	}
	inspection.Request.Own = settings.OwnFeatures()
	policy := decider.Policy
	lacking := lackingFeatures(decider, inspection.Request)
	// The runners inside a wrapper are gated one by one, and a second gate would add to their misses.
	if (inspection.Wraps && policy.Gate.Gate.HasRange()) || len(lacking) > 0 {
		policy.Gate = infer.GateSetting{Gate: policy.Gate.Gate}
	}
	if work.checkout != nil && !policy.Guards.RunsInFull(&inspection.Request) {
		work.findings = applyEvidence(ctx, w, work.checkout, inspection, settings)
	}

	work.situation = decider.Engine.Situation(inspection.Request, inspection.History)
	decision := infer.Decide(work.situation, policy)
	decided := decision.Plan()
	parts := planParts{
		inspection: inspection,
		decided:    decided,
		checkout:   work.checkout,
		findings:   work.findings,
		shards:     shards,
		reorder:    settings.Reorders(),
		orderAsked: settings.AsksForOrder(),
	}
	if !decided.Doubt {
		parts.remarks = remarksOnModels(decider, settings, lacking)
	}
	work.plan = parts.plan()
	work.plan.Bundle = decider.Bundle
	if choices.ExplainRisk {
		work.plan.Explanation = decision.ExplainRisk()
	}
	return work, nil
}

// lackingFeatures names those of a team's own that the gate reads, and that the user has not passed.
// The gate was not calibrated without them.
func lackingFeatures(decider config.Decider, request infer.Request) []string {
	var lacking []string
	for _, name := range decider.Engine.OwnColumns() {
		if _, isGiven := request.Own[name]; !isGiven && decider.Policy.Gate.Gate == infer.GateCISave {
			lacking = append(lacking, strings.TrimPrefix(name, datasets.OwnPrefix))
		}
	}
	return lacking
}

func remarksOnModels(decider config.Decider, settings config.Settings, lacking []string) []string {
	if len(lacking) > 0 {
		const text = "the gate skips nothing without the features that it learnt from; pass --feature NAME=VALUE for %s"
		return []string{fmt.Sprintf(text, strings.Join(lacking, ", "))}
	}
	if cut := decider.Policy.Tests.Cut; cut.Kind == infer.ByRecall && decider.Engine.KeepsRecall() {
		const text = "for a recall of %v in all, skipping builds and leaving out tests each aim at %v"
		return []string{fmt.Sprintf(text, *settings.Recall(), cut.Value)}
	}
	return nil
}
