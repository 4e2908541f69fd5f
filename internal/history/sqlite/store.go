// Package sqlite keeps runs in a local SQLite file, which any number of processes may use at once.
//
// A job uses [Store], which implements [history.Store] and opens the file for each call. Commands that work on
// a whole store, such as merging and pruning, use the open file itself, which is a [DB]. The tables are in schema.go.
package sqlite

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/cisave/cisave/internal/cache"
	"github.com/cisave/cisave/internal/history"
)

// Store is the [history.Store] in a local file, which need not exist yet.
type Store struct {
	// Path names the file, or the folder that holds it.
	Path string
	// Cache keeps checkpoints, so that a decision reads only the newest runs.
	Cache cache.User
}

// Past implements [history.Store]. It reads the runs of every line.
func (s Store) Past(ctx context.Context, suite history.Suite, _ string) (history.Past, error) {
	past, err := s.readPast(ctx, suite)
	if errors.Is(err, history.ErrNoStore) {
		return history.NewPast(), nil
	}
	if err != nil {
		return history.NewPast(), fmt.Errorf("%w; restore the store, or delete it to start afresh", err)
	}
	return past, nil
}

func (s Store) readPast(ctx context.Context, suite history.Suite) (history.Past, error) {
	db, err := Open(ctx, s.Path)
	if err != nil {
		return history.Past{}, err
	}
	defer db.Close()
	return db.Past(ctx, suite, s.Cache)
}

// Suites implements [history.Store].
func (s Store) Suites(ctx context.Context) ([]history.Suite, error) {
	db, err := Open(ctx, s.Path)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	const query = `SELECT id, run, NULL FROM runs WHERE (suite, started_at) IN (
		SELECT suite, max(started_at) FROM runs WHERE suite != '' GROUP BY suite ORDER BY 2 DESC LIMIT ?)`
	runs, err := readRuns(ctx, db.pool, query, history.MaxSuites)
	return history.SuitesOf(runs), err
}

// Details implements [history.Store].
func (s Store) Details(ctx context.Context, ids ...string) ([]history.Details, error) {
	db, err := Open(ctx, s.Path)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	return db.Details(ctx, ids...)
}

// Trace implements [history.Store].
func (s Store) Trace(ctx context.Context, traceID string) ([]byte, error) {
	db, err := Open(ctx, s.Path)
	if errors.Is(err, history.ErrNoStore) {
		return nil, history.ErrNoTrace
	}
	if err != nil {
		return nil, err
	}
	defer db.Close()
	return db.Trace(ctx, traceID)
}

// Prepare implements [history.Store]. It makes the file if there is none.
func (s Store) Prepare(ctx context.Context) {
	if _, err := os.Stat(File(s.Path)); err == nil {
		return
	}
	db, err := Create(ctx, s.Path)
	if err != nil {
		return // Add will meet the same fault, and report it.
	}
	db.Close()
}

// Add implements [history.Store].
func (s Store) Add(ctx context.Context, record history.Record) (history.Receipt, error) {
	db, err := Create(ctx, s.Path)
	if err != nil {
		return history.Receipt{}, err
	}
	defer db.Close()
	return db.Add(ctx, record)
}
