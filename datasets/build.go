// Package datasets defines the records that cisave learns from: the builds of
// a project, and the facts mined from its commits. Subpackages import and store them.
package datasets

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Build is one finished CI build, with all of its jobs merged.
type Build struct {
	// ID orders a project's builds. Start times do not: builds get restarted.
	ID     int64
	Commit string
	Branch string
	// PullRequest is zero for a push, and UnnumberedPullRequest if the number is unknown.
	PullRequest int64
	StartedAt   time.Time // zero if unknown

	// The rest is known only once the build has run.

	Failed  bool
	Seconds float64 // NaN if unknown
	// FailedTestCount is the number of failed tests that the log reported, or zero.
	FailedTestCount int
	// FailedTests holds distinct names as logs give them: paths, classes or methods.
	FailedTests []string
	// Tests holds each test that ran, once, in the order in which they ran. It is empty if that was not recorded.
	Tests []TestResult
	// FromTests means that nothing is known of the build but its tests, whose sum it is.
	FromTests bool
}

// UnnumberedPullRequest marks a pull request whose number was not recorded.
const UnnumberedPullRequest = -1

// Line names the pull request or else the branch that the build belongs to.
func (b Build) Line() string {
	switch b.PullRequest {
	case 0:
		return b.Branch
	case UnnumberedPullRequest:
		return pullRequestPrefix + "of " + b.Branch
	}
	return PullRequestLine(b.PullRequest)
}

// No branch name has a space.
const pullRequestPrefix = "pull request "

// PullRequestLine names a pull request's line.
func PullRequestLine(number int64) string { return pullRequestPrefix + strconv.FormatInt(number, 10) }

// IsPullRequestLine reports whether a line is one.
func IsPullRequestLine(line string) bool { return strings.HasPrefix(line, pullRequestPrefix) }

// AddFailedTests keeps FailedTests sorted and distinct.
func (b *Build) AddFailedTests(names ...string) {
	for _, name := range names {
		if position, found := slices.BinarySearch(b.FailedTests, name); !found && name != "" {
			b.FailedTests = slices.Insert(b.FailedTests, position, name)
		}
	}
}

// Project is the history of one repository.
type Project struct {
	Name   string
	Builds []Build // by rising ID
	// Commits holds the mined commits by ID. It is empty without a repository.
	Commits map[string]*Commit
}

// Build returns the build with an ID, or nil. A nil project has none.
func (p *Project) Build(id int64) *Build {
	if p == nil {
		return nil
	}
	position, found := slices.BinarySearchFunc(p.Builds, id, func(b Build, id int64) int { return cmp.Compare(b.ID, id) })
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

// FailingTests returns the distinct test files behind a build's failed tests.
// A build that passed has none, whatever its log says.
func (p *Project) FailingTests(build Build) []*TestFile {
	commit := p.Commits[build.Commit]
	if !build.Failed || commit == nil {
		return nil
	}
	var files []*TestFile
	seen := map[string]bool{}
	for _, name := range build.FailedTests {
		if file := commit.Resolved[name]; file != nil && !seen[file.Path] {
			seen[file.Path] = true
			files = append(files, file)
		}
	}
	return files
}

// Fingerprint identifies the builds, labels and mined commits of projects.
func Fingerprint(projects []*Project) string {
	hash := sha256.New()
	for _, project := range projects {
		fmt.Fprintln(hash, project.Name, len(project.Commits))
		for _, b := range project.Builds {
			fmt.Fprintln(hash, b.ID, b.Commit, b.Line(), b.StartedAt.Unix(), b.Failed, b.Seconds, b.FailedTestCount, b.FailedTests)
			if len(b.Tests) > 0 {
				fmt.Fprintln(hash, b.Tests)
			}
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
