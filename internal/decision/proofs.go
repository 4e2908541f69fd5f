package decision

import (
	"context"
	"slices"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
)

// readProofs returns what a base's pass showed of each test file. Without an error, the map is never nil.
func (w *Workspace) readProofs(ctx context.Context, pass infer.Base) (map[string]infer.Proof, error) {
	var ids []string
	for _, run := range pass.Runs {
		ids = append(ids, run.ID)
	}
	if len(ids) == 0 {
		return history.Proofs(), nil
	}
	read := w.detailsInStore
	if w.Hub != nil {
		read = w.detailsOnHub
	}
	details, err := read(ctx, ids)
	if err != nil {
		return nil, err
	}
	return history.Proofs(details...), nil
}

func (w *Workspace) detailsInStore(ctx context.Context, ids []string) ([]history.Details, error) {
	store, err := history.Open(ctx, w.History)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	return store.Details(ctx, ids...)
}

func (w *Workspace) detailsOnHub(ctx context.Context, ids []string) ([]history.Details, error) {
	runs, err := w.Hub.Runs(ctx, ids)
	if err != nil {
		return nil, err
	}
	details := make([]history.Details, len(runs))
	for i, run := range runs {
		if details[i], err = run.DecodeDetails(); err != nil {
			return nil, err
		}
	}
	return details, nil
}

// followersOf returns the jobs that made a pass by following a plan. It returns nil if the suite made it by itself.
func followersOf(pass infer.Base) []string {
	var followers []string
	for _, run := range pass.Runs {
		if run.Follower == "" {
			return nil
		}
		followers = append(followers, run.Follower)
	}
	slices.Sort(followers)
	return slices.Compact(followers)
}
