// Package store keeps a hub's data in SQLite or PostgreSQL, through the same statements.
//
// Start with [Open], and the tables in migrations.go. Each other file has the statements for one kind of data.
// The store checks no rights, except where a method takes a reader: package server does that.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// Store is a hub's database. It is safe for concurrent use, and a write is on disk when it returns.
type Store struct {
	db *sql.DB
}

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
	store := &Store{db: db}
	err = store.write(ctx, func(tx *sql.Tx) error { return migrate(ctx, tx, place, migrations) })
	if err != nil {
		store.Close()
		return nil, fmt.Errorf("%s: %w", place.name(), err)
	}
	return store, nil
}

// Close releases the database. Every write has already reached it.
func (s *Store) Close() { _ = s.db.Close() }

// Check returns an error unless the database answers.
func (s *Store) Check(ctx context.Context) error {
	var version int
	return s.db.QueryRowContext(ctx, "SELECT max(version) FROM cisave_hub_format").Scan(&version)
}

// write makes all of a change, or none of it.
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
