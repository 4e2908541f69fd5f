package users

import "github.com/cisave/cisave/internal/component/coverage"

// Covered says which user has measured its coverage of which commit of a provider.
type Covered struct {
	// Project is the user's. The hub sets it.
	Project string `json:"project,omitempty"`
	User    string `json:"user"`
	Commit  string `json:"commit"`
}

// Coverage says which lines of a provider each test of one user runs.
type Coverage struct {
	Covered
	coverage.Profile
}

// Change is a new commit of a provider.
type Change struct {
	// Edits holds the edits that lead to it from each covered commit that the provider's repository has.
	Edits map[string][]coverage.Edit `json:"edits"`
}

// Rerun holds the tests of one user that a change calls for.
type Rerun struct {
	Covered
	Tests []string `json:"tests"`
	// Of is the number of all the user's tests.
	Of int `json:"of"`
	// AllBecause, unless it is empty, says why no test could be left out.
	AllBecause string `json:"all_because,omitempty"`
}

// Rerun selects the tests that a change calls for.
func (c Coverage) Rerun(change Change) Rerun {
	edits, known := change.Edits[c.Commit]
	if !known {
		// An edit of no measured file selects every test.
		edits = []coverage.Edit{{}}
	}
	tests, unmeasured := c.Select(edits)

	// The list is never nil, which JSON would spell as null.
	rerun := Rerun{Covered: c.Covered, Tests: append([]string{}, tests...), Of: len(c.Tests)}
	switch {
	case !known:
		rerun.AllBecause = "its coverage is of a commit that this repository lacks"
	case unmeasured != "":
		rerun.AllBecause = "coverage cannot show who depends on the change to " + unmeasured
	}
	return rerun
}
