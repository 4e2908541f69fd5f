package status

import (
	"cmp"
	"slices"
	"time"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/binomial"
	"github.com/cisave/cisave/internal/history"
)

// Summary is what cisave has done for one suite.
type Summary struct {
	Suite history.Suite `json:"suite"`
	// Name is the suite's label, with the start of its ID if another suite has the same. [NewReport] fills it in.
	Name string `json:"name"`
	// Wrapped means that a wrapper starts it, so that its times are a part of another suite's.
	Wrapped bool `json:"wrapped,omitempty"`
	// These count builds. A failed one is also full or partial, and an incomplete one lacks a shard.
	Full       int `json:"full"`
	Partial    int `json:"partial"`
	Skipped    int `json:"skipped"`
	Failed     int `json:"failed"`
	Imported   int `json:"imported"`
	Incomplete int `json:"incomplete"`
	// Cancelled counts jobs.
	Cancelled int `json:"cancelled"`

	SpentSeconds float64 `json:"spent_seconds"`
	// SavedSeconds is an estimate, less the time that deciding and tracing have added. It can be negative.
	SavedSeconds float64 `json:"saved_seconds"`
	// Unpriced counts the reduced builds that add nothing to SavedSeconds,
	// since the runner's own cache may have saved as much.
	Unpriced int `json:"unpriced"`
	// WouldSaveSeconds is the time that audits and observations spent on what would have been left out.
	WouldSaveSeconds float64 `json:"would_save_seconds"`

	// Guards has the most frequent first.
	Guards []GuardCount `json:"guards"`
	// Doubts counts the changes that could not be judged, and Unbounded those that could affect any test.
	Doubts    int    `json:"doubts"`
	Unbounded int    `json:"unbounded"`
	Misses    Misses `json:"misses"`
	// Weeks is oldest first. It lacks those without a build.
	Weeks []Week `json:"weeks"`
	// FullRuns counts the full builds by their main cause, the most costly first.
	FullRuns []Cause `json:"full_runs"`
	// FileSeconds holds the time of each test file in the last full pass.
	FileSeconds map[string]float64 `json:"-"`
	// Flaky has the most frequent first. Only [NewReport] fills it in, since that takes the runs' details.
	Flaky []FlakyTest `json:"flaky_tests"`
}

// GuardCount is the number of builds in which a guard fired.
type GuardCount struct {
	Name   infer.GuardName `json:"name"`
	Builds int             `json:"builds"`
}

// Misses estimates the share of new failures that cisave lets through.
type Misses struct {
	// Checked counts the audited and observed builds that could have been reduced.
	Checked int `json:"checked"`
	// Failed counts those of them that failed, and Missed the failures that a reduced build would not have shown.
	Failed int `json:"failed"`
	Missed int `json:"missed"`
	// Rate and its 95% interval are nil while there are fewer than MinFailures.
	Rate     *float64    `json:"rate"`
	Interval *[2]float64 `json:"interval"`
}

// MinFailures is the least evidence for a rate. With fewer, even no miss at all leaves room for one in four.
const MinFailures = 10

// Summarise sums up the runs of one suite. They must be oldest first, and there must be at least one.
func Summarise(runs []history.Run, log history.FileLog) Summary {
	builds, incomplete := history.Builds(runs)
	summary := Summary{
		Suite: runs[len(runs)-1].Suite, Wrapped: runs[len(runs)-1].Wrapped, Incomplete: incomplete,
		Guards: []GuardCount{}, Weeks: []Week{}, FullRuns: []Cause{},
	}
	for _, run := range runs {
		if run.Imported {
			continue
		}
		summary.addSaved(run.StartedAt, -run.AddedSeconds())
		if run.Status == history.Cancelled {
			summary.Cancelled++
		}
	}

	var usual baseline
	for _, build := range builds {
		if build.First().Imported {
			summary.Imported++
			continue
		}
		summary.countOutcome(build)
		summary.countTime(build, log, &usual)
		if build.Action() == infer.Run {
			summary.countFullRun(build)
		}
		if plan := build.First().Plan; plan != nil {
			summary.countCauses(plan)
			if measuresMisses(plan) {
				summary.countAudit(build)
			}
		}
	}
	if passes := usual.passes; len(passes) > 0 {
		summary.FileSeconds = passes[len(passes)-1].fileSeconds
	}
	SortCauses(summary.FullRuns)
	slices.SortStableFunc(summary.Guards, func(a, b GuardCount) int {
		return cmp.Or(cmp.Compare(b.Builds, a.Builds), cmp.Compare(a.Name, b.Name))
	})
	summary.Misses.estimateRate()
	return summary
}

// Builds counts those that are complete, and were neither cancelled nor imported.
func (s *Summary) Builds() int { return s.Full + s.Partial + s.Skipped }

func (s *Summary) countOutcome(build *history.Build) {
	switch build.Action() {
	case infer.Run:
		s.Full++
	case infer.Partial:
		s.Partial++
	case infer.Skip:
		s.Skipped++
	}
	if build.Failed {
		s.Failed++
	}
}

// countTime adds a full pass to the baseline, and compares a reduced pass with it.
func (s *Summary) countTime(build *history.Build, log history.FileLog, usual *baseline) {
	seconds, known := build.Seconds()
	s.SpentSeconds += seconds
	week := WeekOf(&s.Weeks, build.First().StartedAt)
	week.Builds++
	week.SpentSeconds += seconds
	for _, run := range build.Runs {
		week.SpentSeconds += run.DecidingSeconds
	}
	if build.Action() != infer.Run {
		week.Reduced++
	}
	// A failure may stop early, so its time says nothing of what was saved.
	if build.Failed || !known {
		return
	}
	switch {
	case build.Action() == infer.Run:
		usual.add(build, log.Of(build).Results)
	case build.First().RunnerCaches:
		s.Unpriced++
	case build.First().Plan != nil:
		s.addSaved(build.First().StartedAt, usual.spared(build, log.Of(build).LeftOut))
	}
}

func (s *Summary) addSaved(when time.Time, seconds float64) {
	s.SavedSeconds += seconds
	WeekOf(&s.Weeks, when).SavedSeconds += seconds
}

// countCauses counts what kept a plan from leaving out more.
func (s *Summary) countCauses(plan *history.PlanSummary) {
	if plan.Doubt {
		s.Doubts++
	}
	if plan.Unbounded {
		s.Unbounded++
	}
	for _, name := range plan.Guards {
		position := slices.IndexFunc(s.Guards, func(guard GuardCount) bool { return guard.Name == name })
		if position < 0 {
			position = len(s.Guards)
			s.Guards = append(s.Guards, GuardCount{Name: name})
		}
		s.Guards[position].Builds++
	}
}

// measuresMisses reports whether a plan is that of an audit or an observation which could have been reduced.
//
// Counting builds that are never reduced would flatter the miss rate. So would counting the repeats
// of a failure, which are caught only because the first was seen.
func measuresMisses(plan *history.PlanSummary) bool {
	if plan.Would == "" || plan.Doubt {
		return false
	}
	for _, guard := range plan.Guards {
		switch guard {
		case infer.GuardProtected, infer.GuardCatchUp, infer.GuardOpenFailure, infer.GuardRerun, infer.GuardOff:
			return false
		}
	}
	return true
}

// countAudit counts a failure as missed only if every shard that failed would have missed it.
func (s *Summary) countAudit(build *history.Build) {
	missed := build.Failed
	for _, run := range build.Runs {
		if run.Plan != nil {
			missed = missed && run.Plan.WouldMiss
			s.WouldSaveSeconds += run.Plan.WouldSaveSeconds
		}
	}

	s.Misses.Checked++
	if build.Failed {
		s.Misses.Failed++
	}
	if missed {
		s.Misses.Missed++
	}
}

func (m *Misses) estimateRate() {
	if m.Failed < MinFailures {
		return
	}
	m.Rate = new(float64(m.Missed) / float64(m.Failed))
	m.Interval = new(binomial.Wilson(m.Missed, m.Failed))
}
