// Package store keeps a hub's data in SQLite or PostgreSQL, through the same statements.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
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
CREATE TABLE coverage (provider TEXT NOT NULL, project TEXT NOT NULL, component TEXT NOT NULL, commit_id TEXT NOT NULL, content BYTEA NOT NULL, PRIMARY KEY (provider, project, component))`, `
CREATE TABLE revoked_tokens (
	hash TEXT PRIMARY KEY, project TEXT NOT NULL, access TEXT NOT NULL, revoked_at BIGINT NOT NULL)`,
}

// Store is a database. A write is on disk when it returns.
type Store struct{ db *sql.DB }

// Open takes PostgreSQL's URL or keyword form, or the path of an SQLite file, and brings the database to the
// current format. No error shows a password, however malformed the argument is.
func Open(ctx context.Context, database string) (*Store, error) {
	return open(ctx, database, migrations)
}

func open(ctx context.Context, database string, migrations []string) (*Store, error) {
	place, err := locate(database)
	if err != nil {
		return nil, err
	}
	db, err := place.connect(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", place.name(), err)
	}
	store := &Store{db}
	err = store.migrate(ctx, migrations, place.postgres != nil)
	if err != nil {
		store.Close()
		return nil, fmt.Errorf("%s: %w", place.name(), err)
	}
	return store, nil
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
