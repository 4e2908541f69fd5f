package datasets

// Coverage says how much of a dataset mining was able to describe.
type Coverage struct {
	Builds int `json:"builds"`
	// MinedBuilds have complete facts for their commit.
	MinedBuilds  int `json:"mined_builds"`
	FailedBuilds int `json:"failed_builds"`
	// NamedBuilds failed and name a failed test; in ResolvedBuilds a name leads to a file.
	NamedBuilds    int `json:"failed_builds_naming_tests"`
	ResolvedBuilds int `json:"failed_builds_with_resolved_test"`
	// Names counts each build's distinct names.
	Names         int `json:"failed_test_names"`
	ResolvedNames int `json:"resolved_test_names"`
	// UntriedNames were imported after their commit was mined.
	UntriedNames int `json:"test_names_awaiting_mine"`
}

// Add counts a project in.
func (c *Coverage) Add(project *Project) {
	count := func(counter *int, condition bool) {
		if condition {
			*counter++
		}
	}
	for _, build := range project.Builds {
		commit := project.Commits[build.Commit]
		c.Builds++
		count(&c.MinedBuilds, commit != nil && !commit.Incomplete)
		count(&c.FailedBuilds, build.Failed)
		count(&c.NamedBuilds, len(build.FailedTests) > 0)
		count(&c.ResolvedBuilds, len(project.FailingTests(build)) > 0)
		c.Names += len(build.FailedTests)
		if commit == nil {
			continue
		}
		for _, name := range build.FailedTests {
			file, tried := commit.Resolved[name]
			count(&c.ResolvedNames, file != nil)
			count(&c.UntriedNames, !tried)
		}
	}
}

// Plus returns the coverage of two sets of projects together.
func (c Coverage) Plus(o Coverage) Coverage {
	return Coverage{
		Builds: c.Builds + o.Builds, MinedBuilds: c.MinedBuilds + o.MinedBuilds, FailedBuilds: c.FailedBuilds + o.FailedBuilds,
		NamedBuilds: c.NamedBuilds + o.NamedBuilds, ResolvedBuilds: c.ResolvedBuilds + o.ResolvedBuilds,
		Names: c.Names + o.Names, ResolvedNames: c.ResolvedNames + o.ResolvedNames, UntriedNames: c.UntriedNames + o.UntriedNames,
	}
}
