package datasets

import (
	"maps"
	"slices"
	"time"
)

// TimeOrderedID makes a build's ID for sources whose own do not share one order.
// tieBreak tells apart builds of the same second. Doubles hold the result exactly.
func TimeOrderedID(started time.Time, tieBreak uint64) int64 {
	const perSecond = 1_000_000
	return started.Unix()*perSecond + int64(tieBreak%perSecond)
}

// Merger joins the parts of a pipeline, such as workflows or suites, into builds.
type Merger struct {
	projects map[string]*Project
	// latest holds each commit's newest build on a line.
	latest map[[3]string]mergedBuild
}

type mergedBuild struct {
	position int
	parts    []string
}

// Add takes parts in order of time, and reports whether one joined an earlier
// build. A part that the build already has starts a new one: it is a re-run.
func (m *Merger) Add(project, part string, build Build) (joined bool) {
	if m.projects == nil {
		m.projects = map[string]*Project{}
		m.latest = map[[3]string]mergedBuild{}
	}
	if m.projects[project] == nil {
		m.projects[project] = &Project{Name: project}
	}
	p := m.projects[project]
	key := [3]string{project, build.Commit, build.Line()}
	latest, seen := m.latest[key]
	if !seen || slices.Contains(latest.parts, part) {
		if count := len(p.Builds); count > 0 {
			build.ID = max(build.ID, p.Builds[count-1].ID+1)
		}
		m.latest[key] = mergedBuild{len(p.Builds), []string{part}}
		p.Builds = append(p.Builds, build)
		return false
	}
	whole := &p.Builds[latest.position]
	whole.Failed = whole.Failed || build.Failed
	whole.Seconds += build.Seconds
	whole.FailedTestCount += build.FailedTestCount
	whole.AddFailedTests(build.FailedTests...)
	whole.Tests = JoinResults(whole.Tests, build.Tests)
	m.latest[key] = mergedBuild{latest.position, append(latest.parts, part)}
	return true
}

// Projects returns the builds so far, with the projects sorted by name.
func (m *Merger) Projects() (projects []*Project) {
	for _, name := range slices.Sorted(maps.Keys(m.projects)) {
		projects = append(projects, m.projects[name])
	}
	return projects
}

// CountBuilds counts all builds, and those that failed.
func CountBuilds(projects []*Project) (builds, failed int) {
	for _, project := range projects {
		for _, build := range project.Builds {
			builds++
			if build.Failed {
				failed++
			}
		}
	}
	return builds, failed
}
