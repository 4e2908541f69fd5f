package history

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/cisave/cisave/datasets"
)

// FileLog holds the Files of runs. Its zero value has none.
type FileLog struct {
	runs map[string]loggedRun // by ID
}

// loggedRun has the paths of the store that it came from.
type loggedRun struct {
	blob  []byte
	paths map[int64]string
}

// Add takes in the runs of another store's log.
func (l *FileLog) Add(other FileLog) {
	if l.runs == nil {
		l.runs = map[string]loggedRun{}
	}
	maps.Copy(l.runs, other.runs)
}

// FileLog reads that of all runs, or only of a suite's if one is given.
func (s *SQLite) FileLog(ctx context.Context, suite Suite) (log FileLog, err error) {
	tx, err := s.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err == nil {
		log, err = readFileLog(ctx, tx, suite, math.MinInt64)
		_ = tx.Rollback() // It wrote nothing.
	}
	return log, s.named(err)
}

func readFileLog(ctx context.Context, tx *sql.Tx, suite Suite, after int64) (log FileLog, err error) {
	paths, err := readPaths(ctx, tx)
	if err != nil {
		return log, err
	}
	query := "SELECT id, files FROM runs WHERE suite IN (?1, '') AND started_at > ?2"
	if suite.ID == "" {
		query = "SELECT id, files FROM runs WHERE ?1 = '' AND started_at > ?2"
	}
	found, err := tx.QueryContext(ctx, query, suite.ID, after)
	if err != nil {
		return log, err
	}
	log.runs = map[string]loggedRun{}
	for err == nil && found.Next() {
		var id string
		var blob []byte
		err = found.Scan(&id, &blob)
		if !eachEntry(blob, func(int64, part, float64) {}) {
			err = fmt.Errorf("run %.32s is damaged", id)
		}
		log.runs[id] = loggedRun{blob, paths}
	}
	return log, errors.Join(err, found.Err(), found.Close())
}

// OfRun returns one run's.
func (l FileLog) OfRun(run Run) (files Files) {
	logged := l.runs[run.ID]
	files.Results = make([]datasets.TestResult, 0, len(logged.blob)/5)
	eachEntry(logged.blob, func(number int64, p part, seconds float64) {
		switch path := logged.paths[number]; p {
		case partLeftOut:
			files.LeftOut = append(files.LeftOut, path)
		case partChanged:
			files.Changed = append(files.Changed, path)
		default:
			files.Results = append(files.Results, datasets.TestResult{Test: path, Seconds: seconds, Failed: p != partPassed, Flaky: p == partFlaky})
		}
	})
	return files
}

// Of joins the runs of a build. Shards may each run a part of one file.
func (l FileLog) Of(build *Build) Files {
	joined := l.OfRun(build.First())
	if len(build.Runs) == 1 {
		return joined
	}
	for _, run := range build.Runs[1:] {
		joined.Results = datasets.JoinResults(joined.Results, l.OfRun(run).Results)
	}
	ran := map[string]bool{}
	for _, result := range joined.Results {
		ran[result.Test] = true
	}
	joined.LeftOut = slices.DeleteFunc(joined.LeftOut, func(path string) bool { return ran[path] })
	return joined
}
