package sqlite

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/cisave/cisave/internal/history"
)

// Limits bound a store.
type Limits struct {
	// Since is the earliest time at which a run may have started, unless its failure is still open.
	Since time.Time
	Runs  int
	// Bytes is compared with a generous estimate of the file's size, traces included.
	Bytes int64
}

// Pruned counts the runs that pruning removed and kept.
type Pruned struct {
	Removed, Kept int
}

// Prune removes the oldest runs until the limits hold. Forgetting must never excuse a failure,
// so a build goes as a whole, and a failure that is still open goes only when nothing else will do.
// Traces may take half of the bytes, and whatever the runs leave of the rest.
func (db *DB) Prune(ctx context.Context, limits Limits) (Pruned, error) {
	runs, err := db.Runs(ctx)
	if err != nil {
		return Pruned{}, err
	}
	var excess []history.Run
	droppedTraces := false
	err = db.write(ctx, func(tx *sql.Tx) error {
		traced, err := db.allTracedRuns(ctx, tx)
		if err != nil {
			return err
		}
		sizes, err := estimateSizes(ctx, tx)
		if err != nil {
			return err
		}
		forRuns := limits
		forRuns.Bytes -= traceBytes(traced, history.KeepTraces(traced, limits.Bytes/2))
		excess = forRuns.excess(runs, sizes)
		if err := deleteRuns(ctx, tx, excess); err != nil {
			return err
		}

		keep := limits.tracesToKeep(traced, sizes, excess)
		droppedTraces = len(keep) < len(traced)
		if !droppedTraces {
			return nil
		}
		return dropTraces(ctx, tx, traced, keep)
	})
	if err != nil {
		return Pruned{}, err
	}

	if len(excess) > 0 || droppedTraces {
		if _, err := db.pool.ExecContext(ctx, "VACUUM"); err != nil {
			return Pruned{}, db.withFileName(err)
		}
	}
	return Pruned{Removed: len(excess), Kept: len(runs) - len(excess)}, nil
}

// allTracedRuns gives each trace the most bytes that it may take in the file.
func (db *DB) allTracedRuns(ctx context.Context, tx *sql.Tx) ([]history.TracedRun, error) {
	if db.version < firstVersionWithTraces {
		return nil, nil
	}
	traced, err := readTracedRuns(ctx, tx, selectTracedRuns)
	for i := range traced {
		traced[i].TraceBytes = bytesInFile(traced[i].TraceBytes)
	}
	return traced, err
}

// traceBytes adds up the traces of the runs that keep theirs.
func traceBytes(traced []history.TracedRun, keep map[string]bool) int64 {
	counted := map[string]bool{}
	var bytes int64
	for _, run := range traced {
		if keep[run.ID] && !counted[run.TraceID] {
			counted[run.TraceID] = true
			bytes += run.TraceBytes
		}
	}
	return bytes
}

// tracesToKeep returns the IDs of the runs whose traces fit beside the runs that stay.
func (l Limits) tracesToKeep(traced []history.TracedRun, sizes map[string]int64, excess []history.Run) map[string]bool {
	isRemoved := map[string]bool{}
	for _, run := range excess {
		isRemoved[run.ID] = true
	}
	roomBytes := l.Bytes
	for id, bytes := range sizes {
		if !isRemoved[id] {
			roomBytes -= bytes
		}
	}
	staying := slices.DeleteFunc(slices.Clone(traced), func(run history.TracedRun) bool { return isRemoved[run.ID] })
	return history.KeepTraces(staying, roomBytes)
}

// bytesInFile returns the most that a row may take, with its entries in the indexes.
func bytesInFile(contentBytes int64) int64 {
	const (
		pageBytes  = 4096
		indexBytes = 256
	)
	// At worst a page is half empty.
	wastedBytes := min(contentBytes, pageBytes)
	return contentBytes + wastedBytes + indexBytes
}

// estimateSizes returns the most bytes that each run may take in the file, by ID.
func estimateSizes(ctx context.Context, tx *sql.Tx) (map[string]int64, error) {
	sizes := map[string]int64{}
	scan := func(row *sql.Rows) error {
		var id string
		var contentBytes int64
		if err := row.Scan(&id, &contentBytes); err != nil {
			return err
		}
		sizes[id] = bytesInFile(contentBytes)
		return nil
	}
	err := eachRow(ctx, tx, scan, "SELECT id, octet_length(run) + length(files) + length(details) FROM runs")
	return sizes, err
}

// excess returns the runs to remove. It takes them all, oldest first, and their sizes by ID.
func (l Limits) excess(runs []history.Run, sizes map[string]int64) []history.Run {
	isOpen := openFailures(runs)
	removedBuilds := map[history.BuildKey]bool{}
	keptFailures := map[string]bool{}
	var bytes int64
	for rank, run := range mostValuableFirst(runs, isOpen) {
		bytes += sizes[run.ID]
		fits := rank < l.Runs && bytes <= l.Bytes
		switch {
		case fits && isOpen[run.ID]:
			keptFailures[run.ID] = true
		case !fits || run.StartedAt.Before(l.Since):
			removedBuilds[run.BuildKey()] = true
		}
	}

	var excess []history.Run
	for _, run := range runs {
		if removedBuilds[run.BuildKey()] && !keptFailures[run.ID] {
			excess = append(excess, run)
		}
	}
	return excess
}

// mostValuableFirst returns the open failures and then the other runs, each newest first.
func mostValuableFirst(runs []history.Run, isOpen map[string]bool) []history.Run {
	var open, others []history.Run
	for _, run := range slices.Backward(runs) {
		if isOpen[run.ID] {
			open = append(open, run)
		} else {
			others = append(others, run)
		}
	}
	return append(open, others...)
}

// openFailures returns the ID of the last failed run on each line of each suite that has not passed since.
func openFailures(runs []history.Run) map[string]bool {
	open := map[string]bool{}
	for _, suiteRuns := range history.BySuite(runs) {
		lastFailure := map[string]string{}
		builds, _ := history.Builds(suiteRuns)
		for _, build := range builds {
			if build.Failed {
				lastFailure[build.First().Line] = build.First().ID
			}
		}

		past := history.Fold(suiteRuns, history.FileLog{})
		for line, id := range lastFailure {
			if past.History.IsFailing(line) {
				open[id] = true
			}
		}
	}
	return open
}

func deleteRuns(ctx context.Context, tx *sql.Tx, runs []history.Run) error {
	for _, run := range runs {
		if _, err := tx.ExecContext(ctx, "DELETE FROM runs WHERE id = ?", run.ID); err != nil {
			return err
		}
	}
	return deleteUnusedPaths(ctx, tx)
}
