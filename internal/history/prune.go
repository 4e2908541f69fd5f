package history

import (
	"context"
	"database/sql"
	"slices"
	"time"
)

// Limits bound a store.
type Limits struct {
	Since time.Time
	Runs  int
	Bytes int64
}

// Prune removes the oldest runs until the limits hold, and returns how many it
// removed and kept. Forgetting must never excuse anything, so a build goes as a
// whole, and a failure that is still open goes only when nothing else will do.
func (s *SQLite) Prune(ctx context.Context, limits Limits) (removed, kept int, err error) {
	runs, err := s.Runs(ctx)
	if err != nil {
		return 0, 0, err
	}
	err = s.write(ctx, func(tx *sql.Tx) error {
		open := openFailures(runs)
		gone := map[buildKey]bool{}
		spared := map[string]bool{}
		newestFirst := slices.Clone(runs)
		slices.Reverse(newestFirst)
		var bytes int64
		count := 0
		for _, wantOpen := range []bool{true, false} {
			for _, run := range newestFirst {
				if open[run.ID] != wantOpen {
					continue
				}
				var size int64
				if err := tx.QueryRowContext(ctx, "SELECT coalesce(sum(octet_length(run) + length(files) + length(details)), 0) FROM runs WHERE id = ?", run.ID).Scan(&size); err != nil {
					return err
				}
				// Pages are half full at worst, and the indexes need room too.
				count++
				bytes = bytes + size + min(size, 4096) + 256
				if count > limits.Runs || bytes > limits.Bytes || (!wantOpen && run.StartedAt.Before(limits.Since)) {
					gone[keyOf(run)] = true
				} else {
					spared[run.ID] = wantOpen
				}
			}
		}
		for _, run := range runs {
			if !gone[keyOf(run)] || spared[run.ID] {
				continue
			}
			removed++
			if _, err := tx.ExecContext(ctx, "DELETE FROM runs WHERE id = ?", run.ID); err != nil {
				return err
			}
		}
		return forgetUnusedPaths(ctx, tx)
	})
	if err == nil && removed > 0 {
		_, err = s.db.ExecContext(ctx, "VACUUM")
		err = s.named(err)
	}
	return removed, len(runs) - removed, err
}

// openFailures returns the IDs of the last failed run on each line that has not passed since.
func openFailures(runs []Run) map[string]bool {
	open := map[string]bool{}
	for _, suiteRuns := range BySuite(runs) {
		builds, _ := Builds(suiteRuns)
		history := Fold(builds, FileLog{})
		done := map[string]bool{}
		for _, build := range slices.Backward(builds) {
			if line := build.First().Line; build.Failed && !done[line] && history.IsFailing(line) {
				open[build.First().ID] = true
				done[line] = true
			}
		}
	}
	return open
}

// BySuite groups runs, which are oldest first, with the suite that ran last first.
func BySuite(runs []Run) (suites [][]Run) {
	index := map[string]int{}
	for _, run := range slices.Backward(runs) {
		if _, seen := index[run.Suite.ID]; !seen {
			index[run.Suite.ID] = len(suites)
			suites = append(suites, nil)
		}
	}
	for _, run := range runs {
		suites[index[run.Suite.ID]] = append(suites[index[run.Suite.ID]], run)
	}
	return suites
}
