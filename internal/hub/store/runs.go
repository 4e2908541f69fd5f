package store

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/hub"
)

// AddRun reports whether the run is new. Suites and lines are stored as hashes, since PostgreSQL's text cannot hold every name.
func (s *Store) AddRun(ctx context.Context, project string, sealed history.Sealed, run history.Run, brief history.Brief) (bool, error) {
	added, err := s.change(ctx, "INSERT INTO runs VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT DO NOTHING",
		project, sealed.ID, sealed.Version, hash(run.Suite.ID), hash(run.Line), run.StartedAt.UnixNano(), run.Status == history.Failed, sealed.Run, brief.Files, sealed.Details)
	return added > 0, err
}

// Runs returns the next few after an ID.
func (s *Store) Runs(ctx context.Context, project, after string) ([]history.Sealed, error) {
	return collect(ctx, s, func(r *history.Sealed) []any { return []any{&r.Version, &r.ID, &r.Run, &r.Details} },
		"SELECT format_version, id, run, details FROM runs WHERE project = $1 AND id > $2 ORDER BY id LIMIT 25", project, after)
}

// FindRuns returns those of the runs that the project has, in order of ID.
// It stops once it holds enoughBytes, so that a request for many large runs cannot exhaust the hub's memory.
func (s *Store) FindRuns(ctx context.Context, project string, ids []string, enoughBytes int) (hub.FoundRuns, error) {
	found := hub.FoundRuns{Runs: []history.Sealed{}}
	if len(ids) == 0 {
		return found, nil
	}
	args := []any{project}
	var placeholders []string
	for _, id := range ids {
		args = append(args, id)
		placeholders = append(placeholders, fmt.Sprintf("$%d", len(args)))
	}
	query := "SELECT format_version, id, run, details FROM runs WHERE project = $1 AND id IN (%s) ORDER BY id"
	rows, err := s.db.QueryContext(ctx, fmt.Sprintf(query, strings.Join(placeholders, ", ")), args...)
	if err != nil {
		return found, err
	}
	defer func() { _ = rows.Close() }()
	size := 0
	for rows.Next() {
		if size >= enoughBytes {
			found.More = true
			break
		}
		var run history.Sealed
		err := rows.Scan(&run.Version, &run.ID, &run.Run, &run.Details)
		if err != nil {
			return found, err
		}
		found.Runs = append(found.Runs, run)
		size += len(run.Run) + len(run.Details)
	}
	return found, rows.Err()
}

// A runner keeps nothing, so these bound what it fetches for each decision.
const (
	pastRuns, pastRunsWithFiles = 5000, 500
	// However long ago a line ran, its open failure must not be forgotten.
	pastRunsOfLine = 200
)

// Past returns the latest runs of a suite, those that teach every suite, and the latest on one line.
func (s *Store) Past(ctx context.Context, project, suite, line string) ([]history.Brief, error) {
	byID := map[string]history.Brief{}
	var err error
	add := func(files, condition string, limit int, args ...any) {
		if err != nil {
			return
		}
		var briefs []history.Brief
		briefs, err = collect(ctx, s, func(b *history.Brief) []any { return []any{&b.Version, &b.ID, &b.Run, &b.Files} },
			"SELECT format_version, id, run, "+files+" FROM runs WHERE project = $2 AND suite = $3"+condition+" ORDER BY started_at DESC, id LIMIT $1", append([]any{limit, project}, args...)...)
		for _, brief := range briefs {
			byID[brief.ID] = brief
		}
	}
	add("NULL", "", pastRuns, hash(""))
	add("NULL", " AND line = $4", pastRunsOfLine, hash(suite), hash(line))
	add("NULL", "", pastRuns, hash(suite))
	add("files", "", pastRunsWithFiles, hash(suite))
	return slices.AppendSeq([]history.Brief{}, maps.Values(byID)), err
}

// Pruned counts what was removed.
type Pruned struct{ Runs, Layers int64 }

// Prune removes a project's runs from before a time, except failures, which may still be open.
// It removes old layers too, with all of the project's environments that are as old. One that has lost a layer is built again.
func (s *Store) Prune(ctx context.Context, project string, before time.Time) (pruned Pruned, err error) {
	err = s.write(ctx, func(tx *sql.Tx) error {
		for _, step := range []struct {
			count     *int64
			statement string
		}{
			{&pruned.Runs, "DELETE FROM runs WHERE project = $1 AND started_at < $2 AND NOT failed"},
			{new(int64), "DELETE FROM environments WHERE project = $1 AND stored_at < $2"},
			{new(int64), "DELETE FROM chunks WHERE project = $1 AND digest IN (SELECT digest FROM layers WHERE project = $1 AND stored_at < $2)"},
			{&pruned.Layers, "DELETE FROM layers WHERE project = $1 AND stored_at < $2"},
		} {
			result, err := tx.ExecContext(ctx, step.statement, project, before.UnixNano())
			if err != nil {
				return err
			}
			*step.count, err = result.RowsAffected()
			if err != nil {
				return err
			}
		}
		return nil
	})
	return pruned, err
}
