package history

import (
	"cmp"
	"slices"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/binomial"
)

// Summary is what cisave has done for one suite.
type Summary struct {
	Suite Suite `json:"suite"`
	// These count builds. A failed one is also full or partial.
	Full       int `json:"full"`
	Partial    int `json:"partial"`
	Skipped    int `json:"skipped"`
	Failed     int `json:"failed"`
	Imported   int `json:"imported"`
	Incomplete int `json:"incomplete"`
	// Cancelled counts jobs.
	Cancelled int `json:"cancelled"`

	SpentSeconds float64 `json:"spent_seconds"`
	// SavedSeconds is an estimate, net of deciding. It can be negative.
	SavedSeconds float64 `json:"saved_seconds"`
	// Unpriced counts the reduced builds that add nothing to it, since the runner's own cache may have saved as much.
	Unpriced int `json:"unpriced"`
	// WouldSaveSeconds is the time that audits and observations spent on what would have been left out.
	WouldSaveSeconds float64 `json:"would_save_seconds"`

	// Guards has the most frequent first. Doubts and Unbounded count the other causes of full runs.
	Guards    []GuardCount `json:"guards"`
	Doubts    int          `json:"doubts"`
	Unbounded int          `json:"unbounded"`
	Misses    Misses       `json:"misses"`
	// Flaky is left to the caller, since it takes the runs' details.
	Flaky []FlakyTest `json:"flaky_tests"`
}

// GuardCount is the number of builds in which a guard fired.
type GuardCount struct {
	Name   infer.GuardName `json:"name"`
	Builds int             `json:"builds"`
}

// Misses estimates the share of new failures that cisave lets through.
type Misses struct {
	// Checked counts the audited and observed builds that could have been reduced, and Failed those of them that failed.
	Checked int `json:"checked"`
	Failed  int `json:"failed"`
	Missed  int `json:"missed"`
	// Rate and its 95% interval are nil while there are fewer than MinFailures.
	Rate     *float64    `json:"rate"`
	Interval *[2]float64 `json:"interval"`
}

// MinFailures is the least evidence for a rate. With fewer, even no miss at all leaves room for one in four.
const MinFailures = 10

// Summarise sums up the runs of one suite.
func Summarise(runs []Run, log FileLog) Summary {
	s := Summary{Suite: runs[len(runs)-1].Suite, Guards: []GuardCount{}}
	for _, run := range runs {
		s.SavedSeconds -= run.DecidingSeconds
		if run.Status == Cancelled {
			s.Cancelled++
		}
	}
	var builds []*Build
	builds, s.Incomplete = Builds(runs)
	var usual baseline
	for _, build := range builds {
		if build.First().Imported {
			s.Imported++
			continue
		}
		s.count(build)
		seconds, known := build.Seconds()
		s.SpentSeconds += seconds
		// A failure may stop early, and so is no measure of anything.
		switch {
		case build.Failed || !known:
		case build.Action() == infer.Run:
			usual.add(seconds, log.Of(build).Results)
		case build.First().RunnerCaches:
			s.Unpriced++
		case build.First().Plan != nil:
			s.SavedSeconds += usual.saving(build.Action(), seconds, log.Of(build).LeftOut)
		}
	}
	slices.SortStableFunc(s.Guards, func(a, b GuardCount) int { return cmp.Or(b.Builds-a.Builds, cmp.Compare(a.Name, b.Name)) })
	if m := &s.Misses; m.Failed >= MinFailures {
		m.Rate = new(float64(m.Missed) / float64(m.Failed))
		m.Interval = new(binomial.Wilson(m.Missed, m.Failed))
	}
	return s
}

func (s *Summary) count(build *Build) {
	*map[infer.Action]*int{infer.Run: &s.Full, infer.Partial: &s.Partial, infer.Skip: &s.Skipped}[build.Action()]++
	s.Failed += one(build.Failed)
	plan := build.First().Plan
	if plan == nil {
		return
	}
	s.Doubts += one(plan.Doubt)
	s.Unbounded += one(plan.Unbounded)
	for _, name := range plan.Guards {
		position := slices.IndexFunc(s.Guards, func(g GuardCount) bool { return g.Name == name })
		if position < 0 {
			position = len(s.Guards)
			s.Guards = append(s.Guards, GuardCount{Name: name})
		}
		s.Guards[position].Builds++
	}
	// Counting builds that are never reduced would flatter the rate. So would
	// repeats of a failure, which are caught only because the first was seen.
	alwaysRuns := []infer.GuardName{infer.GuardProtected, infer.GuardOpenFailure, infer.GuardRerun, infer.GuardOff}
	if plan.Would == "" || plan.Doubt || slices.ContainsFunc(plan.Guards, func(name infer.GuardName) bool { return slices.Contains(alwaysRuns, name) }) {
		return
	}
	missed := build.Failed
	for _, run := range build.Runs {
		if run.Plan != nil {
			missed = missed && run.Plan.WouldMiss
			s.WouldSaveSeconds += run.Plan.WouldSaveSeconds
		}
	}
	s.Misses.Checked, s.Misses.Failed, s.Misses.Missed = s.Misses.Checked+1, s.Misses.Failed+one(build.Failed), s.Misses.Missed+one(missed)
}

func one(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
