package sqlite

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/cisave/cisave/internal/history"
)

// Merge adds all of another store's runs or none, and returns how many were new.
// Runs are named by their content, so the order of merges does not matter.
func (db *DB) Merge(ctx context.Context, from *DB) (added int, err error) {
	return db.copyFrom(ctx, from, beforeAllRuns)
}

// Export replaces a file with a store of the runs that started since a time, which may be zero.
// It returns their number. The same runs always give the same bytes.
func (db *DB) Export(ctx context.Context, file string, since time.Time) (count int, err error) {
	if isSameFile(db.file, file) {
		return 0, errors.New("that is the store itself; export to another file")
	}
	start := beforeAllRuns
	if !since.IsZero() {
		start = since.UnixNano()
	}

	temporary := filepath.Join(filepath.Dir(file), ".tmp-"+rand.Text()+".db")
	defer os.RemoveAll(temporary)
	exported, err := Create(ctx, temporary)
	if err != nil {
		return 0, err
	}
	count, err = exported.copyFrom(ctx, db, start)
	exported.Close()
	if err != nil {
		return 0, err
	}
	return count, os.Rename(temporary, file)
}

func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// copyFrom adds the runs that started at a time or later. It takes them in order of ID,
// so that the bytes of a new file do not depend on the order in which the other store got them.
func (db *DB) copyFrom(ctx context.Context, from *DB, start int64) (added int, err error) {
	const query = "SELECT id, run, details FROM runs WHERE started_at >= ? ORDER BY id"
	records, err := readSealed(ctx, from.pool, query, start)
	if err != nil {
		return 0, from.withFileName(err)
	}
	insertions := make([]insertion, len(records))
	for i, sealed := range records {
		if !sealed.IsIntact() {
			return 0, from.withFileName(history.DamagedError(sealed.ID))
		}
		insertions[i] = insertion{sealed: sealed}
	}
	return db.insertAll(ctx, insertions)
}
