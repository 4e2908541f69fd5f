package datasets

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// Project is the history of one repository.
type Project struct {
	Name string
	// Builds is sorted by ID.
	Builds []Build
	// Commits holds the mined commits by ID. It is empty if the repository was not mined.
	Commits map[string]*Commit
	// Unpack is nil unless the project is packed. Its commits then lack their Files, Reach and Terms, which take most
	// of the memory, and each call of Unpack makes a copy of them that is whole.
	Unpack func() map[string]*Commit
}

// Unpacked returns the project with whole commits. That is the project itself, unless it is packed.
func (p *Project) Unpacked() *Project {
	if p.Unpack == nil {
		return p
	}
	return &Project{Name: p.Name, Builds: p.Builds, Commits: p.Unpack()}
}

// Build returns the build with the given ID, or nil if there is none. It may be called on a nil project.
func (p *Project) Build(id int64) *Build {
	if p == nil {
		return nil
	}
	compareID := func(build Build, id int64) int { return cmp.Compare(build.ID, id) }
	position, found := slices.BinarySearchFunc(p.Builds, id, compareID)
	if !found {
		return nil
	}
	return &p.Builds[position]
}

// IsMined reports whether any commit has been mined in full.
func (p *Project) IsMined() bool {
	for _, commit := range p.Commits {
		if !commit.Incomplete {
			return true
		}
	}
	return false
}

// HasTestResults reports whether any build has per-test results.
func (p *Project) HasTestResults() bool {
	return slices.ContainsFunc(p.Builds, func(build Build) bool { return len(build.Tests) > 0 })
}

// HasWholeBuilds reports whether any build has come from another source than a table of test results.
// It may be called on a nil project.
func (p *Project) HasWholeBuilds() bool {
	return p != nil && slices.ContainsFunc(p.Builds, func(build Build) bool { return !build.FromTests })
}

// HasFacts reports whether mining has described a build's commit in full. Any other build runs in every replay.
func (p *Project) HasFacts(build *Build) bool {
	commit := p.Commits[build.Commit]
	return commit != nil && !commit.Incomplete
}

// FailingTests returns the distinct test files that hold a build's failed tests. A build that passed has none,
// whatever its log says, and neither has one whose commit was not mined.
func (p *Project) FailingTests(build Build) []*TestFile {
	commit := p.Commits[build.Commit]
	if !build.Failed || commit == nil {
		return nil
	}

	var files []*TestFile
	seen := map[string]bool{}
	for _, name := range build.FailedTests {
		file := commit.Resolved[name]
		if file != nil && !seen[file.Path] {
			seen[file.Path] = true
			files = append(files, file)
		}
	}
	return files
}

// FindProject returns the project with the given name, or nil. It prefers an exact match but, like GitHub, does not
// insist on letter case.
func FindProject(projects []*Project, name string) *Project {
	var otherCase *Project
	for _, project := range projects {
		if project.Name == name {
			return project
		}
		if otherCase == nil && strings.EqualFold(project.Name, name) {
			otherCase = project
		}
	}
	return otherCase
}

// WithTestResults returns the projects that have per-test results.
func WithTestResults(projects []*Project) []*Project {
	lacksResults := func(project *Project) bool { return !project.HasTestResults() }
	return slices.DeleteFunc(slices.Clone(projects), lacksResults)
}

// CountBuilds counts all the builds of the projects, and those that failed.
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

// Fingerprint returns a hash of the projects' names, builds, test results and numbers of mined commits.
// Bundles record it to say what they were trained on, so the same data must keep the same fingerprint in every release.
func Fingerprint(projects []*Project) string {
	const fingerprintBytes = 16

	hash := sha256.New()
	for _, project := range projects {
		fmt.Fprintln(hash, project.Name, len(project.Commits))
		for _, build := range project.Builds {
			fmt.Fprintln(hash, build.ID, build.Commit, build.Line(), build.StartedAt.Unix(),
				build.Failed, build.Seconds, build.FailedTestCount, build.FailedTests)
			if len(build.Tests) > 0 {
				// This prints every field of a TestResult, so a new field there would change the fingerprint.
				fmt.Fprintln(hash, build.Tests)
			}
			if len(build.Own) > 0 {
				fmt.Fprintln(hash, build.Own)
			}
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:fingerprintBytes])
}
