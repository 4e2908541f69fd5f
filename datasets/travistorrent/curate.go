package travistorrent

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/cisave/cisave/datasets"
)

// Filters drop whole projects. The zero value drops none.
type Filters struct {
	MinBuilds      int
	MinDays        int // between the first build and the last
	MinSourceLines int
	RequireTests   bool // some log must show a test run
}

// PaperFilters returns the filters of HybridCISave's section 4.1.
func PaperFilters() Filters {
	return Filters{MinBuilds: 200, MinDays: 365, MinSourceLines: 1000, RequireTests: true}
}

// Summary accounts for every row read: Rows is the sum of MergedJobs, the
// dropped builds and Builds.
type Summary struct {
	Rows       int `json:"rows"`
	MergedJobs int `json:"merged_job_rows"`
	Errored    int `json:"dropped_errored"`
	Canceled   int `json:"dropped_canceled"`
	Unfinished int `json:"dropped_without_outcome"`

	DroppedProjects []DroppedProject `json:"dropped_projects"`

	Projects int `json:"projects"`
	Builds   int `json:"builds"`
	Failed   int `json:"failed"`
	// UnknownDurations counts kept builds whose duration is empty, zero, or a day or more.
	UnknownDurations int      `json:"unknown_durations"`
	Warnings         []string `json:"warnings"`
}

// DroppedProject is a project that a filter removed.
type DroppedProject struct {
	Project string `json:"project"`
	Builds  int    `json:"builds"`
	Reason  string `json:"reason"`
}

// Curate returns the builds that passed or failed, in the projects that pass the filters.
func (im *Importer) Curate(filters Filters) ([]*datasets.Project, Summary) {
	summary := Summary{Rows: im.rows, MergedJobs: im.rows, DroppedProjects: []DroppedProject{}, Warnings: append([]string{}, im.warnings...)}
	var projects []*datasets.Project
	for _, name := range slices.Sorted(maps.Keys(im.projects)) {
		source := im.projects[name]
		summary.MergedJobs -= len(source.builds)
		builds := source.finishedBuilds(&summary)
		if reason := filters.objection(source, builds); reason != "" {
			summary.DroppedProjects = append(summary.DroppedProjects, DroppedProject{name, len(builds), reason})
			continue
		}
		projects = append(projects, &datasets.Project{Name: name, Builds: builds})
		summary.Projects++
		for _, b := range builds {
			summary.Builds++
			if b.Failed {
				summary.Failed++
			}
			if math.IsNaN(b.Seconds) {
				summary.UnknownDurations++
			}
		}
	}
	return projects, summary
}

func (p *project) finishedBuilds(summary *Summary) []datasets.Build {
	builds := make([]datasets.Build, 0, len(p.builds))
	for _, id := range slices.Sorted(maps.Keys(p.builds)) {
		switch b := p.builds[id]; b.status {
		case errored:
			summary.Errored++
		case canceled:
			summary.Canceled++
		case unfinished:
			summary.Unfinished++
		case passed, failed:
			b.Failed = b.status == failed
			if !(b.Seconds > 0 && b.Seconds < (24*time.Hour).Seconds()) {
				b.Seconds = math.NaN()
			}
			if !b.Failed { // Retries and allowed failures leave names on builds that passed.
				b.FailedTests = nil
				b.FailedTestCount = 0
			}
			builds = append(builds, b.Build)
		}
	}
	return builds
}

func (f Filters) objection(source *project, builds []datasets.Build) string {
	var first, last time.Time
	for _, b := range builds {
		if !b.StartedAt.IsZero() && (first.IsZero() || b.StartedAt.Before(first)) {
			first = b.StartedAt
		}
		if b.StartedAt.After(last) {
			last = b.StartedAt
		}
	}
	switch days := int(last.Sub(first).Hours() / 24); {
	case len(builds) == 0:
		return "no build passed or failed"
	case len(builds) < f.MinBuilds:
		return fmt.Sprintf("fewer than %d builds", f.MinBuilds)
	case days < f.MinDays:
		return fmt.Sprintf("its builds span %d days, fewer than %d", days, f.MinDays)
	case source.sourceLines < float64(f.MinSourceLines):
		return fmt.Sprintf("gh_sloc never reaches %d", f.MinSourceLines)
	case f.RequireTests && !source.testsRan:
		return "no log shows a test run"
	}
	return ""
}
