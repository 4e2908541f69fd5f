package datasets

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
)

// Filter keeps some of a dataset's projects and builds. The zero value keeps all.
type Filter struct {
	// Projects holds names or globs, such as acme/*. One that starts with "!" takes projects out.
	Projects []string
	// A build is kept if it started at or after Since, and before Until. Either may be zero.
	Since, Until time.Time
}

// Keeps reports whether a project's name passes the filter.
func (f Filter) Keeps(name string) bool {
	isWanted, namesWanted := false, false
	for _, glob := range f.Projects {
		pattern, isExclusion := strings.CutPrefix(glob, "!")
		if isExclusion && matchesProject(pattern, name) {
			return false
		}
		namesWanted = namesWanted || !isExclusion
		isWanted = isWanted || (!isExclusion && matchesProject(pattern, name))
	}
	return isWanted || !namesWanted
}

func matchesProject(pattern, name string) bool {
	matches, _ := path.Match(strings.ToLower(pattern), strings.ToLower(name)) // A malformed glob matches nothing.
	return matches || pattern == name
}

// CheckNames returns an error for a glob that matches none of some projects. It is most likely a slip, and a project
// that was to be held out would otherwise be trained on.
func (f Filter) CheckNames(names []string) error {
	for _, glob := range f.Projects {
		matches := func(name string) bool { return matchesProject(strings.TrimPrefix(glob, "!"), name) }
		if !slices.ContainsFunc(names, matches) {
			return fmt.Errorf("no project of the dataset matches %q", glob)
		}
	}
	return nil
}

// Apply returns the projects that are left with a build. It changes the projects and their list.
func (f Filter) Apply(projects []*Project) ([]*Project, error) {
	var names []string
	for _, project := range projects {
		names = append(names, project.Name)
	}
	if err := f.CheckNames(names); err != nil {
		return nil, err
	}
	projects = slices.DeleteFunc(projects, func(project *Project) bool { return !f.Keeps(project.Name) })
	for _, project := range projects {
		project.Builds = slices.DeleteFunc(project.Builds, f.dropsBuild)
	}
	projects = slices.DeleteFunc(projects, func(project *Project) bool { return len(project.Builds) == 0 })
	if len(projects) == 0 {
		return nil, errors.New("the filters leave no build; a filter by date keeps only builds with a known start")
	}
	return projects, nil
}

func (f Filter) dropsBuild(build Build) bool {
	isTooLate := !f.Until.IsZero() && (build.StartedAt.IsZero() || !build.StartedAt.Before(f.Until))
	return isTooLate || build.StartedAt.Before(f.Since)
}

// LastStart returns the start of the newest build, or zero if any build's start is unknown.
func LastStart(projects []*Project) (last time.Time) {
	for _, project := range projects {
		for _, build := range project.Builds {
			if build.StartedAt.IsZero() {
				return time.Time{}
			}
			if build.StartedAt.After(last) {
				last = build.StartedAt
			}
		}
	}
	return last
}
