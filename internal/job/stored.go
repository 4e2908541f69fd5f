package job

// This file gives the commands that only look at evidence the same view of it that a decision has.

import (
	"context"

	"github.com/cisave/cisave/internal/evidence"
	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/workspace"
)

// Checkout describes the files on disk as they are now, and what is installed for the workspace's command.
func (j Job) Checkout(ctx context.Context, w *workspace.Workspace) (*evidence.Checkout, error) {
	snapshot, err := w.Snapshot(ctx, w.OwnView())
	if err != nil {
		return nil, err
	}
	return j.checkout(ctx, w, snapshot)
}

// StoredTrace returns the trace that a build has left.
func StoredTrace(ctx context.Context, store history.Store, build history.TracedBuild) (*trace.Trace, error) {
	return loadTrace(ctx, store, build)
}
