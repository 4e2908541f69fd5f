package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/cisave/cisave/internal/history"
)

// applicationID marks a database as cisave's. It spells "cisv".
const applicationID = 0x63697376

const (
	// formatVersion is that of the tables. Version 2 has those of version 1, with records of a newer format.
	formatVersion          = 3
	firstVersionWithTraces = 3
)

// schema is kept in each file to the letter, comments included, so changing any of it changes the bytes of an export.
// The columns id, run and details are those of a [history.Sealed], and files has the entries of a
// [history.PackedFiles], whose numbers are those of the table paths.
const schema = `
CREATE TABLE runs (
	id         TEXT PRIMARY KEY,
	suite      TEXT NOT NULL,
	started_at INTEGER NOT NULL, -- Unix nanoseconds
	run        TEXT NOT NULL,    -- JSON
	files      BLOB NOT NULL,    -- derived from details, with paths by number
	details    BLOB NOT NULL     -- gzipped JSON
);
CREATE TABLE paths (number INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE);
CREATE INDEX runs_by_suite ON runs (suite, started_at, id);`

// traceSchema is what version 3 adds. The table traced_runs lists the runs whose traces are held,
// so that choosing which to drop reads neither every run nor any trace.
const traceSchema = `
CREATE TABLE traces (id TEXT PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE traced_runs (
	id TEXT PRIMARY KEY, suite TEXT NOT NULL, trace TEXT NOT NULL, bytes INTEGER NOT NULL) WITHOUT ROWID;`

// readFormatVersion refuses a database that is not cisave's, or that is of a newer format.
// For an empty one it returns [history.ErrNoStore].
func readFormatVersion(ctx context.Context, q querier) (int, error) {
	const query = `SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`
	var application, version, tables int
	if err := q.QueryRowContext(ctx, query).Scan(&application, &version, &tables); err != nil {
		return 0, err
	}
	switch {
	case application == 0 && tables == 0: // The process that made the file has not finished, or was killed.
		return 0, history.ErrNoStore
	case application != applicationID:
		return 0, errors.New("this database is not a cisave history")
	case version > formatVersion:
		const message = "it has format version %d, and this cisave reads up to %d; upgrade cisave"
		return 0, fmt.Errorf(message, version, formatVersion)
	}
	return version, nil
}

// migrate makes an empty or an older database ready for writing.
func migrate(ctx context.Context, tx *sql.Tx) error {
	version, err := readFormatVersion(ctx, tx)
	if errors.Is(err, history.ErrNoStore) {
		_, err = tx.ExecContext(ctx, fmt.Sprintf("%s PRAGMA application_id = %d", schema, applicationID))
	}
	if err != nil || version == formatVersion {
		return err
	}
	_, err = tx.ExecContext(ctx, fmt.Sprintf("%s PRAGMA user_version = %d", traceSchema, formatVersion))
	return err
}
