package eval

import (
	"fmt"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
)

// This file compares batching the default branch's pushes with the gate, and with the two together.

// batchTrial is one row of that comparison. Without a gate, no build is skipped and no branch is reduced.
type batchTrial struct {
	gate  infer.GateSetting
	batch replay.Batch
}

// batchTrials starts with running every push. The gate is that of the first watched setting, if there is one.
func (e Experiment) batchTrials() []batchTrial {
	if len(e.Batches) == 0 {
		return nil
	}
	gates := slices.Concat([]infer.GateSetting{{}}, e.Watched[:min(1, len(e.Watched))])
	var trials []batchTrial
	for _, gate := range gates {
		for _, batch := range slices.Concat([]replay.Batch{{}}, e.Batches) {
			trials = append(trials, batchTrial{gate: gate, batch: batch})
		}
	}
	return trials
}

func (r *Replayer) replayBatches(project *datasets.Project) []replay.Result {
	var results []replay.Result
	for _, trial := range r.experiment.batchTrials() {
		conditions := r.experiment.Conditions
		conditions.Batch = trial.batch
		conditions.Watched = nil
		if trial.gate.Gate == infer.NoGate {
			conditions.Reduce = nil
		}
		results = append(results, replay.Builds(r.engine, project, []infer.GateSetting{trial.gate}, conditions)[0])
	}
	return results
}

// BatchMetrics is what one way of testing the default branch did to it. Its numbers are medians over the projects.
type BatchMetrics struct {
	// Setting names the gate, and is empty without one.
	Setting string `json:"setting"`
	// These are zero if each push that runs is tested alone.
	Pushes      int     `json:"pushes"`
	WaitSeconds float64 `json:"wait_seconds"`

	// These are shares of the default branch's builds and of their time, after all searches and scheduled runs.
	SavedBuilds   Number `json:"saved_builds"`
	SavedDuration Number `json:"saved_duration"`
	// Named is the share of the times that the branch began to fail for which a build was blamed.
	// The others were skipped, and were over before anything ran.
	Named Number `json:"named_breakages"`
	// These are the minutes from a blamed build's push until it is named: a project's median, and its 90th percentile.
	MedianDelay Number `json:"median_delay_minutes"`
	P90Delay    Number `json:"p90_delay_minutes"`
}

// Name describes the way of testing.
func (m BatchMetrics) Name() string {
	batch := fmt.Sprintf("batches of %d within %s", m.Pushes, shortDuration(m.WaitSeconds))
	switch {
	case m.Pushes == 0 && m.Setting == "":
		return "every push"
	case m.Pushes == 0:
		return m.Setting
	case m.Setting == "":
		return batch
	default:
		return m.Setting + " and " + batch
	}
}

func shortDuration(seconds float64) string {
	duration := time.Duration(seconds * float64(time.Second))
	if duration%time.Hour == 0 {
		return fmt.Sprintf("%v h", duration.Hours())
	}
	return fmt.Sprintf("%v min", duration.Minutes())
}

// batchMetrics takes each project's [Durations].
func (r *Result) batchMetrics(durations [][]float64) []BatchMetrics {
	var all []BatchMetrics
	for t, trial := range r.batchTrials() {
		projects := make([]BatchMetrics, len(r.Projects))
		for p, project := range r.Projects {
			projects[p] = measureDefaultBranch(project, durations[p], r.ProjectResults[p].Batches[t])
		}
		metrics := BatchMetrics{
			Pushes:        trial.batch.Size,
			WaitSeconds:   trial.batch.Wait.Seconds(),
			SavedBuilds:   Median(Values(projects, func(m BatchMetrics) Number { return m.SavedBuilds })),
			SavedDuration: Median(Values(projects, func(m BatchMetrics) Number { return m.SavedDuration })),
			Named:         Median(Values(projects, func(m BatchMetrics) Number { return m.Named })),
			MedianDelay:   Median(Values(projects, func(m BatchMetrics) Number { return m.MedianDelay })),
			P90Delay:      Median(Values(projects, func(m BatchMetrics) Number { return m.P90Delay })),
		}
		if trial.gate.Gate != infer.NoGate {
			metrics.Setting = trial.gate.String()
		}
		all = append(all, metrics)
	}
	return all
}

// measureDefaultBranch returns the numbers of one project.
func measureDefaultBranch(project *datasets.Project, durations []float64, result replay.Result) BatchMetrics {
	branch := project.DefaultBranch()
	pushedAt := replay.DecidedAt(project)
	var builds, seconds Ratio
	var delays []float64
	breakages := 0
	isFailing := false
	for i, cost := range CostsOf(project, durations, result, true) {
		build := project.Builds[i]
		if build.Line() != branch || cost.Uncounted {
			continue
		}
		if build.Failed && !isFailing {
			breakages++
		}
		isFailing = build.Failed

		runs, knownAt := runsOf(cost, result.Batched[i], pushedAt[i])
		builds.Whole++
		builds.Part += float64(1 - runs)
		seconds.Whole += cost.Seconds
		seconds.Part += float64(1-runs) * cost.Seconds
		if search := cost.Search; search != nil {
			builds.Part -= float64(search.Builds)
			seconds.Part -= search.Seconds
			delays = append(delays, knownAt.Sub(pushedAt[search.Culprit]).Minutes()+search.Seconds/60)
		}
	}

	return BatchMetrics{
		SavedBuilds:   builds.Share(),
		SavedDuration: seconds.Share(),
		Named:         Number(float64(len(delays)) / float64(breakages)),
		MedianDelay:   Median(delays),
		P90Delay:      ninetiethPercentile(delays),
	}
}

// runsOf returns how often a build ran, and when its outcome was known if it was.
func runsOf(cost BuildCost, batched replay.Batched, pushedAt time.Time) (runs int, knownAt time.Time) {
	duration := time.Duration(cost.Seconds * float64(time.Second))
	switch {
	case !batched.KnownAt.IsZero():
		return batched.Runs, batched.KnownAt
	case !cost.Skipped:
		return 1, pushedAt.Add(duration)
	case cost.hasRun():
		return 1, cost.RanLateAt.Add(duration)
	default:
		return 0, time.Time{}
	}
}

func ninetiethPercentile(values []float64) Number {
	sorted := sortedDefined(values)
	if len(sorted) == 0 {
		return Undefined()
	}
	return Number(stat.Quantile(0.9, stat.Empirical, sorted, nil))
}
