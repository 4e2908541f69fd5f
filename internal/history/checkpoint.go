package history

// This file lets a decision read only the newest runs of a store, and take the rest from the user's cache.

import (
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/cisave/cisave/internal/cache"
)

// unsettledRuns is the number of newest runs that stay out of a checkpoint, since jobs that began among them
// may still be running. It is also the fewest runs for which a checkpoint is worth writing again.
const unsettledRuns = 12

// Extent names the runs of a suite, and those that teach every suite, that started up to some time.
// The zero value names none.
type Extent struct {
	// UpTo is when the last of the runs started, in Unix nanoseconds.
	UpTo   int64
	Digest RunsDigest
}

// RunsDigest identifies a set of runs, in any order. Their IDs are enough, since each is a digest of its run.
type RunsDigest uint64

// Add takes in one more run.
func (d *RunsDigest) Add(runID string) { *d += RunsDigest(xxhash.Sum64String(runID)) }

// HasExactly reports whether the extent's runs are those with the given IDs.
func (e Extent) HasExactly(runIDs []string) bool {
	var digest RunsDigest
	for _, id := range runIDs {
		digest.Add(id)
	}
	return digest == e.Digest
}

// Unfolded is what a store has after an [Extent].
type Unfolded struct {
	// Runs is oldest first.
	Runs []Run
	Log  FileLog
	// Resumed is false if the extent is zero, or if the store's runs up to that time are others.
	// Runs then has them all.
	Resumed bool
}

// checkpoint is the past of an extent. It holds for as long as the store has exactly those runs up to that time, and
// no later run belongs to one of their builds. It is cached with encoding/gob, so every field is exported.
type checkpoint struct {
	Past   Past
	Extent Extent
	// BuildHashes has a hash of each run's BuildKey, sorted.
	BuildHashes []uint64
}

// extend adds runs, which must be oldest first.
func (c *checkpoint) extend(runs []Run, log FileLog) {
	c.Past.Extend(runs, log)
	c.Extent.UpTo = runs[len(runs)-1].StartedAt.UnixNano()
	for _, run := range runs {
		c.Extent.Digest.Add(run.ID)
		c.BuildHashes = append(c.BuildHashes, buildHash(run))
	}
	slices.Sort(c.BuildHashes)
}

func (c *checkpoint) hasBuildOf(run Run) bool {
	_, found := slices.BinarySearch(c.BuildHashes, buildHash(run))
	return found
}

func buildHash(run Run) uint64 { return xxhash.Sum64String(fmt.Sprintf("%#v", run.BuildKey())) }

// FoldFromCheckpoint returns the past of the runs that readAfter gives. It starts from the checkpoint that the cache
// has under a name, if that still holds, and leaves a newer one there.
func FoldFromCheckpoint(userCache cache.User, name string, readAfter func(Extent) (Unfolded, error)) (Past, error) {
	start, _ := cache.Load[checkpoint](userCache, name)
	later, err := readAfter(start.Extent)
	if err == nil && later.Resumed && slices.ContainsFunc(later.Runs, start.hasBuildOf) {
		later, err = readAfter(Extent{})
	}
	if err != nil {
		return NewPast(), err
	}
	if !later.Resumed {
		start = checkpoint{Past: NewPast()}
	}

	runs := later.Runs
	if settled := countSettled(runs); settled > 0 && !userCache.IsOff() {
		start.extend(runs[:settled], later.Log)
		_ = userCache.Put(name, start) // Without it, the next decision is only slower.
		runs = runs[settled:]
	}
	start.Past.Extend(runs, later.Log)
	return start.Past, nil
}

// countSettled returns how many of the runs, which are oldest first, can join a checkpoint.
// A checkpoint parts neither the runs of one build, nor runs that started at the same moment.
// It returns zero if the runs are too few to be worth it.
func countSettled(runs []Run) int {
	lastOfBuild := map[BuildKey]int{}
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
