package store

import (
	"context"
	"database/sql"
	"time"
)

// Pruned counts what was removed.
type Pruned struct {
	Runs, Layers int64
}

// Prune removes a project's runs from before a time, except failures, which may still be open. Their traces go
// with them, as do the layers and the environments that are as old.
// An environment that has lost a layer is built again.
func (s *Store) Prune(ctx context.Context, project string, before time.Time) (pruned Pruned, err error) {
	err = s.write(ctx, func(tx *sql.Tx) error {
		pruned, err = prune(ctx, tx, project, before.UnixNano())
		return err
	})
	return pruned, err
}

func prune(ctx context.Context, tx *sql.Tx, project string, before int64) (Pruned, error) {
	const (
		deleteRuns         = "DELETE FROM runs WHERE project = $1 AND started_at < $2 AND NOT failed"
		deleteEnvironments = "DELETE FROM environments WHERE project = $1 AND stored_at < $2"
		deleteLayers       = "DELETE FROM layers WHERE project = $1 AND stored_at < $2"
		deleteChunks       = `DELETE FROM chunks WHERE project = $1
			AND digest IN (SELECT digest FROM layers WHERE project = $1 AND stored_at < $2)`
	)
	runs, err := changeRows(ctx, tx, deleteRuns, project, before)
	if err != nil {
		return Pruned{}, err
	}
	if err := pruneTraces(ctx, tx, project); err != nil {
		return Pruned{}, err
	}
	if _, err := tx.ExecContext(ctx, deleteEnvironments, project, before); err != nil {
		return Pruned{}, err
	}
	if _, err := tx.ExecContext(ctx, deleteChunks, project, before); err != nil {
		return Pruned{}, err
	}
	layers, err := changeRows(ctx, tx, deleteLayers, project, before)
	return Pruned{Runs: runs, Layers: layers}, err
}
