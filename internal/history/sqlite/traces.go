package sqlite

import (
	"context"
	"database/sql"
	"errors"

	"github.com/cisave/cisave/internal/history"
)

// traceBudgetBytes bounds the traces of a store.
const traceBudgetBytes = 128 << 20

// Trace returns a trace once its digest has been checked. If the store lacks it, the error is [history.ErrNoTrace].
func (db *DB) Trace(ctx context.Context, id string) ([]byte, error) {
	if db.version < firstVersionWithTraces {
		return nil, history.ErrNoTrace
	}
	var trace []byte
	err := db.pool.QueryRowContext(ctx, "SELECT content FROM traces WHERE id = ?", id).Scan(&trace)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, history.ErrNoTrace
	}
	if err == nil {
		err = history.CheckTrace(id, trace)
	}
	if err != nil {
		return nil, db.withFileName(err)
	}
	return trace, nil
}

const selectTracedRuns = `SELECT runs.id, runs.run, traced_runs.bytes
	FROM traced_runs CROSS JOIN runs ON runs.id = traced_runs.id `

// readTracedRuns takes selectTracedRuns with any condition. It leaves out damaged runs, whose traces serve nobody.
func readTracedRuns(ctx context.Context, q querier, query string, args ...any) ([]history.TracedRun, error) {
	var traced []history.TracedRun
	scan := func(row *sql.Rows) error {
		var sealed history.Sealed
		var bytes int64
		if err := row.Scan(&sealed.ID, &sealed.Run, &bytes); err != nil {
			return err
		}
		run, err := sealed.DecodeRun()
		if err == nil {
			traced = append(traced, history.TracedRun{Run: run, TraceBytes: bytes})
		}
		return nil
	}
	err := eachRow(ctx, q, scan, query, args...)
	return traced, err
}

// addTrace stores the trace of a run that the store has, if it is worth keeping, and drops those that no longer are.
func addTrace(ctx context.Context, tx *sql.Tx, run history.Run, trace []byte) error {
	offered := history.TracedRun{Run: run, TraceBytes: int64(len(trace))}
	rivals, err := readRivals(ctx, tx, offered)
	if err != nil {
		return err
	}
	keep := history.KeepTraces(append(rivals, offered), traceBudgetBytes)
	// The old traces go first, so that the new one takes their pages.
	if err := dropTraces(ctx, tx, rivals, keep); err != nil {
		return err
	}
	if !keep[run.ID] {
		return nil
	}
	return insertTrace(ctx, tx, run, trace)
}

// readRivals returns the runs whose traces may have to go for a new one.
// While the store is within its budget, those are only of the same suite.
func readRivals(ctx context.Context, tx *sql.Tx, offered history.TracedRun) ([]history.TracedRun, error) {
	var storedBytes int64
	err := tx.QueryRowContext(ctx, "SELECT coalesce(sum(bytes), 0) FROM traced_runs").Scan(&storedBytes)
	if err != nil {
		return nil, err
	}
	if storedBytes+offered.TraceBytes > traceBudgetBytes {
		return readTracedRuns(ctx, tx, selectTracedRuns)
	}
	return readTracedRuns(ctx, tx, selectTracedRuns+"WHERE traced_runs.suite = ?", offered.Suite.ID)
}

// insertTrace replaces a trace with the same ID, which mends it if it is damaged.
func insertTrace(ctx context.Context, tx *sql.Tx, run history.Run, trace []byte) error {
	if _, err := tx.ExecContext(ctx, "REPLACE INTO traces VALUES (?, ?)", run.TraceID, trace); err != nil {
		return err
	}
	const link = "REPLACE INTO traced_runs VALUES (?, ?, ?, ?)"
	_, err := tx.ExecContext(ctx, link, run.ID, run.Suite.ID, run.TraceID, len(trace))
	return err
}

// dropTraces drops the traces of those runs that are not to keep theirs.
func dropTraces(ctx context.Context, tx *sql.Tx, runs []history.TracedRun, keep map[string]bool) error {
	for _, run := range runs {
		if keep[run.ID] {
			continue
		}
		if _, err := tx.ExecContext(ctx, "DELETE FROM traced_runs WHERE id = ?", run.ID); err != nil {
			return err
		}
	}
	_, err := tx.ExecContext(ctx, "DELETE FROM traces WHERE id NOT IN (SELECT trace FROM traced_runs)")
	return err
}
