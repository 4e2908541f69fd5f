package datasets

// Coverage counts how much of a dataset mining was able to describe. It has nothing to do with code coverage.
type Coverage struct {
	Builds int `json:"builds"`
	// MinedBuilds counts the builds whose commit has complete facts.
	MinedBuilds  int `json:"mined_builds"`
	FailedBuilds int `json:"failed_builds"`
	// NamedBuilds counts the builds that name a failed test.
	NamedBuilds int `json:"failed_builds_naming_tests"`
	// ResolvedBuilds counts the failed builds in which such a name leads to a file.
	ResolvedBuilds int `json:"failed_builds_with_resolved_test"`
	// Names counts the names of failed tests, once for each build.
	Names int `json:"failed_test_names"`
	// ResolvedNames counts the names that lead to a file.
	ResolvedNames int `json:"resolved_test_names"`
	// UntriedNames counts the names that were imported after their commit was mined.
	UntriedNames int `json:"test_names_awaiting_mine"`
}

// Add adds the builds of a project to the counts.
func (c *Coverage) Add(project *Project) {
	for _, build := range project.Builds {
		c.Builds++
		c.Names += len(build.FailedTests)
		if build.Failed {
			c.FailedBuilds++
		}
		if len(build.FailedTests) > 0 {
			c.NamedBuilds++
		}

		commit := project.Commits[build.Commit]
		if commit == nil {
			continue
		}
		if !commit.Incomplete {
			c.MinedBuilds++
		}
		if len(project.FailingTests(build)) > 0 {
			c.ResolvedBuilds++
		}
		c.addNames(build.FailedTests, commit)
	}
}

// addNames counts what mining made of the names of tests that failed at a commit.
func (c *Coverage) addNames(names []string, commit *Commit) {
	for _, name := range names {
		file, tried := commit.Resolved[name]
		if !tried {
			c.UntriedNames++
		} else if file != nil {
			c.ResolvedNames++
		}
	}
}

// Plus returns the coverage of two sets of projects together.
func (c Coverage) Plus(other Coverage) Coverage {
	return Coverage{
		Builds:         c.Builds + other.Builds,
		MinedBuilds:    c.MinedBuilds + other.MinedBuilds,
		FailedBuilds:   c.FailedBuilds + other.FailedBuilds,
		NamedBuilds:    c.NamedBuilds + other.NamedBuilds,
		ResolvedBuilds: c.ResolvedBuilds + other.ResolvedBuilds,
		Names:          c.Names + other.Names,
		ResolvedNames:  c.ResolvedNames + other.ResolvedNames,
		UntriedNames:   c.UntriedNames + other.UntriedNames,
	}
}
