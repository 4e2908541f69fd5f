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
// Runs are named by their content, so the order of merges does not matter. See also [DB.MergeTraces].
func (db *DB) Merge(ctx context.Context, from *DB) (added int, err error) {
	return db.copyFrom(ctx, from, beforeAllRuns)
}

// ExportRequest says what to export.
type ExportRequest struct {
	File string
	// Since is the earliest time at which a run may have started. It may be zero.
	Since         time.Time
	WithoutTraces bool
	// Note receives what the user should know but is no error. It must not be nil.
	Note func(message string)
}

// Export replaces a file with a store of some runs, and returns their number.
// The same runs and traces always give the same bytes.
func (db *DB) Export(ctx context.Context, request ExportRequest) (count int, err error) {
	file := request.File
	if isSameFile(db.file, file) {
		return 0, errors.New("that is the store itself; export to another file")
	}
	start := beforeAllRuns
	if !request.Since.IsZero() {
		start = request.Since.UnixNano()
	}

	temporary := filepath.Join(filepath.Dir(file), ".tmp-"+rand.Text()+".db")
	defer os.RemoveAll(temporary)
	exported, err := Create(ctx, temporary)
	if err != nil {
		return 0, err
	}
	count, err = exported.copyFrom(ctx, db, start)
	if err == nil && !request.WithoutTraces {
		NoteLeftOutTraces(request.Note, exported.MergeTraces(ctx, db))
	}
	exported.Close()
	if err != nil {
		return 0, err
	}
	return count, os.Rename(temporary, file)
}

// NoteLeftOutTraces reports a fault with traces, if there was one. It is no error, since no run is lost by it.
func NoteLeftOutTraces(note func(message string), err error) {
	if err != nil {
		note("traces were left out: " + err.Error())
	}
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
