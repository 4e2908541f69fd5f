package store

import (
	"context"
	"slices"
)

// OpenNext opens a database as a release would that has one more migration.
func OpenNext(ctx context.Context, database, migration string) (*Store, error) {
	return open(ctx, database, append(slices.Clone(migrations), migration))
}

// TokenColumns returns everything that is stored of each token.
func (s *Store) TokenColumns(ctx context.Context) ([]string, error) {
	return queryAll(ctx, s.db, scanString, "SELECT hash || project || access || label FROM tokens")
}
