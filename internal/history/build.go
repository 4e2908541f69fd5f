package history

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/job/pipeline"
)

// Build is the verdict of a suite on a subject, which may have taken several jobs to reach.
type Build struct {
	// Runs holds the shards that failed, or every shard if none did. It is never empty.
	Runs   []Run
	Failed bool
}

// BuildKey is equal for the runs that may add up to one verdict.
type BuildKey struct {
	suite, line, subject, build string
	shards                      int
}

// BuildKey returns the run's key. A run that is no shard and names no pipeline has a key of its own.
func (r Run) BuildKey() BuildKey {
	key := BuildKey{suite: r.Suite.ID, line: r.Line, subject: r.Key(), build: r.Build, shards: r.Shard.Count}
	if r.Build == "" && r.Shard == (pipeline.Shard{}) {
		key.build = r.ID
	}
	return key
}

// Builds joins runs, in any order, into verdicts, oldest first. One failed shard is a verdict, but a pass needs
// every shard. A retry that passes after a failure is a further verdict. Cancelled runs are ignored.
// It also returns how many builds still lack a shard.
func Builds(runs []Run) (builds []*Build, incomplete int) {
	byKey := map[BuildKey]*buildProgress{}
	for _, run := range OldestFirst(runs) {
		if run.Status == Cancelled {
			continue
		}
		key := run.BuildKey()
		progress := byKey[key]
		if progress == nil {
			progress = &buildProgress{shards: map[int]Run{}}
			byKey[key] = progress
		}
		if verdict := progress.add(run); verdict != nil {
			builds = append(builds, verdict)
		}
	}

	for _, progress := range byKey {
		if progress.verdict == nil {
			incomplete++
		}
	}
	return builds, incomplete
}

// buildProgress follows the runs that have one BuildKey.
type buildProgress struct {
	// shards holds the run that counts for each shard's index.
	shards map[int]Run
	// verdict is the latest one, or nil.
	verdict *Build
}

// add takes the next run. It returns the new verdict that the run brings about, or nil.
func (p *buildProgress) add(run Run) *Build {
	// A second run in the same attempt is no retry, but another job under the same name. It undoes no failure.
	earlier := p.shards[run.Shard.Index]
	failedInThisAttempt := earlier.hasFailed() && run.Attempt != "" && earlier.Attempt == run.Attempt
	if !failedInThisAttempt {
		p.shards[run.Shard.Index] = run
	}

	if run.hasFailed() {
		if p.verdict != nil && p.verdict.Failed {
			p.verdict.Runs = append(p.verdict.Runs, run)
			return nil
		}
		p.verdict = &Build{Runs: []Run{run}, Failed: true}
		return p.verdict
	}

	shards := slices.SortedFunc(maps.Values(p.shards), compareShards)
	if len(shards) < run.Shard.Count || slices.ContainsFunc(shards, Run.hasFailed) {
		return nil
	}
	p.verdict = &Build{Runs: shards}
	return p.verdict
}

func compareShards(a, b Run) int { return cmp.Compare(a.Shard.Index, b.Shard.Index) }

// First returns the run from which the build's subject and plan are read.
func (b *Build) First() Run { return b.Runs[0] }

// RunIDs returns the IDs of the build's runs.
func (b *Build) RunIDs() []string {
	ids := make([]string, len(b.Runs))
	for i, run := range b.Runs {
		ids[i] = run.ID
	}
	return ids
}

// Action returns the action of every shard, or Partial if they differ.
func (b *Build) Action() infer.Action {
	action := b.Runs[0].Action
	for _, run := range b.Runs[1:] {
		if run.Action != action {
			return infer.Partial
		}
	}
	return action
}

// IsFullPass reports whether cisave itself saw the whole suite pass.
func (b *Build) IsFullPass() bool {
	return !b.Failed && b.Action() == infer.Run && !b.First().Imported
}

// Seconds adds up the shards' times. It returns zero and false if the time of any is unknown.
func (b *Build) Seconds() (seconds float64, known bool) {
	for _, run := range b.Runs {
		if run.Seconds == nil {
			return 0, false
		}
		seconds += *run.Seconds
	}
	return seconds, true
}

// Failing returns the test files that failed, sorted.
func (b *Build) Failing() []string {
	var files []string
	for _, run := range b.Runs {
		files = append(files, run.Results.Failing...)
	}
	slices.Sort(files)
	return slices.Compact(files)
}
