package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"slices"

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

// AddTrace takes the trace that a stored run names.
// It stores it if it is worth keeping, and drops those that no longer are.
func (db *DB) AddTrace(ctx context.Context, run history.Run, trace []byte) error {
	return db.write(ctx, func(tx *sql.Tx) error { return addTrace(ctx, tx, run, trace) })
}

func addTrace(ctx context.Context, tx *sql.Tx, run history.Run, trace []byte) error {
	offered := history.TracedRun{Run: run, TraceBytes: int64(len(trace))}
	chosen, err := makeRoom(ctx, tx, []history.TracedRun{offered})
	if err != nil || len(chosen) == 0 {
		return err
	}
	return insertTrace(ctx, tx, run, trace)
}

// MergeTraces takes another store's traces, of runs that this one has, as far as they are worth keeping.
// One that cannot be read is reported, and does not hold up the rest.
func (db *DB) MergeTraces(ctx context.Context, from *DB) error {
	if from.version < firstVersionWithTraces || isSameFile(db.file, from.file) {
		return nil
	}
	offered, err := readTracedRuns(ctx, from.pool, selectTracedRuns+"ORDER BY traced_runs.id")
	if err != nil || len(offered) == 0 {
		return from.withFileName(err)
	}

	var unreadable []error
	err = db.write(ctx, func(tx *sql.Tx) error {
		chosen, err := makeRoom(ctx, tx, offered)
		if err != nil {
			return err
		}
		for _, run := range chosen {
			trace, err := from.Trace(ctx, run.TraceID)
			if err != nil {
				unreadable = append(unreadable, err)
				continue
			}
			if err := insertTrace(ctx, tx, run.Run, trace); err != nil {
				return err
			}
		}
		return nil
	})
	return errors.Join(err, errors.Join(unreadable...))
}

// makeRoom returns those of the offered traces that the store lacks and should take.
// It drops the traces that they replace, so that the new ones take their pages.
func makeRoom(ctx context.Context, tx *sql.Tx, offered []history.TracedRun) ([]history.TracedRun, error) {
	var lacking []history.TracedRun
	for _, run := range offered {
		const query = "SELECT count(*) FROM runs WHERE id = ? AND id NOT IN (SELECT id FROM traced_runs)"
		var lacksTrace bool
		if err := tx.QueryRowContext(ctx, query, run.ID).Scan(&lacksTrace); err != nil {
			return nil, err
		}
		if lacksTrace {
			lacking = append(lacking, run)
		}
	}
	rivals, err := readRivals(ctx, tx, lacking)
	if err != nil {
		return nil, err
	}
	keep := history.KeepTraces(slices.Concat(rivals, lacking), traceBudgetBytes)
	chosen := slices.DeleteFunc(lacking, func(run history.TracedRun) bool { return !keep[run.ID] })
	return chosen, dropTraces(ctx, tx, rivals, keep)
}

// readRivals returns the runs whose traces may have to go for some new ones.
// For a single trace that fits the budget, those are only of the same suite.
func readRivals(ctx context.Context, tx *sql.Tx, offered []history.TracedRun) ([]history.TracedRun, error) {
	var storedBytes int64
	err := tx.QueryRowContext(ctx, "SELECT coalesce(sum(bytes), 0) FROM traced_runs").Scan(&storedBytes)
	if err != nil {
		return nil, err
	}
	if len(offered) != 1 || storedBytes+offered[0].TraceBytes > traceBudgetBytes {
		return readTracedRuns(ctx, tx, selectTracedRuns)
	}
	return readTracedRuns(ctx, tx, selectTracedRuns+"WHERE traced_runs.suite = ?", offered[0].Suite.ID)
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
