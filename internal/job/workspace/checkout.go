package workspace

import (
	"context"

	"github.com/cisave/cisave/internal/evidence"
	"github.com/cisave/cisave/internal/evidence/inert"
	"github.com/cisave/cisave/internal/runner"
)

// Checkout describes a snapshot of the files on disk for package evidence. The result has no tracer yet.
func (w *Workspace) Checkout(
	ctx context.Context, snapshot Snapshot, process runner.Process,
) (*evidence.Checkout, error) {
	committed, err := w.Repo.Tree(ctx, snapshot.Commit)
	if err != nil {
		return nil, err
	}
	tree := make(map[string]string, len(committed))
	for _, delta := range append(committed, snapshot.differences...) {
		if delta.New.Exists() {
			tree[delta.Path] = evidence.TreeDigest(delta.New)
		} else {
			delete(tree, delta.Path)
		}
	}

	scope := w.Scope()
	outputs := w.outputFiles()
	checkout := &evidence.Checkout{
		Process: process,
		Tree:    tree,
		GitDir:  w.Repo.GitDir(),
		Ignores: func(file string) bool { return scope.Ignores(file) || (tree[file] == "" && outputs.has(file)) },
		Job:     inert.Job{Service: w.CI.Service, Workflow: w.CI.Workflow},
	}
	if len(w.Command) > 0 {
		checkout.Command = w.portableDigest(w.commandParts())
	}
	return checkout, nil
}
