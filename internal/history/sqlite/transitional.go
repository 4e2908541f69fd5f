package sqlite

import (
	"context"

	"github.com/cisave/cisave/internal/history"
)

// AsStore serves doctor until it calls stores.Read.
func (db *DB) AsStore() *Store { return &Store{Path: db.file} }

// Runs serves doctor until it calls stores.Read.
func (s Store) Runs(ctx context.Context) ([]history.Run, error) {
	db, err := Open(ctx, s.Path)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	return db.Runs(ctx)
}
