package eval

import (
	"fmt"
	"math"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval/bootstrap"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/binomial"
)

// Recommendation is a recall of cisave's own gate for one project. It is chosen on the earlier two thirds of the
// project's builds, and checked on the rest, which had no say in the choice.
type Recommendation struct {
	// Target is the share of failing builds that must be seen.
	Target float64 `json:"target"`
	// Recall is nil if the earlier builds have too few failures to choose by. At 1, nothing is predicted.
	Recall  *float64 `json:"recall"`
	Earlier Period   `json:"earlier"`
	Later   Period   `json:"later"`
}

// Period is what a setting did to a stretch of builds.
type Period struct {
	// FirstBuild is the ID of the first of them.
	FirstBuild int64 `json:"first_build"`
	Builds     int   `json:"builds"`
	Failed     int   `json:"failed"`
	// Breakages counts the times that a line began to fail. Unlike failures in a row, they are independent events.
	Breakages int      `json:"breakages"`
	Missed    int      `json:"missed"`
	Saved     Estimate `json:"saved_duration"`
	Seen      Estimate `json:"observed_build_failures"`
	// SeenRemaining leaves out the builds that evidence excused. It is the share that must meet the target.
	SeenRemaining Number `json:"observed_remaining_failures"`
}

// minBreakages is the fewest by which to choose. With fewer, even no miss at all leaves room for one in four.
const minBreakages = 10

// Recommend picks the recall that saved most in a project while it kept the target. It never picks one below the
// target, because a lucky stretch is no promise.
//
// Of the conditions it takes the guards, the branches and the seed.
// An outcome is known only once its build has finished, as in CI.
func Recommend(
	engine *infer.Engine, project *datasets.Project, conditions replay.Conditions, target float64,
) *Recommendation {
	settings := recallsDownTo(target)
	asInCI := replay.Conditions{Guards: conditions.Guards, Reduce: conditions.Reduce, AwaitFinish: true}
	asInCI.Since = conditions.Since
	replayed := replay.Builds(engine, project, settings, asInCI)
	durations := Durations(project)
	period := func(setting, from, to int) Period {
		costs := CostsOf(project, durations, replayed[setting], conditions.Guards.Enabled)
		return newPeriod(project.Builds[from:to], costs[from:to], conditions.Seed)
	}

	first := max(0, slices.Index(replayed[0].Uncounted, false))
	split := first + (len(project.Builds)-first)*2/3
	chosen := 0 // The first setting predicts nothing.
	recommendation := &Recommendation{Target: target, Earlier: period(chosen, first, split)}
	if recommendation.Earlier.Breakages >= minBreakages {
		for s := range settings {
			candidate := period(s, first, split)
			keepsTarget := float64(candidate.SeenRemaining) >= target
			if keepsTarget && candidate.Saved.Value > recommendation.Earlier.Saved.Value {
				recommendation.Earlier = candidate
				chosen = s
			}
		}
		recommendation.Recall = &settings[chosen].Recall
	}
	recommendation.Later = period(chosen, split, len(project.Builds))
	return recommendation
}

// recallsDownTo returns the recalls of the sweep that are above the target, and then the target.
func recallsDownTo(target float64) []infer.GateSetting {
	var settings []infer.GateSetting
	for _, setting := range Sweep(infer.GateCISave) {
		if setting.Recall > target {
			settings = append(settings, setting)
		}
	}
	return append(settings, infer.AtRecall(target))
}

func newPeriod(builds []datasets.Build, costs []BuildCost, seed uint64) Period {
	metrics := measureProject(&datasets.Project{Builds: builds}, costs)
	seen := metrics.ObservedBuildFailures
	period := Period{
		Builds:    metrics.Builds,
		Failed:    metrics.Failed,
		Breakages: metrics.firstFailures,
		Missed:    metrics.Missed,
		Saved:     Estimate{Value: metrics.SavedDuration, Interval: savedInterval(costs, seed)},
		Seen:      Estimate{Value: seen, Interval: seenInterval(seen, metrics.firstFailures)},

		SeenRemaining: metrics.ObservedRemainingFailures,
	}
	if len(builds) > 0 {
		period.FirstBuild = builds[0].ID
	}
	return period
}

// seenInterval takes each breakage for one trial, because failures in a row are seen or missed together.
// The share seen need not be a whole number of trials, so each end rounds it outwards.
func seenInterval(seen Number, breakages int) Interval {
	if breakages == 0 {
		return NoInterval()
	}
	successes := float64(seen) * float64(breakages)
	low := binomial.Wilson(int(math.Floor(successes)), breakages)[0]
	high := binomial.Wilson(int(math.Ceil(successes)), breakages)[1]
	return NewInterval(low, high)
}

// savedInterval resamples blocks of neighbouring builds, because skips come in spells.
func savedInterval(costs []BuildCost, seed uint64) Interval {
	const blockCount = 12
	if len(costs) < blockCount || math.IsNaN(costs[0].Seconds) {
		return NoInterval()
	}
	var blocks [blockCount]Ratio
	for b, cost := range costs {
		if cost.Uncounted {
			continue
		}
		block := &blocks[b*blockCount/len(costs)]
		block.Part += cost.Saved()
		block.Whole += cost.Seconds
	}

	shares := bootstrap.Repeat(seed, func(sampler bootstrap.Sampler) float64 {
		var saved Ratio
		for b := range sampler.Indices(blockCount) {
			saved.Part += blocks[b].Part
			saved.Whole += blocks[b].Whole
		}
		return float64(saved.Share())
	})
	return NewInterval(bootstrap.TrimmedInterval(shares))
}

// Text puts the recommendation in words: a summary, and the details that back it, if there are any.
func (r *Recommendation) Text() (summary string, details []string) {
	target := Number(r.Target).Percent()
	if r.Recall == nil {
		const format = "no recommendation: the first %d builds broke %d times, and a choice needs %d; " +
			"keep the default, or run with --observe for longer"
		return fmt.Sprintf(format, r.Earlier.Builds, r.Earlier.Breakages, minBreakages), nil
	}
	if *r.Recall == 1 {
		const format = "recommended: --threshold 0, which skips no build on a prediction; " +
			"in the first %d builds, no recall saved time and saw %s of failures"
		return fmt.Sprintf(format, r.Earlier.Builds, target), nil
	}

	summary = fmt.Sprintf("recommended, to see %s of failing builds: --select all --recall %v", target, *r.Recall)
	details = []string{
		fmt.Sprintf("chosen on the first %d builds: %s", r.Earlier.Builds, r.Earlier),
		fmt.Sprintf("checked on the last %d builds: %s", r.Later.Builds, r.Later),
	}
	if float64(r.Later.SeenRemaining) < r.Target {
		details = append(details, "the check fell short of the target; to be safer, raise --target")
	}
	details = append(details, "intervals are at 95%, and an outcome counts only once its build has finished")
	return summary, details
}

// String says what was saved and seen.
func (p Period) String() string {
	text := fmt.Sprintf("saved %s, and saw %s of %d failures", p.Saved.Percent(), p.Seen.Percent(), p.Failed)
	if p.SeenRemaining.Defined() && p.SeenRemaining != p.Seen.Value {
		text += fmt.Sprintf(", or %s of those that evidence did not excuse", p.SeenRemaining.Percent())
	}
	return text
}
