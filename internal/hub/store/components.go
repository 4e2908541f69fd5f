package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/cisave/cisave/internal/hub"
	"github.com/cisave/cisave/internal/hub/users"
)

// document reads a column of JSON.
type document[T any] struct{ into *T }

func (d document[T]) Scan(column any) error {
	text, _ := column.([]byte)
	return json.Unmarshal(text, d.into)
}

func asDocument[T any](item *T) []any { return []any{document[T]{item}} }

// AddResult replaces the project's earlier result for the same description.
func (s *Store) AddResult(ctx context.Context, result hub.Result) error {
	content, err := json.Marshal(result)
	if err != nil {
		return err
	}
	fingerprint := result.Description.Fingerprint()
	components := result.Description.Components
	return s.write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, "INSERT INTO results VALUES ($1, $2, $3, $4) ON CONFLICT (project, fingerprint) DO UPDATE SET stored_at = $3, content = $4",
			result.Project, fingerprint, result.At.UnixNano(), content)
		for _, provider := range components[:len(components)-1] {
			if err == nil {
				_, err = tx.ExecContext(ctx, "INSERT INTO uses VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", provider.Name, result.Project, fingerprint)
			}
		}
		return err
	})
}

// ErrNoLayer means that an environment names a layer which its project lacks.
var ErrNoLayer = errors.New("the project lacks one of the layers; store those first")

// AddEnvironment also counts its layers as new, so that pruning spares them as long as it.
func (s *Store) AddEnvironment(ctx context.Context, e hub.Environment) error {
	content, err := json.Marshal(e)
	now := time.Now().UnixNano()
	var fingerprints []string
	for _, layer := range e.Layers {
		if found, problem := s.change(ctx, "UPDATE layers SET stored_at = $1 WHERE project = $2 AND digest = $3", now, e.Project, layer.Digest); problem != nil {
			return problem
		} else if found == 0 {
			return ErrNoLayer
		}
		fingerprints = append(fingerprints, layer.Fingerprint)
	}
	if err == nil {
		_, err = s.change(ctx, "INSERT INTO environments VALUES ($1, $2, $3, $4, $5) ON CONFLICT (project, top, id) DO UPDATE SET stored_at = $4, content = $5",
			e.Project, fingerprints[len(fingerprints)-1], hub.Digest(fingerprints), now, content)
	}
	return err
}

// Reusable looks in the given projects. The last fingerprint, the subject's, is in no environment that it returns.
func (s *Store) Reusable(ctx context.Context, projects, fingerprints []string) (hub.Reusable, error) {
	reusable := hub.Reusable{Results: map[string]hub.Result{}}
	var stored []hub.Environment
	for _, project := range projects {
		for _, fingerprint := range fingerprints {
			results, err := collect(ctx, s, asDocument[hub.Result], "SELECT content FROM results WHERE project = $1 AND fingerprint = $2", project, fingerprint)
			environments, problem := collect(ctx, s, asDocument[hub.Environment], "SELECT content FROM environments WHERE project = $1 AND top = $2 ORDER BY stored_at DESC LIMIT 200", project, fingerprint)
			err = errors.Join(err, problem)
			if err != nil {
				return reusable, err
			}
			stored = append(stored, environments...)
			if len(results) > 0 && results[0].At.After(reusable.Results[fingerprint].At) {
				reusable.Results[fingerprint] = results[0]
			}
		}
	}
	reusable.Nearest = hub.Nearest(stored, func(fingerprint string) bool {
		return reusable.Results[fingerprint].Outcome == hub.Passed && fingerprint != fingerprints[len(fingerprints)-1]
	})
	return reusable, nil
}

// ResultsUsing returns the latest that a reader may see of components built on a provider, newest first.
func (s *Store) ResultsUsing(ctx context.Context, reader, provider string) ([]hub.Result, error) {
	return collect(ctx, s, asDocument[hub.Result], "SELECT content FROM uses JOIN results USING (project, fingerprint) WHERE provider = $2 AND project"+visible+" ORDER BY stored_at DESC LIMIT 20000", reader, provider)
}

// SetCoverage replaces a user's coverage of a provider.
func (s *Store) SetCoverage(ctx context.Context, provider string, c users.Coverage) error {
	content, err := json.Marshal(c)
	if err == nil {
		_, err = s.change(ctx, "INSERT INTO coverage VALUES ($1, $2, $3, $4, $5) ON CONFLICT (provider, project, component) DO UPDATE SET commit_id = $4, content = $5", provider, c.Project, c.User, c.Commit, content)
	}
	return err
}

// Covered lists the coverage of a provider that a reader may see.
func (s *Store) Covered(ctx context.Context, reader, provider string) ([]users.Covered, error) {
	return collect(ctx, s, func(c *users.Covered) []any { return []any{&c.Project, &c.User, &c.Commit} },
		"SELECT project, component, commit_id FROM coverage WHERE provider = $2 AND project"+visible+" ORDER BY project, component", reader, provider)
}

// Coverage returns one of those.
func (s *Store) Coverage(ctx context.Context, provider string, c users.Covered) (coverage users.Coverage, err error) {
	err = s.db.QueryRowContext(ctx, "SELECT content FROM coverage WHERE provider = $1 AND project = $2 AND component = $3", provider, c.Project, c.User).Scan(asDocument(&coverage)...)
	return coverage, err
}
