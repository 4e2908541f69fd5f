package datasets

import (
	"maps"
	"slices"
)

// Merger joins the parts of a pipeline, such as its workflows or its suites, into whole builds. Parts belong together
// if they share a project, a commit and a [Build.Line]. The zero Merger is ready to use.
type Merger struct {
	projects map[string]*Project
	// latest holds the newest build of each pipeline, which is the only one that further parts can join.
	latest map[pipeline]*openBuild
}

// pipeline identifies the parts that belong together.
type pipeline struct {
	project, commit, line string
}

// openBuild is a build that may get further parts.
type openBuild struct {
	// position is the build's index in its project.
	position int
	parts    []string
}

// Add adds the build of the named part, and reports whether it joined an earlier build. Parts must be added in order
// of time. A part that the earlier build already has is a re-run, and starts a new build.
func (m *Merger) Add(project, part string, build Build) (joined bool) {
	target := m.project(project)
	key := pipeline{project: project, commit: build.Commit, line: build.Line()}

	latest := m.latest[key]
	if latest != nil && !slices.Contains(latest.parts, part) {
		target.Builds[latest.position].addPart(build)
		latest.parts = append(latest.parts, part)
		return true
	}

	position := len(target.Builds)
	if position > 0 {
		// IDs must rise even if two builds started at the same moment.
		build.ID = max(build.ID, target.Builds[position-1].ID+1)
	}
	target.Builds = append(target.Builds, build)
	m.latest[key] = &openBuild{position: position, parts: []string{part}}
	return false
}

// Projects returns the builds so far, with the projects sorted by name.
func (m *Merger) Projects() []*Project {
	var projects []*Project
	for _, name := range slices.Sorted(maps.Keys(m.projects)) {
		projects = append(projects, m.projects[name])
	}
	return projects
}

// project returns the named project, which it creates if need be.
func (m *Merger) project(name string) *Project {
	if m.projects == nil {
		m.projects = map[string]*Project{}
		m.latest = map[pipeline]*openBuild{}
	}
	if m.projects[name] == nil {
		m.projects[name] = &Project{Name: name}
	}
	return m.projects[name]
}

// addPart adds the outcome of another part of the same pipeline.
func (b *Build) addPart(part Build) {
	b.Failed = b.Failed || part.Failed
	b.Seconds += part.Seconds
	b.FailedTestCount += part.FailedTestCount
	b.AddFailedTests(part.FailedTests...)
	b.Tests = JoinResults(b.Tests, part.Tests)
}
