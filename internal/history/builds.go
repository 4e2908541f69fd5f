package history

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/job/pipeline"
)

// Build is a verdict on a subject: the shards that failed, or all of them if none did.
type Build struct {
	Runs   []Run
	Failed bool
}

// buildKey is shared by the runs that may add up to one verdict.
type buildKey struct {
	suite, line, subject, build string
	shards                      int
}

func keyOf(run Run) buildKey {
	key := buildKey{run.Suite.ID, run.Line, run.Key(), run.Build, run.Shard.Count}
	if run.Build == "" && run.Shard == (pipeline.Shard{}) {
		key.build = run.ID
	}
	return key
}

// inOrder sorts runs the same way however they were merged. In a tie the failure has the last word.
func inOrder(runs []Run) []Run {
	return slices.SortedFunc(slices.Values(runs), func(a, b Run) int {
		return cmp.Or(a.StartedAt.Compare(b.StartedAt), one(a.Status == Failed)-one(b.Status == Failed), cmp.Compare(a.ID, b.ID))
	})
}

// Builds joins runs into verdicts, oldest first. One failed shard is a verdict;
// a pass needs every shard. It also returns how many builds still lack one.
func Builds(runs []Run) (builds []*Build, incomplete int) {
	type progress struct {
		shards  map[int]Run
		verdict *Build
	}
	open := map[buildKey]*progress{}
	for _, run := range inOrder(runs) {
		if run.Status == Cancelled {
			continue
		}
		key := keyOf(run)
		if open[key] == nil {
			open[key] = &progress{shards: map[int]Run{}}
		}
		p := open[key]
		// In the same attempt this is no retry, but another job under the same name.
		if earlier := p.shards[run.Shard.Index]; earlier.Status != Failed || earlier.Attempt != run.Attempt || run.Attempt == "" {
			p.shards[run.Shard.Index] = run
		}
		shards := slices.SortedFunc(maps.Values(p.shards), func(a, b Run) int { return a.Shard.Index - b.Shard.Index })
		switch {
		case run.Status == Failed && p.verdict != nil && p.verdict.Failed:
			p.verdict.Runs = append(p.verdict.Runs, run)
		case run.Status == Failed:
			p.verdict = &Build{Runs: []Run{run}, Failed: true}
			builds = append(builds, p.verdict)
		case len(shards) >= key.shards && !slices.ContainsFunc(shards, func(run Run) bool { return run.Status == Failed }):
			p.verdict = &Build{Runs: shards}
			builds = append(builds, p.verdict)
		}
	}
	for _, p := range open {
		if p.verdict == nil {
			incomplete++
		}
	}
	return builds, incomplete
}

// First returns a run that speaks for the subject and the plan.
func (b *Build) First() Run { return b.Runs[0] }

// RunIDs returns the IDs of its runs.
func (b *Build) RunIDs() []string {
	ids := make([]string, len(b.Runs))
	for i, run := range b.Runs {
		ids[i] = run.ID
	}
	return ids
}

// Action is Run or Skip only if it is that for every shard.
func (b *Build) Action() infer.Action {
	if slices.ContainsFunc(b.Runs, func(run Run) bool { return run.Action != b.First().Action }) {
		return infer.Partial
	}
	return b.First().Action
}

// Seconds adds up the shards, and reports false if the time of any is unknown.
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
func (b *Build) Failing() (files []string) {
	for _, run := range b.Runs {
		files = append(files, run.Results.Failing...)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// asRun returns what a history learns from the build.
func (b *Build) asRun(files Files) features.Run {
	first := b.First()
	action := b.Action()
	// A pass of unknown files is no pass of the suite.
	passedUnknownFiles := !b.Failed && !first.Imported && first.Tree == ""
	run := features.Run{
		Subject:         first.Key(),
		Line:            first.Line,
		OnPullRequest:   first.PullRequest != 0,
		Time:            first.StartedAt,
		CommittedAt:     first.CommittedAt,
		Skipped:         action == infer.Skip,
		Partial:         action != infer.Skip && (action != infer.Run || passedUnknownFiles),
		Failed:          b.Failed,
		Imported:        first.Imported,
		OnlyTestsFailed: true,
		Tree:            first.Tree,
		Results:         files.Results,
		LeftOut:         files.LeftOut,
		Changed:         files.Changed,
	}
	if first.Plan != nil {
		run.Prediction = first.Plan.Prediction
	}
	cases := map[string]int{}
	for _, shard := range b.Runs {
		run.Stored = append(run.Stored, features.StoredRun{ID: shard.ID, Follower: shard.Follower})
		run.OnlyTestsFailed = run.OnlyTestsFailed && shard.Results.OnlyTestsFailed
		run.Recovered = append(run.Recovered, shard.Results.Recovered...)
		maps.Copy(cases, shard.Results.Cases)
	}
	for _, file := range b.Failing() {
		run.FailingTests = append(run.FailingTests, &datasets.TestFile{Path: file, Cases: cases[file]})
	}
	return run
}

// Fold returns what the builds of one suite have shown.
func Fold(builds []*Build, log FileLog) *features.History {
	history := &features.History{}
	for _, build := range builds {
		history.Observe(build.asRun(log.Of(build)))
	}
	return history
}
