package remote

import (
	"context"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/sqlite"
)

// CopyTo serves a test of hubcli until it calls Download.
func (s *Store) CopyTo(ctx context.Context, db *sqlite.DB) error {
	return s.Download(ctx, func(records []history.Sealed) error {
		_, err := db.AddSealed(ctx, records)
		return err
	})
}
