package client

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/hub/api"
)

// AddRun uploads a run, without its trace.
func (c *Client) AddRun(ctx context.Context, sealed history.Sealed) (api.RunReceipt, error) {
	receipt, err := Post[api.RunReceipt](ctx, c, "/runs", sealed)
	if err != nil {
		return api.RunReceipt{}, err
	}
	if receipt.ID != sealed.ID {
		return api.RunReceipt{}, fmt.Errorf("%s is not a cisave hub: it did not acknowledge the run", c.hub)
	}
	return receipt, nil
}

// RunsAfter returns the next few runs in order of ID. The first come after "", and none come after the last.
func (c *Client) RunsAfter(ctx context.Context, id string) ([]history.Sealed, error) {
	page, err := Get[api.Page](ctx, c, "/runs?after="+url.QueryEscape(id))
	return page.Runs, err
}

// IsReachable reports whether the hub answers a small request about the project's runs.
func (c *Client) IsReachable(ctx context.Context) bool {
	const idDigits = 32
	lastPossibleID := strings.Repeat("f", idDigits)
	runs, err := c.RunsAfter(ctx, lastPossibleID)
	// A hub answers with an empty list, and other servers with none.
	return err == nil && runs != nil
}

// FindRuns returns the runs with the given IDs, of which there may be [api.MaxWantedRuns], in no particular order.
// Those that the hub lacks are absent. It may take several requests, which together take at most the timeout.
func (c *Client) FindRuns(ctx context.Context, ids []string) ([]history.Sealed, error) {
	ctx, stop := context.WithTimeout(ctx, c.timeout)
	defer stop()
	var runs []history.Sealed
	missing := slices.Clone(ids)
	for len(missing) > 0 {
		found, err := c.findSomeRuns(ctx, missing)
		if err != nil {
			return nil, err
		}
		for _, run := range found.Runs {
			if !slices.Contains(missing, run.ID) {
				return nil, fmt.Errorf("the hub at %s sent run %.32q, which was not asked for", c.hub, run.ID)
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

func (c *Client) findSomeRuns(ctx context.Context, ids []string) (api.FoundRuns, error) {
	found, err := Post[api.FoundRuns](ctx, c, "/runs/find", api.WantedRuns{IDs: ids})
	switch {
	case LacksRoute(err):
		return found, fmt.Errorf("the hub at %s cannot look up runs by ID; upgrade cisave-hub", c.hub)
	case err != nil:
		return found, err
	case found.Runs == nil:
		return found, c.notAHub()
	}
	return found, nil
}

// PastRuns returns the runs from which a suite's next build on a line is decided. It may leave out the known ones.
func (c *Client) PastRuns(ctx context.Context, suiteID, line string, known history.Extent) (api.PastRuns, error) {
	query := url.Values{"suite": {suiteID}, "line": {line}}
	if known != (history.Extent{}) {
		query.Set("known", fmt.Sprintf(api.ExtentFormat, known.UpTo, known.Digest))
	}
	past, err := Get[api.PastRuns](ctx, c, "/past?"+query.Encode())
	if err == nil && past.Runs == nil {
		err = c.notAHub()
	}
	return past, err
}

// TokenStanding asks what the token with an ID is to the client's project. The client must be allowed to write.
func (c *Client) TokenStanding(ctx context.Context, tokenID string) (api.TokenStanding, error) {
	return Get[api.TokenStanding](ctx, c, "/tokens/"+url.PathEscape(tokenID))
}

func (c *Client) notAHub() error { return fmt.Errorf("%s is not a cisave hub", c.hub) }
