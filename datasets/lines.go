package datasets

import "regexp"

// This file tells a project's kinds of push apart. Build tables name a push's ref, but not what kind of ref that is.

// DefaultBranch returns the branch that has the most pushes. Of equals, it returns the first to get there.
func (p *Project) DefaultBranch() string {
	pushes := map[string]int{}
	busiest := ""
	for _, build := range p.Builds {
		if build.PullRequest != 0 {
			continue
		}
		pushes[build.Branch]++
		if pushes[build.Branch] > pushes[busiest] {
			busiest = build.Branch
		}
	}
	return busiest
}

var versionNumber = regexp.MustCompile(`\d[._]\d|^v\d+$`)

// Tags returns the pushed refs that are taken for tags: those with a version number in their name, and only one commit.
func (p *Project) Tags() map[string]bool {
	firstCommit := map[string]string{}
	tags := map[string]bool{}
	for _, build := range p.Builds {
		if build.PullRequest != 0 {
			continue
		}
		first, seen := firstCommit[build.Branch]
		switch {
		case !seen && versionNumber.MatchString(build.Branch):
			tags[build.Branch] = true
		case seen && first != build.Commit:
			delete(tags, build.Branch)
		}
		if !seen {
			firstCommit[build.Branch] = build.Commit
		}
	}
	return tags
}
