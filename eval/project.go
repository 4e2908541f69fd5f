package eval

import (
	"math"
	"slices"

	"github.com/cisave/cisave/datasets"
)

// ProjectFigures is what one setting did to one project. A share is null when
// there is nothing to take a share of.
type ProjectFigures struct {
	Project string `json:"project"`
	Builds  int    `json:"builds"`
	Skipped int    `json:"skipped"`
	Failed  int    `json:"failed"`
	Missed  int    `json:"missed"`

	SavedDuration         Figure `json:"saved_duration"`
	ObservedBuildFailures Figure `json:"observed_build_failures"`
	ObservedTestFailures  Figure `json:"observed_test_failures"`
	// A first failure is one whose line did not fail in its previous build.
	ObservedFirstFailures Figure `json:"observed_first_failures"`
	Lateness

	// Misses lists the failed builds that were skipped.
	Misses []Miss `json:"-"`

	breakages int
}

// Miss is a failed build that was skipped.
type Miss struct {
	// Build is its index in the project.
	Build int
	// BuildsLate is zero if it was never found.
	BuildsLate int
}

// Lateness says what became of the missed failures. One is found by the next
// build that runs on its line, if the line has kept failing until then.
type Lateness struct {
	FoundLate int `json:"missed_found_late"`
	// NeverFound counts those whose line was fixed, or ended, first.
	NeverFound       int    `json:"missed_never_found"`
	MedianBuildsLate Figure `json:"median_builds_late"`
	MaxBuildsLate    Figure `json:"max_builds_late"`
}

func newLateness(misses []Miss) Lateness {
	var delays []float64
	for _, miss := range misses {
		if miss.BuildsLate > 0 {
			delays = append(delays, float64(miss.BuildsLate))
		}
	}
	lateness := Lateness{FoundLate: len(delays), NeverFound: len(misses) - len(delays), MedianBuildsLate: Median(delays), MaxBuildsLate: Figure(math.NaN())}
	if len(delays) > 0 {
		lateness.MaxBuildsLate = Figure(slices.Max(delays))
	}
	return lateness
}

// share accumulates a part and its whole.
type share struct{ Part, Whole float64 }

func (s *share) add(amount float64, inPart bool) {
	s.Whole += amount
	if inPart {
		s.Part += amount
	}
}

func (s share) figure() Figure { return Figure(s.Part / s.Whole) }

// Durations gives a build of unknown duration its project's median. If none is
// known, the result is all NaN, and so is the project's saving.
func Durations(project *datasets.Project) []float64 {
	seconds := make([]float64, len(project.Builds))
	for i, build := range project.Builds {
		seconds[i] = build.Seconds
	}
	usual := float64(Median(seconds))
	for i := range seconds {
		if math.IsNaN(seconds[i]) {
			seconds[i] = usual
		}
	}
	return seconds
}

// failedTests trusts the log's count, and otherwise its names.
func failedTests(build datasets.Build) float64 {
	if build.FailedTestCount > 0 {
		return float64(build.FailedTestCount)
	}
	return float64(len(build.FailedTests))
}

func measure(project *datasets.Project, seconds []float64, skipped []bool) ProjectFigures {
	figures := ProjectFigures{Project: project.Name, Builds: len(project.Builds)}
	var saved, builds, tests, firsts share
	// open holds, for each line that is failing, the places in Misses of its latest failures that went unseen.
	open := map[string][]int{}
	for i, build := range project.Builds {
		saved.add(seconds[i], skipped[i])
		if skipped[i] {
			figures.Skipped++
		}
		line := build.Line()
		if !build.Failed {
			delete(open, line)
			continue
		}
		builds.add(1, !skipped[i])
		tests.add(failedTests(build), !skipped[i])
		unseen, wasFailing := open[line]
		if !wasFailing {
			firsts.add(1, !skipped[i])
		}
		if skipped[i] {
			open[line] = append(unseen, len(figures.Misses))
			figures.Misses = append(figures.Misses, Miss{Build: i})
			continue
		}
		for n, miss := range unseen {
			figures.Misses[miss].BuildsLate = len(unseen) - n
		}
		open[line] = nil
	}
	figures.Failed = int(builds.Whole)
	figures.Missed = int(builds.Whole - builds.Part)
	figures.SavedDuration = saved.figure()
	figures.ObservedBuildFailures = builds.figure()
	figures.ObservedTestFailures = tests.figure()
	figures.ObservedFirstFailures = firsts.figure()
	figures.breakages = int(firsts.Whole)
	figures.Lateness = newLateness(figures.Misses)
	return figures
}
