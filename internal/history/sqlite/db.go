package sqlite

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

	_ "modernc.org/sqlite" // This registers the driver.

	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/internal/history"
)

// DefaultFolder is where the store is kept, in the repository's root.
const DefaultFolder = ".cisave"

// driverOptions leave SQLite with its rollback journal. Unlike a write-ahead log, that keeps
// the store in one file, which a CI cache can copy.
const driverOptions = "_txlock=immediate&_pragma=busy_timeout(60000)" +
	"&_pragma=synchronous(EXTRA)&_pragma=trusted_schema(0)"

// fileExtensions mark a path that does not exist yet as that of a file, and not of a folder.
var fileExtensions = []string{".db", ".sqlite", ".sqlite3"}

// DB is an open file of runs. The caller closes it.
type DB struct {
	pool *sql.DB
	file string
	// version is the format version that the file had when it was opened.
	version int
}

// File returns the path of a store's file, given that or the path of its folder.
func File(path string) string {
	isFile := slices.Contains(fileExtensions, filepath.Ext(path))
	if info, err := os.Stat(path); err == nil {
		isFile = !info.IsDir()
	}
	if isFile {
		return path
	}
	return filepath.Join(path, "history.db")
}

// Open opens the store in a file or a folder. If there is none, the error is [history.ErrNoStore].
func Open(ctx context.Context, path string) (*DB, error) {
	file := File(path)
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", path, history.ErrNoStore)
	}
	db, err := connect(file)
	if err != nil {
		return nil, err
	}
	db.version, err = readFormatVersion(ctx, db.pool)
	if err != nil {
		db.Close()
		return nil, db.withFileName(err)
	}
	return db, nil
}

// Create opens the store in a file or a folder for writing, and makes it first if need be.
func Create(ctx context.Context, path string) (*DB, error) {
	file := File(path)
	if err := makeFolder(filepath.Dir(file)); err != nil {
		return nil, err
	}
	db, err := connect(file)
	if err != nil {
		return nil, err
	}
	if err := db.write(ctx, func(tx *sql.Tx) error { return migrate(ctx, tx) }); err != nil {
		db.Close()
		return nil, err
	}
	db.version = formatVersion
	return db, nil
}

// makeFolder hides the default folder from git. Any other may hold the user's own files, which git must go on seeing.
func makeFolder(folder string) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	if filepath.Base(folder) != DefaultFolder {
		return nil
	}
	ignoreFile := filepath.Join(folder, ".gitignore")
	if _, err := os.Stat(ignoreFile); err == nil {
		return nil
	}
	return atomicfile.WriteBytes(ignoreFile, []byte("*\n"))
}

func connect(file string) (*DB, error) {
	absolute, err := filepath.Abs(file)
	if err != nil {
		return nil, err
	}
	address := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/"),
		RawQuery: driverOptions,
	}
	pool, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(1)
	return &DB{pool: pool, file: file}, nil
}

// Close releases the file.
func (db *DB) Close() {
	_ = db.pool.Close() // Every write has already reached the disk.
	resetFolderTime(filepath.Dir(db.file))
}

// resetFolderTime undoes what SQLite's journal, which comes and goes, does to the time of the default folder.
// A runner's cache may compare the times of the entries of the repository's root, for every test that lists them.
func resetFolderTime(folder string) {
	if filepath.Base(folder) != DefaultFolder {
		return
	}
	if ignoreFile, err := os.Stat(filepath.Join(folder, ".gitignore")); err == nil {
		_ = os.Chtimes(folder, time.Time{}, ignoreFile.ModTime()) // If this fails, those tests only run again.
	}
}

// withFileName says in which file an error arose. It returns nil for nil.
func (db *DB) withFileName(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("history %s: %w", db.file, err)
}

// write makes all of a change, or none of it.
func (db *DB) write(ctx context.Context, change func(*sql.Tx) error) error {
	tx, err := db.pool.BeginTx(ctx, nil)
	if err != nil {
		return db.withFileName(err)
	}
	if err := change(tx); err != nil {
		_ = tx.Rollback() // The journal undoes the change anyway.
		return db.withFileName(err)
	}
	return db.withFileName(tx.Commit())
}

// read lets several queries see the same state of the store.
func (db *DB) read(ctx context.Context, queries func(*sql.Tx) error) error {
	tx, err := db.pool.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return db.withFileName(err)
	}
	defer func() { _ = tx.Rollback() }() // It wrote nothing.
	return db.withFileName(queries(tx))
}

// querier is a database or a transaction.
type querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// eachRow calls scan for each row of a query, until it fails.
func eachRow(ctx context.Context, q querier, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }() // Err reports whatever went wrong.
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
