package sqlite

import (
	"context"
	"database/sql"
	"math"

	"github.com/cisave/cisave/internal/history"
)

// beforeAllRuns is earlier than any value of the column started_at.
const beforeAllRuns int64 = math.MinInt64

// Runs returns every run, oldest first.
func (db *DB) Runs(ctx context.Context) ([]history.Run, error) {
	runs, err := readRuns(ctx, db.pool, "SELECT id, run, NULL FROM runs")
	return runs, db.withFileName(err)
}

// Details returns the details of each of some runs, in the same order.
// Those of a run that the store lacks, as after pruning, are empty.
func (db *DB) Details(ctx context.Context, ids ...string) ([]history.Details, error) {
	details := make([]history.Details, len(ids))
	for i, id := range ids {
		found, err := readSealed(ctx, db.pool, "SELECT id, NULL, details FROM runs WHERE id = ?", id)
		if err != nil {
			return nil, db.withFileName(err)
		}
		if len(found) == 0 {
			continue
		}
		details[i], err = found[0].DecodeDetails()
		if err != nil {
			return nil, db.withFileName(err)
		}
	}
	return details, nil
}

// AllSealed returns every record as it is stored, oldest first.
func (db *DB) AllSealed(ctx context.Context) ([]history.Sealed, error) {
	records, err := readSealed(ctx, db.pool, "SELECT id, run, details FROM runs ORDER BY started_at")
	return records, db.withFileName(err)
}

// FileLog returns the files of a suite's runs and of the runs that teach every suite.
// For the zero Suite, it returns those of all runs.
func (db *DB) FileLog(ctx context.Context, suite history.Suite) (log history.FileLog, err error) {
	err = db.read(ctx, func(tx *sql.Tx) error {
		log, err = readFileLog(ctx, tx, suite, beforeAllRuns)
		return err
	})
	return log, err
}

// readSealed runs a query for the columns id, run and details. It may give NULL for a column that is not needed.
func readSealed(ctx context.Context, q querier, query string, args ...any) ([]history.Sealed, error) {
	var records []history.Sealed
	scan := func(row *sql.Rows) error {
		sealed := history.Sealed{Version: history.FormatVersion}
		if err := row.Scan(&sealed.ID, &sealed.Run, &sealed.Details); err != nil {
			return err
		}
		records = append(records, sealed)
		return nil
	}
	if err := eachRow(ctx, q, scan, query, args...); err != nil {
		return nil, err
	}
	return records, nil
}

// readRuns takes a query as readSealed does, and returns the runs oldest first.
func readRuns(ctx context.Context, q querier, query string, args ...any) ([]history.Run, error) {
	records, err := readSealed(ctx, q, query, args...)
	if err != nil {
		return nil, err
	}
	runs := make([]history.Run, len(records))
	for i, sealed := range records {
		runs[i], err = sealed.DecodeRun()
		if err != nil {
			return nil, err
		}
	}
	return history.OldestFirst(runs), nil
}

// readFileLog reads what [DB.FileLog] does, but only of the runs that started after a time.
func readFileLog(ctx context.Context, tx *sql.Tx, suite history.Suite, after int64) (history.FileLog, error) {
	paths, err := readPaths(ctx, tx)
	if err != nil {
		return history.FileLog{}, err
	}
	var log history.FileLog
	scan := func(row *sql.Rows) error {
		var id string
		files := history.PackedFiles{Paths: paths}
		if err := row.Scan(&id, &files.Entries); err != nil {
			return err
		}
		if !files.IsIntact() {
			return history.DamagedError(id)
		}
		log.Set(id, files)
		return nil
	}

	if suite.ID == "" {
		err = eachRow(ctx, tx, scan, "SELECT id, files FROM runs WHERE started_at > ?", after)
		return log, err
	}
	const query = "SELECT id, files FROM runs WHERE suite IN (?, '') AND started_at > ?"
	err = eachRow(ctx, tx, scan, query, suite.ID, after)
	return log, err
}
