package history

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/cisave/cisave/infer"
)

// row is a record as it is stored.
type row struct {
	id           string
	run, details []byte
	// decoded, unless nil, saves decoding the details of a row that has just been encoded.
	decoded *Details
}

func (r row) digest() string {
	hash := sha256.New()
	hash.Write(r.run)
	hash.Write(r.details)
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

func encode(record Record) (row, error) {
	details, err := record.Details.zip()
	if err != nil {
		return row{}, err
	}
	return row{details: details, decoded: &record.Details}.withRun(record.Run)
}

// withRun returns a row that has r's details.
func (r row) withRun(run Run) (row, error) {
	run.ID = ""
	run.StartedAt = run.StartedAt.UTC()
	var err error
	r.run, err = json.Marshal(run)
	r.id = r.digest()
	return r, err
}

// zip returns gzipped JSON. It writes one test at a time, since an encoder would hold the text of all in memory.
func (d Details) zip() ([]byte, error) {
	tests := d.Tests
	d.Tests = nil
	rest, err := json.Marshal(d)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	encoder := json.NewEncoder(zipped)
	fmt.Fprint(zipped, `{"tests":[`)
	for i := range tests {
		if i > 0 {
			fmt.Fprint(zipped, ",")
		}
		if err := encoder.Encode(&tests[i]); err != nil {
			return nil, err
		}
	}
	fmt.Fprint(zipped, "]")
	if len(rest) > len("{}") {
		fmt.Fprint(zipped, ",")
	}
	fmt.Fprintf(zipped, "%s", rest[len("{"):])
	err = zipped.Close()
	return out.Bytes(), err
}

func (r row) decodeRun() (run Run, err error) {
	err = json.Unmarshal(r.run, &run)
	if err != nil || !slices.Contains([]Status{Passed, Failed, Cancelled}, run.Status) || !slices.Contains([]infer.Action{infer.Run, infer.Partial, infer.Skip}, run.Action) {
		return run, fmt.Errorf("run %.32s is damaged", r.id)
	}
	run.ID = r.id
	return run, nil
}

func (r row) decodeDetails() (details Details, err error) {
	if r.decoded != nil {
		return *r.decoded, nil
	}
	const maxBytes = 1 << 30
	if err := unzipJSON(r.details, maxBytes, &details); err != nil {
		return details, fmt.Errorf("run %.32s is damaged: %w", r.id, err)
	}
	return details, nil
}

// insert reports whether the row was new.
func (r row) insert(ctx context.Context, tx *sql.Tx, numbers pathNumbers) (bool, error) {
	run, err := r.decodeRun()
	if err != nil {
		return false, err
	}
	var stored bool
	if err := tx.QueryRowContext(ctx, "SELECT count(*) FROM runs WHERE id = ?", r.id).Scan(&stored); stored || err != nil {
		return false, err
	}
	details, err := r.decodeDetails()
	if err != nil {
		return false, err
	}
	files, err := details.Files().encode(func(path string) (int64, error) { return numbers.of(ctx, tx, path) })
	if err == nil {
		_, err = tx.ExecContext(ctx, "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?)", r.id, run.Suite.ID, run.StartedAt.UnixNano(), string(r.run), files, r.details)
	}
	return true, err
}

// Add stores a run, and returns once it is on disk. It reports false, and
// stores nothing, if the run only repeats the last one of its line and shard.
func (s *SQLite) Add(ctx context.Context, record Record) (added bool, err error) {
	r, err := encode(record)
	if err != nil {
		return false, err
	}
	err = s.write(ctx, func(tx *sql.Tx) error {
		if repeats, err := repeatsLast(ctx, tx, record.Run, r); repeats || err != nil {
			return err
		}
		numbers, err := readPathNumbers(ctx, tx)
		if err == nil {
			added, err = r.insert(ctx, tx, numbers)
		}
		return err
	})
	return added && err == nil, err
}

// repeatsLast looks no further back, for fail, pass, fail must end on the failure.
func repeatsLast(ctx context.Context, tx *sql.Tx, record Run, encoded row) (bool, error) {
	var last row
	const query = `SELECT id, run FROM runs WHERE suite = ? AND run ->> 'line' = ? AND coalesce(run ->> '$.shard.index', 0) = ? ORDER BY started_at DESC LIMIT 1`
	err := tx.QueryRowContext(ctx, query, record.Suite.ID, record.Line, record.Shard.Index).Scan(&last.id, &last.run)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	run, err := last.decodeRun()
	if err != nil {
		return false, err
	}
	// The clock is all that differs when the same thing is said twice. Much later, it is said of a new run.
	const sameRunHours = 1
	if record.StartedAt.Sub(run.StartedAt).Hours() > sameRunHours {
		return false, nil
	}
	record.StartedAt = run.StartedAt
	record.Seconds = run.Seconds
	again, err := encoded.withRun(record)
	return again.id == last.id, err
}

// AddAll stores runs that carry their own times, and returns how many were new.
func (s *SQLite) AddAll(ctx context.Context, records []Record) (added int, err error) {
	rows := make([]row, len(records))
	for i, record := range records {
		rows[i], err = encode(record)
		if err != nil {
			return 0, err
		}
	}
	return s.insertAll(ctx, rows)
}

func (s *SQLite) insertAll(ctx context.Context, rows []row) (added int, err error) {
	err = s.write(ctx, func(tx *sql.Tx) error {
		numbers, err := readPathNumbers(ctx, tx)
		if err != nil {
			return err
		}
		for _, r := range rows {
			isNew, err := r.insert(ctx, tx, numbers)
			if err != nil {
				return err
			}
			if isNew {
				added++
			}
		}
		return nil
	})
	return added, err
}

// readRows runs a query for id, run and details. One statement sees one state of the store.
func readRows(ctx context.Context, q querier, query string, args ...any) (all []row, err error) {
	found, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	for err == nil && found.Next() {
		var r row
		err = found.Scan(&r.id, &r.run, &r.details)
		all = append(all, r)
	}
	return all, errors.Join(err, found.Err(), found.Close())
}

func (s *SQLite) rows(ctx context.Context, query string, args ...any) ([]row, error) {
	rows, err := readRows(ctx, s.db, query, args...)
	return rows, s.named(err)
}

func readRuns(ctx context.Context, q querier, query string, args ...any) ([]Run, error) {
	rows, err := readRows(ctx, q, query, args...)
	if err != nil {
		return nil, err
	}
	runs := make([]Run, len(rows))
	for i, r := range rows {
		runs[i], err = r.decodeRun()
		if err != nil {
			return nil, err
		}
	}
	return inOrder(runs), nil
}

// Runs returns every run, oldest first.
func (s *SQLite) Runs(ctx context.Context) ([]Run, error) {
	runs, err := readRuns(ctx, s.db, "SELECT id, run, NULL FROM runs")
	return runs, s.named(err)
}

// Details returns the rest of some runs. That of a run which has just been pruned is empty.
func (s *SQLite) Details(ctx context.Context, ids ...string) ([]Details, error) {
	details := make([]Details, len(ids))
	for i, id := range ids {
		rows, err := s.rows(ctx, "SELECT id, NULL, details FROM runs WHERE id = ?", id)
		if err != nil {
			return nil, err
		}
		if len(rows) == 0 {
			continue
		}
		details[i], err = rows[0].decodeDetails()
		if err != nil {
			return nil, s.named(err)
		}
	}
	return details, nil
}
