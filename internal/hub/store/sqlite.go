package store

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

func connectSQLite(ctx context.Context, path string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := createPrivately(path); err != nil {
		return nil, err
	}
	address := url.URL{
		Scheme: "file",
		Path:   "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=journal_mode(WAL)" +
			"&_pragma=synchronous(FULL)&_pragma=trusted_schema(0)",
	}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // Writers then queue in order, where SQLite would have them poll.
	awaitJournalMode(ctx, db)
	return db, nil
}

// awaitJournalMode makes the first connection. SQLite does not wait while another process turns a new file to WAL,
// whatever the busy timeout, so that is tried again. Any other fault shows in the first query.
func awaitJournalMode(ctx context.Context, db *sql.DB) {
	const attempts, pause = 100, 50 * time.Millisecond
	for range attempts {
		var fault *sqlite.Error
		if !errors.As(db.PingContext(ctx), &fault) || fault.Code() != sqlite3.SQLITE_BUSY {
			return
		}
		time.Sleep(pause)
	}
}

// createPrivately makes an empty file if there is none. SQLite itself would let every user of the machine read it.
func createPrivately(path string) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}
