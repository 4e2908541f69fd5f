package history

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	_ "modernc.org/sqlite" // registers the driver

	"github.com/cisave/cisave/internal/atomicfile"
)

// FormatVersion is the version of the tables and of the records in them.
//
// Version 2 has the tables of version 1. Its runs also say which test files they ran only in part,
// and a program that overlooked that would take those files for tested.
const FormatVersion = 2

// DefaultFolder is where the store is kept, in the repository's root.
const DefaultFolder = ".cisave"

const applicationID = 0x63697376 // "cisv"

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

// ErrNoStore means that nothing has been recorded at a place.
var ErrNoStore = errors.New("no history has been recorded there")

// SQLite is an SQLite file of runs. Any number of processes may use one at once.
type SQLite struct {
	db   *sql.DB
	path string
}

// File returns the store's file, given that or its folder.
func File(place string) string {
	info, err := os.Stat(place)
	if (err == nil && !info.IsDir()) || (err != nil && slices.Contains([]string{".db", ".sqlite", ".sqlite3"}, filepath.Ext(place))) {
		return place
	}
	return filepath.Join(place, "history.db")
}

// Open opens a store that exists, and otherwise returns ErrNoStore.
func Open(ctx context.Context, place string) (*SQLite, error) {
	if _, err := os.Stat(File(place)); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", place, ErrNoStore)
	}
	return connect(ctx, File(place), false)
}

// Create opens a store, and makes it first if need be.
func Create(ctx context.Context, place string) (*SQLite, error) {
	folder := filepath.Dir(File(place))
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	// Any other folder may hold the user's own files, which git must go on seeing.
	if ignore := filepath.Join(folder, ".gitignore"); filepath.Base(folder) == DefaultFolder {
		if _, err := os.Stat(ignore); err != nil {
			if err := atomicfile.WriteBytes(ignore, []byte("*\n")); err != nil {
				return nil, err
			}
		}
	}
	return connect(ctx, File(place), true)
}

func connect(ctx context.Context, file string, create bool) (*SQLite, error) {
	absolute, err := filepath.Abs(file)
	if err != nil {
		return nil, err
	}
	// A rollback journal, unlike a write-ahead log, leaves one file that a CI cache can copy.
	address := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/"),
		RawQuery: "_txlock=immediate&_pragma=busy_timeout(60000)&_pragma=synchronous(EXTRA)&_pragma=trusted_schema(0)",
	}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	s := &SQLite{db: db, path: file}
	if create {
		err = s.write(ctx, func(tx *sql.Tx) error { return bringToFormat(ctx, tx) })
	} else {
		_, err = formatOf(ctx, db)
		err = s.named(err)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// querier is a database or a transaction.
type querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// formatOf returns a store's format version, and refuses a newer one.
func formatOf(ctx context.Context, q querier) (int, error) {
	var application, version, tables int
	const query = `SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`
	err := q.QueryRowContext(ctx, query).Scan(&application, &version, &tables)
	switch {
	case err != nil:
		return 0, err
	case application == 0 && tables == 0: // Its maker has not finished, or was killed.
		return 0, ErrNoStore
	case application != applicationID:
		return 0, errors.New("this database is not a cisave history")
	case version > FormatVersion:
		const text = "it has format version %d, and this cisave reads up to %d; upgrade cisave"
		return 0, fmt.Errorf(text, version, FormatVersion)
	}
	return version, nil
}

// bringToFormat readies a new or an older store for writing.
func bringToFormat(ctx context.Context, tx *sql.Tx) error {
	version, err := formatOf(ctx, tx)
	if errors.Is(err, ErrNoStore) {
		_, err = tx.ExecContext(ctx, fmt.Sprintf("%s PRAGMA application_id = %d", schema, applicationID))
	}
	if err == nil && version < FormatVersion {
		_, err = tx.ExecContext(ctx, fmt.Sprintf("PRAGMA user_version = %d", FormatVersion))
	}
	return err
}

// Close releases the file. Every write has already reached the disk.
func (s *SQLite) Close() {
	_ = s.db.Close()
	// SQLite's journal comes and goes, which changes the folder's time. Go's test cache would then
	// miss for every test that lists the repository's root, since it compares the times of the entries.
	folder := filepath.Dir(s.path)
	if filepath.Base(folder) != DefaultFolder {
		return
	}
	if ignore, err := os.Stat(filepath.Join(folder, ".gitignore")); err == nil {
		_ = os.Chtimes(folder, time.Time{}, ignore.ModTime()) // Without it, those tests only run again.
	}
}

func (s *SQLite) named(err error) error {
	if err != nil {
		return fmt.Errorf("history %s: %w", s.path, err)
	}
	return nil
}

// write makes all of a change, or none of it.
func (s *SQLite) write(ctx context.Context, change func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return s.named(err)
	}
	if err := change(tx); err != nil {
		_ = tx.Rollback() // The journal undoes it anyway.
		return s.named(err)
	}
	return s.named(tx.Commit())
}
