// Package hubstore keeps a hub's data in SQLite or PostgreSQL, through the same statements.
package hubstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // registers the driver
)

// migrations lead from an empty database to each format version in turn. One that has been released never changes.
var migrations = []string{`
CREATE TABLE projects (name TEXT PRIMARY KEY, public BOOLEAN NOT NULL);
CREATE TABLE shares (project TEXT NOT NULL, reader TEXT NOT NULL, PRIMARY KEY (reader, project));
CREATE TABLE tokens (hash TEXT PRIMARY KEY, project TEXT NOT NULL, access TEXT NOT NULL, label TEXT NOT NULL, created_at BIGINT NOT NULL);
CREATE TABLE runs (
	project TEXT NOT NULL, id TEXT NOT NULL, format_version BIGINT NOT NULL,
	suite TEXT NOT NULL, line TEXT NOT NULL, started_at BIGINT NOT NULL, failed BOOLEAN NOT NULL,
	run BYTEA NOT NULL, files BYTEA NOT NULL, details BYTEA NOT NULL, PRIMARY KEY (project, id));
CREATE INDEX runs_by_suite ON runs (project, suite, started_at);
CREATE INDEX runs_by_line ON runs (project, suite, line, started_at);
CREATE TABLE layers (project TEXT NOT NULL, digest TEXT NOT NULL, size BIGINT NOT NULL, stored_at BIGINT NOT NULL, PRIMARY KEY (project, digest));
CREATE TABLE chunks (project TEXT NOT NULL, digest TEXT NOT NULL, start BIGINT NOT NULL, content BYTEA NOT NULL, PRIMARY KEY (project, digest, start));
CREATE TABLE environments (project TEXT NOT NULL, top TEXT NOT NULL, id TEXT NOT NULL, stored_at BIGINT NOT NULL, content BYTEA NOT NULL, PRIMARY KEY (project, top, id));
CREATE TABLE results (project TEXT NOT NULL, fingerprint TEXT NOT NULL, stored_at BIGINT NOT NULL, content BYTEA NOT NULL, PRIMARY KEY (project, fingerprint));
CREATE TABLE uses (provider TEXT NOT NULL, project TEXT NOT NULL, fingerprint TEXT NOT NULL, PRIMARY KEY (provider, project, fingerprint));
CREATE TABLE coverage (provider TEXT NOT NULL, project TEXT NOT NULL, component TEXT NOT NULL, commit_id TEXT NOT NULL, content BYTEA NOT NULL, PRIMARY KEY (provider, project, component))`,
}

// Store is a database. A write is on disk when it returns.
type Store struct{ db *sql.DB }

func isPostgres(database string) bool {
	return strings.HasPrefix(database, "postgres://") || strings.HasPrefix(database, "postgresql://")
}

// Open takes a PostgreSQL URL or the path of an SQLite file, and brings it to the current format.
func Open(ctx context.Context, database string) (*Store, error) {
	return open(ctx, database, migrations)
}

func open(ctx context.Context, database string, migrations []string) (*Store, error) {
	db, name, err := connect(database)
	if err == nil {
		if err = (&Store{db}).migrate(ctx, migrations, isPostgres(database)); err != nil {
			_ = db.Close()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the database %s: %w", name, err)
	}
	return &Store{db}, nil
}

// connect also returns a name for messages, which has no password.
func connect(database string) (db *sql.DB, name string, err error) {
	if isPostgres(database) {
		config, err := pgx.ParseConfig(database)
		if err != nil {
			return nil, "URL", errors.New("it is not like postgres://USER:PASSWORD@HOST/NAME")
		}
		db = stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
			_, err := conn.Exec(ctx, "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'")
			return err
		}))
		db.SetMaxOpenConns(16)
		db.SetMaxIdleConns(16)
		return db, config.Database + " at " + config.Host, nil
	} else if strings.Contains(database, "://") {
		return nil, "URL", errors.New("it must start with postgres://, or be the path of an SQLite file")
	}
	path, err := filepath.Abs(database)
	if err != nil {
		return nil, database, err
	}
	// SQLite would let every user of the machine read it.
	if _, err := os.Stat(path); err != nil {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), touch(path)); err != nil {
			return nil, database, err
		}
	}
	address := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=trusted_schema(0)",
	}
	if db, err = sql.Open("sqlite", address.String()); err == nil {
		db.SetMaxOpenConns(1) // Writers then queue in order, where SQLite would have them poll.
	}
	return db, database, err
}

func touch(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

func (s *Store) migrate(ctx context.Context, migrations []string, postgres bool) error {
	start := "CREATE TABLE IF NOT EXISTS cisave_hub_format (version BIGINT NOT NULL)"
	if postgres { // Several hubs may start at once.
		start = "SELECT pg_advisory_xact_lock(1667855222); " + start
	}
	return s.write(ctx, func(tx *sql.Tx) error {
		var version int
		if _, err := tx.ExecContext(ctx, start); err != nil {
			return err
		}
		if err := tx.QueryRowContext(ctx, "SELECT coalesce(max(version), 0) FROM cisave_hub_format").Scan(&version); err != nil {
			return err
		}
		if version > len(migrations) {
			return fmt.Errorf("it has format version %d, and this release reads up to %d; upgrade cisave-hub", version, len(migrations))
		}
		for ; version < len(migrations); version++ {
			if _, err := tx.ExecContext(ctx, fmt.Sprintf("%s; INSERT INTO cisave_hub_format VALUES (%d)", migrations[version], version+1)); err != nil {
				return fmt.Errorf("migrating to format version %d, which needs a database of the hub's own: %w", version+1, err)
			}
		}
		return nil
	})
}

// Close releases the database. Every write has already reached it.
func (s *Store) Close() { _ = s.db.Close() }

// Check reports whether the database answers.
func (s *Store) Check(ctx context.Context) error {
	return s.db.QueryRowContext(ctx, "SELECT max(version) FROM cisave_hub_format").Scan(new(int))
}

func (s *Store) write(ctx context.Context, change func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := change(tx); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

// change returns the number of rows that a statement changed.
func (s *Store) change(ctx context.Context, statement string, args ...any) (int64, error) {
	result, err := s.db.ExecContext(ctx, statement, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// collect returns an item for each row of a query. fields says where in the item the columns go.
func collect[Item any](ctx context.Context, s *Store, fields func(*Item) []any, query string, args ...any) ([]Item, error) {
	rows, err := s.db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	items := []Item{}
	for err == nil && rows.Next() {
		var item Item
		err = rows.Scan(fields(&item)...)
		items = append(items, item)
	}
	return items, errors.Join(err, rows.Err(), rows.Close())
}

func whole[Item any](item *Item) []any { return []any{item} }
