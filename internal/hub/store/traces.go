package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/cisave/cisave/internal/history"
)

// traceBudgetBytes bounds the traces of a project.
const traceBudgetBytes = 2 << 30

// ErrNoRun means that a project has no run with some ID.
var ErrNoRun = errors.New("the project has no such run")

// Run returns a run without its details, or [ErrNoRun].
func (s *Store) Run(ctx context.Context, project, id string) (history.Run, error) {
	sealed := history.Sealed{ID: id}
	const query = "SELECT run FROM runs WHERE project = $1 AND id = $2"
	err := s.db.QueryRowContext(ctx, query, project, id).Scan(&sealed.Run)
	if errors.Is(err, sql.ErrNoRows) {
		return history.Run{}, ErrNoRun
	}
	if err != nil {
		return history.Run{}, err
	}
	return sealed.DecodeRun()
}

// HasTraceOf reports whether a project holds the trace of a run.
func (s *Store) HasTraceOf(ctx context.Context, project, runID string) (bool, error) {
	return s.exists(ctx, "SELECT id FROM traced_runs WHERE project = $1 AND id = $2", project, runID)
}

// Trace returns one of a project's traces, or [history.ErrNoTrace]. It does not check the digest.
func (s *Store) Trace(ctx context.Context, project, id string) ([]byte, error) {
	var trace []byte
	const query = "SELECT content FROM traces WHERE project = $1 AND id = $2"
	err := s.db.QueryRowContext(ctx, query, project, id).Scan(&trace)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, history.ErrNoTrace
	}
	return trace, err
}

// AddTrace takes the trace that a stored run names. It stores it if it is worth keeping, drops those that
// no longer are, and reports whether it stored it.
func (s *Store) AddTrace(ctx context.Context, project string, run history.Run, trace []byte) (isNew bool, err error) {
	offered := history.TracedRun{Run: run, TraceBytes: int64(len(trace))}
	err = s.write(ctx, func(tx *sql.Tx) error {
		if err := lockTraces(ctx, tx, project); err != nil {
			return err
		}
		rivals, err := readRivals(ctx, tx, project, offered)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(rivals, func(rival history.TracedRun) bool { return rival.ID == run.ID }) {
			return nil
		}

		keep := history.KeepTraces(append(rivals, offered), traceBudgetBytes)
		if err := dropTraces(ctx, tx, project, rivals, keep); err != nil {
			return err
		}
		isNew = keep[run.ID]
		if !isNew {
			return nil
		}
		return insertTrace(ctx, tx, project, run, trace)
	})
	return isNew, err
}

// lockTraces makes the writers of a project's traces take turns, so that none drops a trace that another
// is about to name. Writing the project's row takes a lock in either kind of database.
func lockTraces(ctx context.Context, tx *sql.Tx, project string) error {
	_, err := tx.ExecContext(ctx, "UPDATE projects SET public = public WHERE name = $1", project)
	return err
}

// readRivals returns the runs whose traces may have to go for a new one.
// While the project is within its budget, those are only of the same suite.
func readRivals(
	ctx context.Context, tx *sql.Tx, project string, offered history.TracedRun,
) ([]history.TracedRun, error) {
	const (
		sumBytes  = "SELECT coalesce(sum(bytes), 0) FROM traced_runs WHERE project = $1"
		ofProject = `SELECT runs.id, runs.run, traced_runs.bytes FROM traced_runs CROSS JOIN runs
			WHERE traced_runs.project = $1 AND runs.project = $1 AND runs.id = traced_runs.id`
		ofSuite = ofProject + " AND runs.suite = $2"
	)
	var storedBytes int64
	if err := tx.QueryRowContext(ctx, sumBytes, project).Scan(&storedBytes); err != nil {
		return nil, err
	}
	if storedBytes+offered.TraceBytes > traceBudgetBytes {
		return queryAll(ctx, tx, scanTracedRun, ofProject, project)
	}
	return queryAll(ctx, tx, scanTracedRun, ofSuite, project, hash(offered.Suite.ID))
}

func scanTracedRun(r row) (history.TracedRun, error) {
	var sealed history.Sealed
	var bytes int64
	if err := r.Scan(&sealed.ID, &sealed.Run, &bytes); err != nil {
		return history.TracedRun{}, err
	}
	run, err := sealed.DecodeRun()
	return history.TracedRun{Run: run, TraceBytes: bytes}, err
}

// insertTrace replaces a trace with the same ID, which mends it if it is damaged.
func insertTrace(ctx context.Context, tx *sql.Tx, project string, run history.Run, trace []byte) error {
	const (
		insert = `INSERT INTO traces VALUES ($1, $2, $3)
			ON CONFLICT (project, id) DO UPDATE SET content = excluded.content`
		link = "INSERT INTO traced_runs VALUES ($1, $2, $3, $4)"
	)
	if _, err := tx.ExecContext(ctx, insert, project, run.TraceID, trace); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, link, project, run.ID, run.TraceID, len(trace))
	return err
}

// dropTraces drops the traces of those runs that are not to keep theirs.
func dropTraces(ctx context.Context, tx *sql.Tx, project string, runs []history.TracedRun, keep map[string]bool) error {
	const unlink = "DELETE FROM traced_runs WHERE project = $1 AND id = $2"
	for _, run := range runs {
		if keep[run.ID] {
			continue
		}
		if _, err := tx.ExecContext(ctx, unlink, project, run.ID); err != nil {
			return err
		}
	}
	return deleteUnusedTraces(ctx, tx, project)
}

// pruneTraces drops the traces of the runs that are gone.
func pruneTraces(ctx context.Context, tx *sql.Tx, project string) error {
	const unlink = `DELETE FROM traced_runs WHERE project = $1
		AND NOT EXISTS (SELECT id FROM runs WHERE runs.project = $1 AND runs.id = traced_runs.id)`
	if err := lockTraces(ctx, tx, project); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, unlink, project); err != nil {
		return err
	}
	return deleteUnusedTraces(ctx, tx, project)
}

func deleteUnusedTraces(ctx context.Context, tx *sql.Tx, project string) error {
	const statement = `DELETE FROM traces WHERE project = $1
		AND id NOT IN (SELECT trace FROM traced_runs WHERE project = $1)`
	_, err := tx.ExecContext(ctx, statement, project)
	return err
}
