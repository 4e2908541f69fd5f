package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/cisave/cisave/internal/hub/api"
)

const (
	// maxEnvironmentsPerTop bounds the environments that are looked at for one project and top layer.
	maxEnvironmentsPerTop = 200
	// maxResultsUsing bounds the results that are looked at for one provider.
	maxResultsUsing = 20000
)

// AddResult replaces the project's earlier result for the same description, which must have a subject.
func (s *Store) AddResult(ctx context.Context, result api.Result) error {
	return s.write(ctx, func(tx *sql.Tx) error { return addResult(ctx, tx, result) })
}

func addResult(ctx context.Context, tx *sql.Tx, result api.Result) error {
	content, err := json.Marshal(result)
	if err != nil {
		return err
	}
	fingerprint := result.Description.Fingerprint()
	const upsert = `INSERT INTO results VALUES ($1, $2, $3, $4)
		ON CONFLICT (project, fingerprint) DO UPDATE SET stored_at = $3, content = $4`
	if _, err := tx.ExecContext(ctx, upsert, result.Project, fingerprint, result.At.UnixNano(), content); err != nil {
		return err
	}

	const addUse = "INSERT INTO uses VALUES ($1, $2, $3) ON CONFLICT DO NOTHING"
	for _, provider := range result.Description.Providers() {
		if _, err := tx.ExecContext(ctx, addUse, provider.Name, result.Project, fingerprint); err != nil {
			return err
		}
	}
	return nil
}

// ResultsUsing returns the latest results that a reader may see of components built on a provider, newest first.
func (s *Store) ResultsUsing(ctx context.Context, reader, provider string) ([]api.Result, error) {
	const query = `SELECT content FROM uses JOIN results USING (project, fingerprint)
		WHERE provider = $2 AND project IN ` + visibleProjects + ` ORDER BY stored_at DESC LIMIT $3`
	return queryAll(ctx, s.db, scanJSON[api.Result], query, reader, provider, maxResultsUsing)
}

// AddEnvironment stores an environment, which must have a layer. If its project lacks one of the layers, the error
// is [ErrNoLayer]. The layers then count as newly stored, so that pruning spares them as long as the environment.
func (s *Store) AddEnvironment(ctx context.Context, environment api.Environment) error {
	content, err := json.Marshal(environment)
	if err != nil {
		return err
	}
	now := time.Now().UnixNano()
	var fingerprints []string
	for _, layer := range environment.Layers {
		const renew = "UPDATE layers SET stored_at = $1 WHERE project = $2 AND digest = $3"
		renewed, err := changeRows(ctx, s.db, renew, now, environment.Project, layer.Digest)
		if err != nil {
			return err
		}
		if renewed == 0 {
			return ErrNoLayer
		}
		fingerprints = append(fingerprints, layer.Fingerprint)
	}

	const upsert = `INSERT INTO environments VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (project, top, id) DO UPDATE SET stored_at = $4, content = $5`
	top := fingerprints[len(fingerprints)-1]
	_, err = s.db.ExecContext(ctx, upsert, environment.Project, top, api.Digest(fingerprints), now, content)
	return err
}

// Reusable finds what some projects have stored for the fingerprints of a configuration.
// The last fingerprint is the subject's, which is built again, and so is in no environment that it returns.
func (s *Store) Reusable(ctx context.Context, projects, fingerprints []string) (api.Reusable, error) {
	latest := map[string]api.Result{}
	var candidates []api.Environment
	for _, project := range projects {
		for _, fingerprint := range fingerprints {
			result, err := s.result(ctx, project, fingerprint)
			if err != nil {
				return api.Reusable{}, err
			}
			if result.At.After(latest[fingerprint].At) {
				latest[fingerprint] = result
			}
			environments, err := s.environmentsWithTop(ctx, project, fingerprint)
			if err != nil {
				return api.Reusable{}, err
			}
			candidates = append(candidates, environments...)
		}
	}

	isPassedProvider := func(fingerprint string) bool {
		return latest[fingerprint].Outcome == api.Passed && fingerprint != fingerprints[len(fingerprints)-1]
	}
	return api.Reusable{Results: latest, Nearest: api.Nearest(candidates, isPassedProvider)}, nil
}

// result returns the zero Result if the project has none for the fingerprint.
func (s *Store) result(ctx context.Context, project, fingerprint string) (api.Result, error) {
	const query = "SELECT content FROM results WHERE project = $1 AND fingerprint = $2"
	result, err := scanJSON[api.Result](s.db.QueryRowContext(ctx, query, project, fingerprint))
	if errors.Is(err, sql.ErrNoRows) {
		return api.Result{}, nil
	}
	return result, err
}

// environmentsWithTop returns a project's newest environments whose last layer has a fingerprint.
func (s *Store) environmentsWithTop(ctx context.Context, project, fingerprint string) ([]api.Environment, error) {
	const query = "SELECT content FROM environments WHERE project = $1 AND top = $2 ORDER BY stored_at DESC LIMIT $3"
	return queryAll(ctx, s.db, scanJSON[api.Environment], query, project, fingerprint, maxEnvironmentsPerTop)
}
