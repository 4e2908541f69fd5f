package ci

import (
	"context"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/history/status"
)

// withStore serves doctor until it calls stores.Read.
func (o placeOptions) withStore(ctx context.Context, env cli.Env, _ any, use func(*sqlite.Store) error) error {
	return o.readStore(ctx, env, func(db *sqlite.DB) error { return use(db.AsStore()) })
}

// statusReport serves a test until it names status.Report.
type statusReport = status.Report
