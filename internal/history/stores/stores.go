// Package stores opens the store of runs that a user names.
package stores

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/internal/cache"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/hub"
	"github.com/cisave/cisave/internal/memo"
)

// Open returns the store at a place: a file, its folder, or a hub's address. It reads nothing yet,
// and fails only if the address is malformed.
func Open(place string, getenv func(string) string) (history.Store, error) {
	if !hub.IsURL(place) {
		return local{place, cache.ForUser(getenv("CISAVE_CACHE"))}, nil
	}
	shared, err := hub.NewHistory(place, getenv)
	return onHub{shared}, err
}

type local struct {
	place string
	cache cache.User
}

func (l local) Past(ctx context.Context, suite history.Suite, _ string) (history.Past, error) {
	past := history.Past{History: &features.History{}}
	store, err := history.Open(ctx, l.place)
	if err == nil {
		defer store.Close()
		past, err = store.Past(ctx, suite, memo.Cache(l.cache.Dir))
	}
	if err != nil && !errors.Is(err, history.ErrNoStore) {
		return past, fmt.Errorf("%w; restore the store, or delete it to start afresh", err)
	}
	return past, nil
}

func (l local) Details(ctx context.Context, ids ...string) ([]history.Details, error) {
	store, err := history.Open(ctx, l.place)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	return store.Details(ctx, ids...)
}

func (l local) Prepare(ctx context.Context) {
	if _, err := os.Stat(history.File(l.place)); err == nil {
		return
	}
	if store, err := history.Create(ctx, l.place); err == nil { // Recording reports any fault.
		store.Close()
	}
}

func (l local) Add(ctx context.Context, record history.Record) (history.Receipt, error) {
	store, err := history.Create(ctx, l.place)
	if err != nil {
		return history.Receipt{}, err
	}
	defer store.Close()
	added, err := store.Add(ctx, record)
	if !added {
		return history.Receipt{Delivery: history.Duplicate}, err
	}
	return history.Receipt{}, err
}

type onHub struct{ *hub.History }

func (onHub) Prepare(context.Context) {}

func (h onHub) Details(ctx context.Context, ids ...string) ([]history.Details, error) {
	runs, err := h.Runs(ctx, ids)
	if err != nil {
		return nil, err
	}
	details := make([]history.Details, len(runs))
	for i, run := range runs {
		details[i], err = run.DecodeDetails()
		if err != nil {
			return nil, err
		}
	}
	return details, nil
}

func (h onHub) Add(ctx context.Context, record history.Record) (history.Receipt, error) {
	delivery, err := h.History.Add(ctx, record)
	switch delivery {
	case hub.Kept:
		return history.Receipt{Delivery: history.Queued, Cause: err}, nil
	case hub.Dropped:
		return history.Receipt{Delivery: history.Dropped, Cause: err}, nil
	}
	return history.Receipt{}, err
}
