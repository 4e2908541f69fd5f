package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/cisave/cisave/internal/cache"
	"github.com/cisave/cisave/internal/history"
)

// Past folds a suite's runs, and those that teach every suite.
// With a cache, it starts from a checkpoint, and so reads only the newest runs.
func (db *DB) Past(ctx context.Context, suite history.Suite, userCache cache.User) (past history.Past, err error) {
	file, _ := filepath.Abs(db.file) // This succeeded when the file was opened.
	name := fmt.Sprint("past ", file, " ", suite.ID)
	err = db.read(ctx, func(tx *sql.Tx) error {
		past, err = history.FoldFromCheckpoint(userCache, name, func(known history.Extent) (history.Unfolded, error) {
			return readUnfolded(ctx, tx, suite, known)
		})
		return err
	})
	return past, err
}

func readUnfolded(
	ctx context.Context, tx *sql.Tx, suite history.Suite, known history.Extent,
) (later history.Unfolded, err error) {
	after := beforeAllRuns
	if known != (history.Extent{}) && hasExactly(ctx, tx, suite, known) {
		after = known.UpTo
		later.Resumed = true
	}
	const query = "SELECT id, run, NULL FROM runs WHERE suite IN (?, '') AND started_at > ?"
	later.Runs, err = readRuns(ctx, tx, query, suite.ID, after)
	if err != nil {
		return history.Unfolded{}, err
	}
	later.Log, err = readFileLog(ctx, tx, suite, after)
	return later, err
}

// hasExactly reports whether the store's runs up to an extent's time are the extent's. SQLite reads only the index.
func hasExactly(ctx context.Context, tx *sql.Tx, suite history.Suite, extent history.Extent) bool {
	const query = "SELECT group_concat(id, ' ') FROM runs WHERE suite IN (?, '') AND started_at <= ?"
	var ids string
	if err := tx.QueryRowContext(ctx, query, suite.ID, extent.UpTo).Scan(&ids); err != nil {
		return false
	}
	return extent.HasExactly(strings.Fields(ids))
}
