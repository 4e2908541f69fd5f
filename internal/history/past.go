package history

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/memo"
)

// Past is all that a decision needs of a suite's runs.
type Past struct {
	History *features.History
	// Recent holds what the latest builds tested, oldest first.
	Recent []Subject
	// LastPassed is what last passed in full, if anything has. CommitPassed means that some such run had nothing uncommitted.
	LastPassed   *Subject
	CommitPassed bool
}

const recentBuilds = 500

func (p *Past) add(runs []Run, log FileLog) {
	builds, _ := Builds(runs)
	for _, build := range builds {
		p.History.Observe(build.asRun(log.Of(build)))
		first := build.First()
		p.Recent = append(p.Recent, first.Subject)
		if !build.Failed && build.Action() == infer.Run && !first.Imported {
			p.LastPassed = &first.Subject
			p.CommitPassed = p.CommitPassed || first.Uncommitted == ""
		}
	}
	p.Recent = p.Recent[max(0, len(p.Recent)-recentBuilds):]
}

// checkpoint is the Past of the runs that started up to a time. It holds while
// the store has exactly those, and no later run belongs to one of their builds.
type checkpoint struct {
	past   Past
	upTo   int64
	digest [sha256.Size]byte
	// builds has a hash of each buildKey, sorted.
	builds []uint64
}

func newCheckpoint() *checkpoint {
	return &checkpoint{past: Past{History: &features.History{}}, upTo: math.MinInt64}
}

func buildHash(run Run) uint64 { return xxhash.Sum64String(fmt.Sprintf("%#v", keyOf(run))) }

func (c *checkpoint) hasBuildOf(run Run) bool {
	_, found := slices.BinarySearch(c.builds, buildHash(run))
	return found
}

// unsettledRuns stay out of a checkpoint, since jobs that began among them may still be running.
const unsettledRuns = 12

// settled returns how many of the runs, oldest first, can join a checkpoint. It is zero if they are too few to be worth it.
func settled(runs []Run) (count int) {
	last := map[buildKey]int{}
	for i, run := range runs {
		last[keyOf(run)] = i
	}
	open := 0
	for i := 0; i < len(runs)-unsettledRuns; i++ {
		open = max(open, last[keyOf(runs[i])])
		if open == i && i >= unsettledRuns && runs[i].StartedAt.Before(runs[i+1].StartedAt) {
			count = i + 1
		}
	}
	return count
}

// Past folds a suite's runs and those that teach every suite. With a cache, the work follows the number of new ones.
func (s *SQLite) Past(ctx context.Context, suite Suite, cache memo.Cache) (Past, error) {
	tx, err := s.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return Past{}, s.named(err)
	}
	defer func() { _ = tx.Rollback() }() // It wrote nothing.
	path, _ := filepath.Abs(s.path)
	name := fmt.Sprint("past ", path, " ", suite.ID)
	c, later, err := resume(ctx, tx, suite, memo.Load[checkpoint](cache, name))
	if err != nil {
		return Past{}, s.named(err)
	}
	log, err := readFileLog(ctx, tx, suite, c.upTo)
	if count := settled(later); err == nil && count > 0 && cache != "" {
		c.past.add(later[:count], log)
		for _, run := range later[:count] {
			c.builds = append(c.builds, buildHash(run))
			c.upTo = run.StartedAt.UnixNano()
		}
		slices.Sort(c.builds)
		c.digest, err = digestUpTo(ctx, tx, suite, c.upTo)
		if err == nil {
			memo.Save(cache, name, c)
		}
		later = later[count:]
	}
	c.past.add(later, log)
	return c.past, s.named(err)
}

// resume returns a checkpoint that holds, and the runs after it. The one given may be nil.
func resume(ctx context.Context, tx *sql.Tx, suite Suite, c *checkpoint) (*checkpoint, []Run, error) {
	if c == nil {
		c = newCheckpoint()
	} else if digest, err := digestUpTo(ctx, tx, suite, c.upTo); err != nil || digest != c.digest {
		c = newCheckpoint()
	}
	later, err := readRuns(ctx, tx, "SELECT id, run, NULL FROM runs WHERE suite IN (?, '') AND started_at > ?", suite.ID, c.upTo)
	if err == nil && len(c.builds) > 0 && slices.ContainsFunc(later, c.hasBuildOf) {
		return resume(ctx, tx, suite, nil)
	}
	return c, later, err
}

// digestUpTo reads only the index, whose order it keeps. A run's ID is a digest of its content.
func digestUpTo(ctx context.Context, tx *sql.Tx, suite Suite, upTo int64) ([sha256.Size]byte, error) {
	var ids []byte
	err := tx.QueryRowContext(ctx, "SELECT group_concat(id, '') FROM runs WHERE suite IN (?, '') AND started_at <= ?", suite.ID, upTo).Scan(&ids)
	return sha256.Sum256(ids), err
}
