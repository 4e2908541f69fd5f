package history

import (
	"maps"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
)

// recentBuilds is the greatest length of Past.Recent.
const recentBuilds = 500

// Past is all that a decision needs of a suite's runs. It is cached with encoding/gob, so every field is exported.
type Past struct {
	History *features.History
	// Recent holds what the latest builds tested, oldest first.
	Recent []Subject
	// LastPassed is what last passed in full. It is nil if nothing has.
	LastPassed *Subject
	// PassTimes holds the seconds of the last [BaselinePasses] full passes, without tracing.
	PassTimes []float64
	// CommitPassed means that some full pass had no uncommitted files.
	CommitPassed bool
	// Wraps means that the last full pass has started runners for which cisave decided apart.
	Wraps bool
	// Traced holds the latest passes that recorded traces, oldest first. [Past.TracesFor] says where they count.
	Traced []TracedBuild
}

// NewPast returns the past of a suite that has never run.
func NewPast() Past { return Past{History: &features.History{}} }

// PassSeconds returns the time with which a reduced run is compared, or zero if nothing has passed in full.
// It is that of the quickest recent pass, so that one slow pass does not make a saving look larger.
func (p Past) PassSeconds() float64 {
	if len(p.PassTimes) == 0 {
		return 0
	}
	return slices.Min(p.PassTimes)
}

// Fold returns what the runs of one suite have shown. They may be in any order.
func Fold(runs []Run, log FileLog) Past {
	past := NewPast()
	past.Extend(runs, log)
	return past
}

// Extend learns from further runs. They must be later than those that it has seen, and belong to other builds.
func (p *Past) Extend(runs []Run, log FileLog) {
	builds, _ := Builds(runs)
	for _, build := range builds {
		p.History.Observe(build.observation(log.Of(build)))
		p.observeTraces(build)

		subject := build.First().Subject
		p.Recent = append(p.Recent, subject)
		if build.IsFullPass() {
			p.LastPassed = &subject
			p.PassTimes = append(p.PassTimes, build.PlainSeconds())
			p.PassTimes = p.PassTimes[max(0, len(p.PassTimes)-BaselinePasses):]
			p.Wraps = build.First().Wraps
			p.CommitPassed = p.CommitPassed || subject.Uncommitted == ""
		}
	}
	if len(p.Recent) > recentBuilds {
		p.Recent = p.Recent[len(p.Recent)-recentBuilds:]
	}
}

// observation returns what a [features.History] learns from the build.
func (b *Build) observation(files Files) features.Run {
	first := b.First()
	action := b.Action()
	// A pass of unknown files is no pass of the suite.
	passedUnknownFiles := !b.Failed && !first.Imported && first.Tree == ""
	run := features.Run{
		Subject:         first.Key(),
		Line:            first.Line,
		OnPullRequest:   first.PullRequest != 0,
		SameRepository:  first.SameRepository,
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
		run.AlreadyPassed = run.Skipped && first.Plan.AlreadyPassed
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
