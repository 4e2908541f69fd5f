package history

import (
	"slices"
	"time"
)

// listedSharedPasses is how many full passes outside pull requests Past.Traced lists.
const listedSharedPasses = 50

// TracedBuild is a pass in which every shard recorded a trace. A store may have dropped the traces since.
type TracedBuild struct {
	Subject
	RanAt time.Time
	// Full means that the whole suite ran.
	Full bool
	// TraceIDs has one ID for each shard, in their order.
	TraceIDs []string
	// Followers holds the jobs that made the pass by following a plan, sorted. It is nil if any followed none.
	Followers []string
	// FailedOn holds the lines of the pull requests on which the same subject has failed since.
	FailedOn []string
}

// TracesFor returns the builds that may vouch on a line, newest first.
// Those are the full passes outside pull requests, and any pass on the line itself.
func (p Past) TracesFor(line string) []TracedBuild {
	var builds []TracedBuild
	for _, build := range slices.Backward(p.Traced) {
		mayVouch := build.isShared() || build.Line == line
		if mayVouch && !slices.Contains(build.FailedOn, line) {
			builds = append(builds, build)
		}
	}
	return builds
}

// isShared reports whether the build vouches on every line.
func (t *TracedBuild) isShared() bool { return t.Full && t.PullRequest == 0 }

// observeTraces brings Traced up to date with the next build.
func (p *Past) observeTraces(build *Build) {
	if build.Failed {
		p.withdrawTraces(build.First())
		return
	}
	lacksTrace := func(run Run) bool { return !run.HasUsableTrace() }
	if slices.ContainsFunc(build.Runs, lacksTrace) {
		return
	}

	// The list is cut after each build, so that it does not depend on where a checkpoint was made.
	p.Traced = append(p.Traced, build.traced())
	all := p.Traced
	p.Traced = all[:0]
	for i, worth := range appraise(all, listedSharedPasses) {
		if worth != worthless {
			p.Traced = append(p.Traced, all[i])
		}
	}
}

// withdrawTraces keeps the passes of a subject from vouching wherever a later failure of it counts.
// A pull request's failure counts only on its own line.
func (p *Past) withdrawTraces(failure Run) {
	if failure.Imported {
		return
	}
	key := failure.Key()
	kept := p.Traced[:0]
	for _, build := range p.Traced {
		// A trace vouches by content, so another commit of the same files is the same subject.
		isSameSubject := build.Key() == key || build.Tree == failure.Tree
		if isSameSubject && (failure.PullRequest == 0 || build.Line == failure.Line) {
			continue
		}
		if isSameSubject && !slices.Contains(build.FailedOn, failure.Line) {
			build.FailedOn = append(build.FailedOn, failure.Line)
		}
		kept = append(kept, build)
	}
	p.Traced = kept
}

func (b *Build) traced() TracedBuild {
	first := b.First()
	traced := TracedBuild{Subject: first.Subject, RanAt: first.StartedAt, Full: b.IsFullPass()}
	var followers []string
	for _, run := range b.Runs {
		traced.TraceIDs = append(traced.TraceIDs, run.TraceID)
		followers = append(followers, run.Follower)
	}
	if !slices.Contains(followers, "") {
		slices.Sort(followers)
		traced.Followers = slices.Compact(followers)
	}
	return traced
}
