package hub

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/cisave/cisave/internal/history"
)

// Runs returns the runs with the given IDs, of which there may be MaxWantedRuns, in no particular order.
// Those that the hub lacks are absent from the result. All of it takes at most the client's Timeout.
func (h *History) Runs(ctx context.Context, ids []string) ([]history.Sealed, error) {
	ctx, stop := context.WithTimeout(ctx, h.Timeout)
	defer stop()
	var runs []history.Sealed
	missing := slices.Clone(ids)
	for len(missing) > 0 {
		found, err := Post[FoundRuns](ctx, h.Client, "/runs/find", WantedRuns{IDs: missing})
		if foreignStatusOf(err) == http.StatusNotFound {
			return nil, fmt.Errorf("the hub at %s cannot look up runs by ID; upgrade cisave-hub", h.base)
		}
		if err != nil {
			return nil, err
		}
		if found.Runs == nil {
			return nil, fmt.Errorf("%s is not a cisave hub", h.base)
		}
		for _, run := range found.Runs {
			if !slices.Contains(missing, run.ID) {
				return nil, fmt.Errorf("the hub at %s sent run %.32q, which was not asked for", h.base, run.ID)
			}
			missing = slices.DeleteFunc(missing, func(id string) bool { return id == run.ID })
			runs = append(runs, run)
		}
		if !found.More {
			break
		}
	}
	return runs, nil
}
