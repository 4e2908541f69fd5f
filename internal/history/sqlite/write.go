package sqlite

import (
	"context"
	"database/sql"
	"time"

	"github.com/cisave/cisave/internal/history"
)

// repeatWindow is how soon after a run an equal one counts as the same run, recorded twice.
const repeatWindow = time.Hour

// Add stores a run with its trace, and returns once they are on disk.
// It stores nothing if the run only repeats the last one of its line and shard.
func (db *DB) Add(ctx context.Context, record history.Record) (history.Receipt, error) {
	sealed, err := history.Seal(record)
	if err != nil {
		return history.Receipt{}, err
	}
	receipt := history.Receipt{Notes: record.TraceNotes()}
	whole := insertion{sealed: sealed, details: &record.Details, trace: record.Trace}
	added, err := db.insertUnlessRepeated(ctx, whole)
	if err != nil && len(record.Trace) > 0 {
		// The disk may have room for the run alone, or the damage may be only among the traces.
		receipt.Notes = append(receipt.Notes, "the run is recorded without its trace: "+err.Error())
		added, err = db.insertUnlessRepeated(ctx, insertion{sealed: sealed, details: &record.Details})
	}
	if err != nil {
		return history.Receipt{}, err
	}
	if added == 0 {
		receipt.Delivery = history.Duplicate
	}
	return receipt, nil
}

func (db *DB) insertUnlessRepeated(ctx context.Context, record insertion) (added int, err error) {
	err = db.write(ctx, func(tx *sql.Tx) error {
		repeats, err := repeatsLastRun(ctx, tx, record.sealed)
		if err != nil || repeats {
			return err
		}
		added, err = insertNew(ctx, tx, []insertion{record})
		return err
	})
	return added, err
}

// repeatsLastRun reports whether a run differs only in its times from the last one of its line and shard.
// It looks no further back, since a failure, a pass and the same failure again must end on the failure.
func repeatsLastRun(ctx context.Context, tx *sql.Tx, sealed history.Sealed) (bool, error) {
	run, err := sealed.DecodeRun()
	if err != nil {
		return false, err
	}
	const query = `SELECT id, run, NULL FROM runs
		WHERE suite = ? AND run ->> 'line' = ? AND coalesce(run ->> '$.shard.index', 0) = ?
		ORDER BY started_at DESC LIMIT 1`
	found, err := readRuns(ctx, tx, query, run.Suite.ID, run.Line, run.Shard.Index)
	if err != nil || len(found) == 0 {
		return false, err
	}
	last := found[0]
	if run.StartedAt.Sub(last.StartedAt) > repeatWindow {
		return false, nil
	}

	run.StartedAt = last.StartedAt
	run.Seconds = last.Seconds
	withLastTimes, err := sealed.WithRun(run)
	if err != nil {
		return false, err
	}
	return withLastTimes.ID == last.ID, nil
}

// AddAll stores all of some records or none, and returns how many were new.
// Unlike Add, it takes runs that differ only in their times for different runs.
func (db *DB) AddAll(ctx context.Context, records []history.Record) (added int, err error) {
	insertions := make([]insertion, len(records))
	for i, record := range records {
		sealed, err := history.Seal(record)
		if err != nil {
			return 0, err
		}
		insertions[i] = insertion{sealed: sealed, details: &records[i].Details, trace: record.Trace}
	}
	return db.insertAll(ctx, insertions)
}

// AddSealed checks records that come from elsewhere, and stores them as AddAll does.
func (db *DB) AddSealed(ctx context.Context, records []history.Sealed) (added int, err error) {
	insertions := make([]insertion, len(records))
	for i, sealed := range records {
		if err := sealed.Check(); err != nil {
			return 0, err
		}
		insertions[i] = insertion{sealed: sealed}
	}
	return db.insertAll(ctx, insertions)
}

// insertion is a record that is about to be stored.
type insertion struct {
	sealed history.Sealed
	// details, unless it is nil, saves decoding those of a record that has only just been sealed.
	details *history.Details
	// trace is empty, or the one that the record was sealed with.
	trace []byte
}

func (i insertion) files() (history.Files, error) {
	if i.details != nil {
		return i.details.Files(), nil
	}
	details, err := i.sealed.DecodeDetails()
	return details.Files(), err
}

// insertAll calls insertNew in a transaction of its own.
func (db *DB) insertAll(ctx context.Context, insertions []insertion) (added int, err error) {
	err = db.write(ctx, func(tx *sql.Tx) error {
		added, err = insertNew(ctx, tx, insertions)
		return err
	})
	if err != nil {
		return 0, err
	}
	return added, nil
}

// insertNew stores the records that the store lacks, and returns how many those are.
func insertNew(ctx context.Context, tx *sql.Tx, insertions []insertion) (added int, err error) {
	numbers, err := readPathNumbers(ctx, tx)
	if err != nil {
		return 0, err
	}
	for _, record := range insertions {
		var isStored bool
		const query = "SELECT count(*) FROM runs WHERE id = ?"
		if err := tx.QueryRowContext(ctx, query, record.sealed.ID).Scan(&isStored); err != nil {
			return 0, err
		}
		if isStored {
			continue
		}
		if err := insert(ctx, tx, record, numbers); err != nil {
			return 0, err
		}
		added++
	}
	return added, nil
}

func insert(ctx context.Context, tx *sql.Tx, record insertion, numbers pathNumbers) error {
	sealed := record.sealed
	run, err := sealed.DecodeRun()
	if err != nil {
		return err
	}
	files, err := record.files()
	if err != nil {
		return err
	}
	packed, err := numbers.pack(ctx, tx, files)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?)",
		sealed.ID, run.Suite.ID, run.StartedAt.UnixNano(), string(sealed.Run), packed, sealed.Details)
	if err != nil || len(record.trace) == 0 || !run.HasUsableTrace() {
		return err
	}
	return addTrace(ctx, tx, run, record.trace)
}
