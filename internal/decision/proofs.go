package decision

import (
	"context"
	"slices"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
)

// readDetails returns the results of the runs in which a base passed.
func (w *Workspace) readDetails(ctx context.Context, pass infer.Base) ([]history.Details, error) {
	var ids []string
	for _, run := range pass.Runs {
		ids = append(ids, run.ID)
	}
	switch {
	case len(ids) == 0:
		return nil, nil
	case w.Hub != nil:
		return w.detailsOnHub(ctx, ids)
	default:
		return w.detailsInStore(ctx, ids)
	}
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
		details[i], err = run.DecodeDetails()
		if err != nil {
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
