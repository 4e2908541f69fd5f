package replay

// This file has the runs of the default branch that start later than their push: scheduled ones, and batches.

import (
	"slices"
	"time"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
)

// scheduledAt is the time of day, in UTC, of the scheduled run.
const scheduledAt = 3 * time.Hour

// defaultBranch is what a cohort has left untested on the default branch. Its times are Unix seconds.
type defaultBranch struct {
	// tip is the place of the branch's latest build.
	tip int
	// scheduled is when the next scheduled run starts. It is never if that run can have nothing to do.
	scheduled int64
	// waiting holds the pushes of the next batch, which starts at batchDue unless it fills up first.
	// Cohorts share it, so it is never changed in place.
	waiting  []waitingPush
	batchDue int64
}

type waitingPush struct {
	build int
	// run is what the history would learn if the push ran alone.
	run features.Run
}

func newDefaultBranch() defaultBranch { return defaultBranch{scheduled: never, batchDue: never} }

// nextScheduledRun returns the first one after a time.
func nextScheduledRun(now int64) int64 {
	const day = 24 * time.Hour
	if now == never {
		return never
	}
	return time.Unix(now, 0).Add(-scheduledAt).Truncate(day).Add(day + scheduledAt).Unix()
}

// runTimers starts the runs that are due before a time.
func (r *buildReplay) runTimers(current *cohort, now int64) {
	branch := &current.branch
	for min(branch.batchDue, branch.scheduled) < now {
		if branch.batchDue <= branch.scheduled {
			r.runBatch(current, branch.batchDue)
		} else {
			r.runScheduled(current)
		}
	}
}

// runScheduled decides without a gate, since no prediction skips a scheduled run.
func (r *buildReplay) runScheduled(current *cohort) {
	tip, at := current.branch.tip, current.branch.scheduled
	current.branch.scheduled = never
	current.advanceTo(at)
	request := r.request(current, tip)
	request.Time = time.Unix(at, 0)
	request.Scheduled = true
	decision := infer.Decide(r.engine.Situation(request, current.history), infer.Policy{Guards: r.Guards})
	if decision.Action == infer.Skip || decision.AlreadyFailed {
		return
	}

	build := r.project.Builds[tip]
	run := fullRun(request, build, r.project.FailingTests(build))
	if current.keepsFootprints {
		run.Footprint = request.Footprint()
	}
	current.add(run, at+r.schedule.seconds[tip])
	for _, setting := range current.settings {
		r.results[setting].Late = append(r.results[setting].Late, LateRun{Build: tip, At: request.Time})
	}
}

// addToBatch has a push wait, and starts the batch if that is then full.
func (r *buildReplay) addToBatch(current *cohort, push waitingPush) {
	branch := &current.branch
	now := r.schedule.decided[push.build]
	branch.waiting = append(slices.Clip(branch.waiting), push)
	branch.batchDue = min(branch.batchDue, now+int64(r.Batch.Wait.Seconds()))
	if len(branch.waiting) >= r.Batch.Size {
		r.runBatch(current, now)
	}
}

func (r *buildReplay) runBatch(current *cohort, at int64) {
	r.bisectBatch(current, current.branch.waiting, at)
	current.branch.waiting = nil
	current.branch.batchDue = never
}

// bisectBatch tests some pushes together, and then each half of them if they fail. It returns when that has ended.
// The pushes are taken to fail together if any of them failed alone, and to take as long as the newest.
func (r *buildReplay) bisectBatch(current *cohort, pushes []waitingPush, start int64) (end int64) {
	newest := pushes[len(pushes)-1]
	end = start + r.schedule.seconds[newest.build]
	for _, setting := range current.settings {
		batched := r.results[setting].Batched
		for _, push := range pushes {
			batched[push.build] = Batched{Runs: batched[push.build].Runs, KnownAt: time.Unix(end, 0)}
		}
		batched[newest.build] = Batched{Runs: batched[newest.build].Runs + 1, KnownAt: time.Unix(end, 0)}
	}

	hasFailed := slices.ContainsFunc(pushes, func(push waitingPush) bool { return push.run.Failed })
	if !hasFailed || len(pushes) == 1 {
		current.add(newest.run, end)
		return end
	}
	half := len(pushes) / 2
	end = r.bisectBatch(current, pushes[:half], end)
	return r.bisectBatch(current, pushes[half:], end)
}
