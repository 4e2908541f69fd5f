// Package stores opens the store of runs that a user names, so that its callers need not care which kind it is.
//
// An address is the path of an SQLite file, the path of its folder, or a hub's URL. A job uses [Open].
// The commands that work on a whole store use [Read], [Export], [Merge] and [Prune].
package stores

import (
	"context"
	"errors"
	"strings"

	"github.com/cisave/cisave/internal/cache"
	"github.com/cisave/cisave/internal/cleanup"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/remote"
	"github.com/cisave/cisave/internal/history/sqlite"
)

// SettingsError means that a hub's address is malformed, or a variable that goes with it.
type SettingsError struct{ error }

// ErrCannotPruneHub is what [Prune] returns for a hub.
var ErrCannotPruneHub = errors.New("a hub is pruned where it runs, with `cisave-hub prune`")

func isHub(address string) bool { return strings.Contains(address, "://") }

// Open returns the store at an address. It reads nothing yet, and fails only with a [SettingsError].
func Open(address string, getenv func(string) string) (history.Store, error) {
	if !isHub(address) {
		return sqlite.Store{Path: address, Cache: cache.ForUser(getenv("CISAVE_CACHE"))}, nil
	}
	hub, err := OpenHub(address, getenv)
	if err != nil {
		return nil, err
	}
	return hub, nil
}

// OpenHub is [Open] for an address that must be a hub's.
func OpenHub(address string, getenv func(string) string) (*remote.Store, error) {
	hub, err := remote.Open(address, getenv)
	if err != nil {
		return nil, SettingsError{err}
	}
	return hub, nil
}

// Read calls read with a database of all the runs at an address. For a hub, that is a temporary copy,
// without traces.
// If a local store does not exist, the error is [history.ErrNoStore].
func Read(ctx context.Context, address string, getenv func(string) string, read func(*sqlite.DB) error) error {
	if isHub(address) {
		return readCopyOfHub(ctx, address, getenv, read)
	}
	db, err := sqlite.Open(ctx, address)
	if err != nil {
		return err
	}
	defer db.Close()
	return read(db)
}

func readCopyOfHub(ctx context.Context, address string, getenv func(string) string, read func(*sqlite.DB) error) error {
	hub, err := OpenHub(address, getenv)
	if err != nil {
		return err
	}
	folder, err := cleanup.NewFolder()
	if err != nil {
		return err
	}
	defer folder.Remove()
	db, err := sqlite.Create(ctx, folder.Path)
	if err != nil {
		return err
	}
	defer db.Close()

	err = hub.Download(ctx, func(records []history.Sealed) error {
		_, err := db.AddSealed(ctx, records)
		return err
	})
	if err != nil {
		return err
	}
	return read(db)
}

// Prune removes the oldest runs of a local store until the limits hold.
func Prune(ctx context.Context, address string, limits sqlite.Limits) (sqlite.Pruned, error) {
	if isHub(address) {
		return sqlite.Pruned{}, ErrCannotPruneHub
	}
	db, err := sqlite.Open(ctx, address)
	if err != nil {
		return sqlite.Pruned{}, err
	}
	defer db.Close()
	return db.Prune(ctx, limits)
}
