package sqlite

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/cisave/cisave/internal/cache"
	"github.com/cisave/cisave/internal/history"
)

// unsettledRuns is the number of newest runs that stay out of a checkpoint, since jobs that began among them
// may still be running. It is also the fewest runs for which a checkpoint is worth writing again.
const unsettledRuns = 12

// Past folds a suite's runs, and those that teach every suite.
// With a cache, it starts from a checkpoint, and so reads only the newest runs.
func (db *DB) Past(ctx context.Context, suite history.Suite, userCache cache.User) (past history.Past, err error) {
	file, _ := filepath.Abs(db.file) // This succeeded when the file was opened.
	name := fmt.Sprint("past ", file, " ", suite.ID)
	err = db.read(ctx, func(tx *sql.Tx) error {
		reader := pastReader{tx: tx, suite: suite, cache: userCache, cacheName: name}
		past, err = reader.read(ctx)
		return err
	})
	return past, err
}

// checkpoint is the past of the runs that started up to some time. It holds for as long as the store has
// exactly those runs up to that time, and no later run belongs to one of their builds.
// It is cached with encoding/gob, so every field is exported.
type checkpoint struct {
	Past history.Past
	// UpTo is when the last of the runs started, as in the column started_at.
	UpTo int64
	// RunsDigest is a digest of the runs' IDs.
	RunsDigest [sha256.Size]byte
	// BuildHashes has a hash of each run's BuildKey, sorted.
	BuildHashes []uint64
}

// extend adds runs, which must be oldest first. It leaves RunsDigest to the caller.
func (c *checkpoint) extend(runs []history.Run, log history.FileLog) {
	c.Past.Extend(runs, log)
	c.UpTo = runs[len(runs)-1].StartedAt.UnixNano()
	for _, run := range runs {
		c.BuildHashes = append(c.BuildHashes, buildHash(run))
	}
	slices.Sort(c.BuildHashes)
}

func (c *checkpoint) hasBuildOf(run history.Run) bool {
	_, found := slices.BinarySearch(c.BuildHashes, buildHash(run))
	return found
}

func buildHash(run history.Run) uint64 { return xxhash.Sum64String(fmt.Sprintf("%#v", run.BuildKey())) }

// pastReader reads the past of one suite, in one transaction.
type pastReader struct {
	tx        *sql.Tx
	suite     history.Suite
	cache     cache.User
	cacheName string
}

func (r pastReader) read(ctx context.Context) (history.Past, error) {
	start, laterRuns, err := r.resume(ctx)
	if err != nil {
		return history.Past{}, err
	}
	log, err := readFileLog(ctx, r.tx, r.suite, start.UpTo)
	if err != nil {
		return history.Past{}, err
	}

	settled := countSettled(laterRuns)
	if settled > 0 && !r.cache.IsOff() {
		start.extend(laterRuns[:settled], log)
		start.RunsDigest, err = r.digestUpTo(ctx, start.UpTo)
		if err != nil {
			return history.Past{}, err
		}
		_ = r.cache.Put(r.cacheName, start) // Without it, the next decision is only slower.
		laterRuns = laterRuns[settled:]
	}
	start.Past.Extend(laterRuns, log)
	return start.Past, nil
}

// resume returns the cached checkpoint if it still holds, or else an empty one. It also returns the runs after it.
func (r pastReader) resume(ctx context.Context) (checkpoint, []history.Run, error) {
	cached, found := cache.Load[checkpoint](r.cache, r.cacheName)
	if found && r.hasRunsOf(ctx, cached) {
		laterRuns, err := r.runsAfter(ctx, cached.UpTo)
		if err != nil || !slices.ContainsFunc(laterRuns, cached.hasBuildOf) {
			return cached, laterRuns, err
		}
	}
	allRuns, err := r.runsAfter(ctx, beforeAllRuns)
	return checkpoint{Past: history.NewPast(), UpTo: beforeAllRuns}, allRuns, err
}

// hasRunsOf reports whether the store's runs up to a checkpoint's time are those that it was made from.
func (r pastReader) hasRunsOf(ctx context.Context, c checkpoint) bool {
	digest, err := r.digestUpTo(ctx, c.UpTo)
	return err == nil && digest == c.RunsDigest
}

func (r pastReader) runsAfter(ctx context.Context, after int64) ([]history.Run, error) {
	const query = "SELECT id, run, NULL FROM runs WHERE suite IN (?, '') AND started_at > ?"
	return readRuns(ctx, r.tx, query, r.suite.ID, after)
}

// digestUpTo identifies the runs that started up to a time. Their IDs are enough, since each is a digest
// of its run. So SQLite reads only the index, and gives them in the order of the index.
func (r pastReader) digestUpTo(ctx context.Context, upTo int64) ([sha256.Size]byte, error) {
	const query = "SELECT group_concat(id, '') FROM runs WHERE suite IN (?, '') AND started_at <= ?"
	var ids []byte
	err := r.tx.QueryRowContext(ctx, query, r.suite.ID, upTo).Scan(&ids)
	return sha256.Sum256(ids), err
}

// countSettled returns how many of the runs, which are oldest first, can join a checkpoint.
// A checkpoint parts neither the runs of one build, nor runs that started at the same moment.
// It returns zero if the runs are too few to be worth it.
func countSettled(runs []history.Run) int {
	lastOfBuild := map[history.BuildKey]int{}
	for i, run := range runs {
		lastOfBuild[run.BuildKey()] = i
	}

	settled := 0
	lastOfBuildsSoFar := 0
	for i := range len(runs) - unsettledRuns {
		lastOfBuildsSoFar = max(lastOfBuildsSoFar, lastOfBuild[runs[i].BuildKey()])
		canEndHere := lastOfBuildsSoFar == i && runs[i].StartedAt.Before(runs[i+1].StartedAt)
		if canEndHere && i >= unsettledRuns {
			settled = i + 1
		}
	}
	return settled
}
