package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/hub/api"
)

// runsPerPage is the most runs that RunsAfter returns.
const runsPerPage = 25

// A job may keep nothing between builds, so these bound what it fetches for each decision.
const (
	maxPastRuns          = 5000
	maxPastRunsWithFiles = 500
	// A line's own runs come however old they are, since its open failure must not be forgotten.
	maxPastRunsOfLine = 200
)

// AddRun stores a sealed record, given also its run and its brief. It reports whether the record was new.
func (s *Store) AddRun(
	ctx context.Context, project string, sealed history.Sealed, run history.Run, brief history.Brief,
) (isNew bool, err error) {
	const insert = "INSERT INTO runs VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT DO NOTHING"
	// Suites and lines are stored as hashes, since PostgreSQL's text cannot hold every name.
	added, err := changeRows(ctx, s.db, insert,
		project, sealed.ID, sealed.Version,
		hash(run.Suite.ID), hash(run.Line), run.StartedAt.UnixNano(), run.Status == history.Failed,
		sealed.Run, brief.Files, sealed.Details)
	return added > 0, err
}

const selectSealed = "SELECT format_version, id, run, details FROM runs "

func scanSealed(r row) (history.Sealed, error) {
	var sealed history.Sealed
	err := r.Scan(&sealed.Version, &sealed.ID, &sealed.Run, &sealed.Details)
	return sealed, err
}

// RunsAfter returns the next few of a project's runs after an ID, in order of ID.
func (s *Store) RunsAfter(ctx context.Context, project, id string) ([]history.Sealed, error) {
	const query = selectSealed + "WHERE project = $1 AND id > $2 ORDER BY id LIMIT $3"
	return queryAll(ctx, s.db, scanSealed, query, project, id, runsPerPage)
}

// FindRuns returns those of the runs that the project has, in order of ID.
// It stops once it holds enoughBytes, so that a request for many large runs cannot exhaust the hub's memory.
func (s *Store) FindRuns(ctx context.Context, project string, ids []string, enoughBytes int) (api.FoundRuns, error) {
	found := api.FoundRuns{Runs: []history.Sealed{}}
	if len(ids) == 0 {
		return found, nil
	}
	args := []any{project}
	var placeholders []string
	for _, id := range ids {
		args = append(args, id)
		placeholders = append(placeholders, fmt.Sprintf("$%d", len(args)))
	}
	query := selectSealed + "WHERE project = $1 AND id IN (" + strings.Join(placeholders, ", ") + ") ORDER BY id"
	rows, err := s.db.QueryContext(ctx, query, args...)
	if err != nil {
		return found, err
	}
	defer func() { _ = rows.Close() }() // Err reports whatever went wrong.

	size := 0
	for rows.Next() {
		if size >= enoughBytes {
			found.More = true
			break
		}
		sealed, err := scanSealed(rows)
		if err != nil {
			return found, err
		}
		found.Runs = append(found.Runs, sealed)
		size += len(sealed.Run) + len(sealed.Details)
	}
	return found, rows.Err()
}

// PastRuns returns the latest runs that teach every suite, the latest of one suite, and the latest of that suite
// on one line, in no particular order. Only the very latest of the suite come with their files.
func (s *Store) PastRuns(ctx context.Context, project, suite, line string) ([]history.Brief, error) {
	const (
		withFiles    = "SELECT format_version, id, run, files FROM runs "
		withoutFiles = "SELECT format_version, id, run, NULL FROM runs "
		ofSuite      = "WHERE project = $1 AND suite = $2 ORDER BY started_at DESC, id LIMIT $3"
		ofLine       = "WHERE project = $1 AND suite = $2 AND line = $3 ORDER BY started_at DESC, id LIMIT $4"
	)
	// The briefs with files come last, and so take the place of those without.
	queries := []struct {
		text string
		args []any
	}{
		{text: withoutFiles + ofSuite, args: []any{project, hash(""), maxPastRuns}},
		{text: withoutFiles + ofLine, args: []any{project, hash(suite), hash(line), maxPastRunsOfLine}},
		{text: withoutFiles + ofSuite, args: []any{project, hash(suite), maxPastRuns}},
		{text: withFiles + ofSuite, args: []any{project, hash(suite), maxPastRunsWithFiles}},
	}

	byID := map[string]history.Brief{}
	for _, query := range queries {
		briefs, err := queryAll(ctx, s.db, scanBrief, query.text, query.args...)
		if err != nil {
			return nil, err
		}
		for _, brief := range briefs {
			byID[brief.ID] = brief
		}
	}
	return slices.AppendSeq([]history.Brief{}, maps.Values(byID)), nil
}

// RunsBeyond returns those of a suite's runs, and of the runs that teach every suite, that started after an extent.
// The result is zero if the runs up to that time are not the extent's, or if too many have come since.
func (s *Store) RunsBeyond(ctx context.Context, project, suite string, known history.Extent) (api.PastRuns, error) {
	const (
		ofSuite = "FROM runs WHERE project = $1 AND suite IN ($2, $3) AND started_at "
		upTo    = "SELECT id " + ofSuite + "<= $4"
		beyond  = "SELECT format_version, id, run, CASE WHEN suite = $2 THEN files END " + ofSuite + "> $4 LIMIT $5"
	)
	args := []any{project, hash(suite), hash(""), known.UpTo}
	ids, err := queryAll(ctx, s.db, scanString, upTo, args...)
	if err != nil {
		return api.PastRuns{}, err
	}
	if !known.HasExactly(ids) {
		return api.PastRuns{}, nil
	}

	briefs, err := queryAll(ctx, s.db, scanBrief, beyond, append(args, maxPastRunsWithFiles+1)...)
	if err != nil || len(briefs) > maxPastRunsWithFiles {
		return api.PastRuns{}, err
	}
	return api.PastRuns{Runs: briefs, Resumed: true}, nil
}

// Suites returns the suites that ran last, the latest first.
func (s *Store) Suites(ctx context.Context, project string) ([]history.Suite, error) {
	const query = `SELECT format_version, id, run, NULL FROM runs WHERE project = $1 AND (suite, started_at) IN (
		SELECT suite, max(started_at) FROM runs WHERE project = $1 AND suite != $2
		GROUP BY suite ORDER BY 2 DESC LIMIT $3)`
	briefs, err := queryAll(ctx, s.db, scanBrief, query, project, hash(""), history.MaxSuites)
	if err != nil {
		return nil, err
	}
	latest, err := history.DecodeBriefs(briefs)
	return history.SuitesOf(latest.Runs), err
}

func scanBrief(r row) (history.Brief, error) {
	var brief history.Brief
	err := r.Scan(&brief.Version, &brief.ID, &brief.Run, &brief.Files)
	return brief, err
}
