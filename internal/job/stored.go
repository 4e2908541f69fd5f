package job

// This file gives the commands that only look at evidence the same view of it that a decision has.

import (
	"context"

	"github.com/cisave/cisave/internal/evidence"
	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/plans"
	"github.com/cisave/cisave/internal/job/workspace"
)

// Checkout describes the files on disk as they are now, and what is installed for the workspace's command.
func (j Job) Checkout(ctx context.Context, w *workspace.Workspace) (*evidence.Checkout, error) {
	snapshot, err := w.Snapshot(ctx, w.OwnView())
	if err != nil {
		return nil, err
	}
	return j.checkout(ctx, w, snapshot, j.startInspecting(ctx, w))
}

// CheckoutFor is like [Job.Checkout] for a workspace without a command. The result has the trace's tracer.
func (j Job) CheckoutFor(ctx context.Context, w *workspace.Workspace, t *trace.Trace) (*evidence.Checkout, error) {
	checkout, err := j.Checkout(ctx, w)
	if err != nil {
		return nil, err
	}
	checkout.Tracer = tracerNamed(t.Runner)
	return checkout, nil
}

// Forecast is what a run would do with the files on disk.
type Forecast struct {
	Plan     plans.Plan
	Checkout *evidence.Checkout
	// Findings are there even if the plan does not rest on them, such as on the default branch.
	*Findings
}

// Foresee decides as [Run] does, and neither runs nor records anything. The error may be [ErrNoTraces].
func (j Job) Foresee(ctx context.Context, w *workspace.Workspace) (Forecast, error) {
	work, err := j.decide(ctx, w, Choices{}, 1)
	if err != nil {
		return Forecast{}, err
	}
	if work.checkout == nil {
		return Forecast{}, ErrNoTraces
	}
	forecast := Forecast{Plan: work.plan, Checkout: work.checkout, Findings: work.findings}
	if forecast.Findings == nil {
		forecast.Findings, err = findings(ctx, w, work.checkout, work.traced, work.plan.Base)
	}
	return forecast, err
}

// StoredTrace returns the trace that a build has left.
func StoredTrace(ctx context.Context, store history.Store, build history.TracedBuild) (*trace.Trace, error) {
	return loadTrace(ctx, store, build)
}
