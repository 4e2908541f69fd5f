package job

import (
	"context"
	"slices"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/internal/history"
)

// readDetails returns the results of the runs in which a base passed.
func (w *Workspace) readDetails(ctx context.Context, pass features.Base) ([]history.Details, error) {
	var ids []string
	for _, run := range pass.Runs {
		ids = append(ids, run.ID)
	}
	if len(ids) == 0 {
		return nil, nil
	}
	return w.Store.Details(ctx, ids...)
}

// followersOf returns the jobs that made a pass by following a plan. It returns nil if the suite made it by itself.
func followersOf(pass features.Base) []string {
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
