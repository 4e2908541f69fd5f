package eval

import (
	"math"
	"slices"

	"github.com/cisave/cisave/datasets"
)

// ProjectMetrics is what one setting of a gate did to one project.
type ProjectMetrics struct {
	Project string `json:"project"`
	// These count builds. Missed counts those that failed and were skipped.
	// Uncounted ones are in no other figure, since they could not be judged or are from before the period.
	Uncounted int `json:"uncounted_builds"`
	Builds    int `json:"builds"`
	Skipped   int `json:"skipped"`
	Failed    int `json:"failed"`
	Missed    int `json:"missed"`

	// These are shares of all build time. SavedDuration is that of the skipped builds, less the last two:
	// the scheduled runs that caught up with the default branch, and the searches for culprits.
	SavedDuration   Number `json:"saved_duration"`
	SkippedDuration Number `json:"skipped_duration"`
	CatchUpDuration Number `json:"catch_up_duration"`
	SearchDuration  Number `json:"search_duration"`
	// Outliers counts the builds whose durations are far above the others, and SavedWithoutOutliers leaves them out.
	Outliers             int    `json:"outlying_builds"`
	SavedWithoutOutliers Number `json:"saved_duration_without_outliers"`

	// ObservedRemainingFailures is like ObservedBuildFailures, but leaves out the builds that evidence excused.
	// It is the share that a recall aims at.
	ObservedRemainingFailures Number `json:"observed_remaining_failures"`
	// These are the shares of the failed builds, of the failed tests and of the first failures that were in builds
	// which ran. A first failure is a failed build whose line did not fail in its previous build.
	// Each is undefined if the project has no such failure.
	ObservedBuildFailures Number `json:"observed_build_failures"`
	ObservedTestFailures  Number `json:"observed_test_failures"`
	ObservedFirstFailures Number `json:"observed_first_failures"`
	Lateness

	// misses is kept only until the setting has been summarised. A study's lists would take as much memory as its data.
	misses        []Miss
	firstFailures int
}

// Miss is a failed build that was skipped.
type Miss struct {
	// Build is its index in the project.
	Build int
	// BuildsLate is how many builds later on its line the failure was found, or zero if it never was.
	BuildsLate int
}

// Lateness says what became of the missed failures.
// A missed failure is found by the next build that runs on its line, if the line has kept failing until then.
type Lateness struct {
	FoundLate int `json:"missed_found_late"`
	// NeverFound counts those whose line was fixed, or ended, before a build ran on it.
	NeverFound int `json:"missed_never_found"`
	// These are over the failures that were found late.
	MedianBuildsLate Number `json:"median_builds_late"`
	MaxBuildsLate    Number `json:"max_builds_late"`
}

func newLateness(misses []Miss) Lateness {
	var delays []float64
	for _, miss := range misses {
		if miss.BuildsLate > 0 {
			delays = append(delays, float64(miss.BuildsLate))
		}
	}
	lateness := Lateness{
		FoundLate:        len(delays),
		NeverFound:       len(misses) - len(delays),
		MedianBuildsLate: Median(delays),
		MaxBuildsLate:    Undefined(),
	}
	if len(delays) > 0 {
		lateness.MaxBuildsLate = Number(slices.Max(delays))
	}
	return lateness
}

// Durations returns the seconds that each of a project's builds took. A build whose duration is unknown is given the
// project's median. If no duration is known they are all NaN, and the project's saving is undefined.
func Durations(project *datasets.Project) []float64 {
	seconds := make([]float64, len(project.Builds))
	for i, build := range project.Builds {
		seconds[i] = build.Seconds
	}
	median := float64(Median(seconds))
	for i := range seconds {
		if math.IsNaN(seconds[i]) {
			seconds[i] = median
		}
	}
	return seconds
}

// failedTestCount trusts the count in a build's log, and otherwise counts the tests that the log names.
func failedTestCount(build datasets.Build) float64 {
	if build.FailedTestCount > 0 {
		return float64(build.FailedTestCount)
	}
	return float64(len(build.FailedTests))
}

// measureProject counts a skipped failure as missed even if a scheduled run finds it, since its build had passed.
func measureProject(project *datasets.Project, costs []BuildCost) ProjectMetrics {
	var buildsSeen, remainingSeen, testsSeen, firstsSeen Ratio
	skippedBuilds := 0
	tracker := missTracker{failingLines: map[string][]int{}}
	for i, build := range project.Builds {
		if costs[i].Uncounted {
			continue
		}
		if costs[i].Skipped {
			skippedBuilds++
		}
		line := build.Line()
		if !build.Failed {
			tracker.passed(line)
			continue
		}

		ran := !costs[i].Skipped
		if !costs[i].Excused {
			remainingSeen.Add(1, ran)
		}
		buildsSeen.Add(1, ran)
		testsSeen.Add(failedTestCount(build), ran)
		if !tracker.isFailing(line) {
			firstsSeen.Add(1, ran)
		}
		if ran {
			tracker.seen(line)
		} else {
			tracker.missed(line, i)
		}
		if !ran && costs[i].hasRun() {
			tracker.seen(line)
		}
	}

	counted := slices.DeleteFunc(slices.Clone(costs), func(cost BuildCost) bool { return cost.Uncounted })
	metrics := ProjectMetrics{
		Uncounted:                 len(costs) - len(counted),
		Project:                   project.Name,
		Builds:                    len(counted),
		Skipped:                   skippedBuilds,
		Failed:                    int(buildsSeen.Whole),
		Missed:                    len(tracker.misses),
		ObservedRemainingFailures: remainingSeen.Share(),
		ObservedBuildFailures:     buildsSeen.Share(),
		ObservedTestFailures:      testsSeen.Share(),
		ObservedFirstFailures:     firstsSeen.Share(),
		Lateness:                  newLateness(tracker.misses),
		misses:                    tracker.misses,
		firstFailures:             int(firstsSeen.Whole),
	}
	metrics.addDurations(counted)
	metrics.addOutliers(counted)
	return metrics
}

func (m *ProjectMetrics) addDurations(costs []BuildCost) {
	var total, saved, skipped, catchUp, search float64
	for _, cost := range costs {
		total += cost.Seconds
		saved += cost.Saved()
		search += cost.searchSeconds()
		if cost.Skipped {
			skipped += cost.Seconds
		}
		if cost.Skipped && cost.hasRun() {
			catchUp += cost.Seconds
		}
	}
	m.SavedDuration = Number(saved / total)
	m.SkippedDuration = Number(skipped / total)
	m.CatchUpDuration = Number(catchUp / total)
	m.SearchDuration = Number(search / total)
}

// missTracker is told the true outcome of each build in turn, and works out when each missed failure is found.
type missTracker struct {
	misses []Miss
	// failingLines has a key for each line whose last build failed. The value holds the indices in misses of the
	// line's failures that are yet to be found.
	failingLines map[string][]int
}

func (t *missTracker) isFailing(line string) bool {
	_, failing := t.failingLines[line]
	return failing
}

func (t *missTracker) passed(line string) { delete(t.failingLines, line) }

func (t *missTracker) missed(line string, build int) {
	t.failingLines[line] = append(t.failingLines[line], len(t.misses))
	t.misses = append(t.misses, Miss{Build: build})
}

// seen notes a failed build that ran, which finds the failures that were missed just before it.
func (t *missTracker) seen(line string) {
	unfound := t.failingLines[line]
	for i, miss := range unfound {
		t.misses[miss].BuildsLate = len(unfound) - i
	}
	t.failingLines[line] = nil
}
