package travistorrent

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/cisave/cisave/datasets"
)

// Filters drop whole projects. The zero value drops only those in which no build passed or failed.
type Filters struct {
	MinBuilds int
	// MinDays is the least time between the first build and the last.
	MinDays        int
	MinSourceLines int
	// RequireTests means that some log must show a test run.
	RequireTests bool
}

// PaperFilters returns the filters of section 4.1 of the HybridCISave paper.
func PaperFilters() Filters {
	return Filters{MinBuilds: 200, MinDays: 365, MinSourceLines: 1000, RequireTests: true}
}

// Summary accounts for every row read: Rows is the sum of MergedJobs, the dropped builds and Builds.
type Summary struct {
	Rows int `json:"rows"`
	// MergedJobs counts the rows after the first of each build.
	MergedJobs int `json:"merged_job_rows"`
	Errored    int `json:"dropped_errored"`
	Canceled   int `json:"dropped_canceled"`
	Unfinished int `json:"dropped_without_outcome"`

	DroppedProjects []DroppedProject `json:"dropped_projects"`

	Projects int `json:"projects"`
	Builds   int `json:"builds"`
	Failed   int `json:"failed"`
	// UnknownDurations counts the kept builds whose duration is empty, zero, or a day or more.
	UnknownDurations int `json:"unknown_durations"`
	// Warnings names the important columns that a file lacked.
	Warnings []string `json:"warnings"`
}

// DroppedProject is a project that a filter removed.
type DroppedProject struct {
	Project string `json:"project"`
	Builds  int    `json:"builds"`
	Reason  string `json:"reason"`
}

// Curate returns the projects that pass the filters, sorted by name, with those of their builds that passed or failed.
func (im *Importer) Curate(filters Filters) ([]*datasets.Project, Summary) {
	summary := Summary{
		Rows:       im.rows,
		MergedJobs: im.rows,
		// The lists are never nil, so that JSON has [] and not null.
		DroppedProjects: []DroppedProject{},
		Warnings:        append([]string{}, im.warnings...),
	}

	var projects []*datasets.Project
	for _, name := range slices.Sorted(maps.Keys(im.projects)) {
		raw := im.projects[name]
		summary.MergedJobs -= len(raw.builds)
		builds := raw.finishedBuilds(&summary)
		if reason := filters.reasonToDrop(raw, builds); reason != "" {
			dropped := DroppedProject{Project: name, Builds: len(builds), Reason: reason}
			summary.DroppedProjects = append(summary.DroppedProjects, dropped)
			continue
		}
		projects = append(projects, &datasets.Project{Name: name, Builds: builds})
		summary.UnknownDurations += countUnknownDurations(builds)
	}

	summary.Projects = len(projects)
	summary.Builds, summary.Failed = datasets.CountBuilds(projects)
	return projects, summary
}

func countUnknownDurations(builds []datasets.Build) int {
	count := 0
	for _, build := range builds {
		if math.IsNaN(build.Seconds) {
			count++
		}
	}
	return count
}

// finishedBuilds returns the builds that passed or failed, by rising ID. It counts the others in summary.
func (p *rawProject) finishedBuilds(summary *Summary) []datasets.Build {
	builds := make([]datasets.Build, 0, len(p.builds))
	for _, id := range slices.Sorted(maps.Keys(p.builds)) {
		raw := p.builds[id]
		switch raw.status {
		case errored:
			summary.Errored++
		case canceled:
			summary.Canceled++
		case unfinished:
			summary.Unfinished++
		case passed, failed:
			builds = append(builds, raw.cleaned())
		}
	}
	return builds
}

// cleaned returns a build that passed or failed, without the values that cannot be believed.
func (b *rawBuild) cleaned() datasets.Build {
	const secondsPerDay = 24 * 60 * 60

	build := b.Build
	build.Failed = b.status == failed
	credibleDuration := build.Seconds > 0 && build.Seconds < secondsPerDay
	if !credibleDuration {
		build.Seconds = math.NaN()
	}
	if !build.Failed {
		// Retries and allowed failures leave the names of tests on builds that passed.
		build.FailedTests = nil
		build.FailedTestCount = 0
	}
	return build
}

// reasonToDrop says which filter a project with these finished builds does not pass, or returns "" if it passes all.
func (f Filters) reasonToDrop(project *rawProject, builds []datasets.Build) string {
	days := daysSpanned(builds)
	switch {
	case len(builds) == 0:
		return "no build passed or failed"
	case len(builds) < f.MinBuilds:
		return fmt.Sprintf("fewer than %d builds", f.MinBuilds)
	case days < f.MinDays:
		return fmt.Sprintf("its builds span %d days, fewer than %d", days, f.MinDays)
	case project.sourceLines < float64(f.MinSourceLines):
		return fmt.Sprintf("gh_sloc never reaches %d", f.MinSourceLines)
	case f.RequireTests && !project.testsRan:
		return "no log shows a test run"
	default:
		return ""
	}
}

// daysSpanned returns the number of whole days from the earliest known start to the latest.
func daysSpanned(builds []datasets.Build) int {
	var first, last time.Time
	for _, build := range builds {
		started := build.StartedAt
		if !started.IsZero() && (first.IsZero() || started.Before(first)) {
			first = started
		}
		if started.After(last) {
			last = started
		}
	}
	return int(last.Sub(first).Hours() / 24)
}
