package store

import (
	"context"
	"encoding/json"

	"github.com/cisave/cisave/internal/hub/users"
)

// SetCoverage replaces a user's coverage of a provider.
func (s *Store) SetCoverage(ctx context.Context, provider string, coverage users.Coverage) error {
	content, err := json.Marshal(coverage)
	if err != nil {
		return err
	}
	const upsert = `INSERT INTO coverage VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (provider, project, component) DO UPDATE SET commit_id = $4, content = $5`
	_, err = s.db.ExecContext(ctx, upsert, provider, coverage.Project, coverage.User, coverage.Commit, content)
	return err
}

// Covered lists the coverage of a provider that a reader may see, by project and user.
func (s *Store) Covered(ctx context.Context, reader, provider string) ([]users.Covered, error) {
	const query = `SELECT project, component, commit_id FROM coverage
		WHERE provider = $2 AND project IN ` + visibleProjects + ` ORDER BY project, component`
	return queryAll(ctx, s.db, scanCovered, query, reader, provider)
}

func scanCovered(r row) (users.Covered, error) {
	var covered users.Covered
	err := r.Scan(&covered.Project, &covered.User, &covered.Commit)
	return covered, err
}

// Coverage returns the whole of a coverage that [Store.Covered] lists.
func (s *Store) Coverage(ctx context.Context, provider string, covered users.Covered) (users.Coverage, error) {
	const query = "SELECT content FROM coverage WHERE provider = $1 AND project = $2 AND component = $3"
	return scanJSON[users.Coverage](s.db.QueryRowContext(ctx, query, provider, covered.Project, covered.User))
}
