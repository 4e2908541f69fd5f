// Package users holds what the hub and a provider's team say to each other about that provider's users.
package users

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/component/coverage"
	"github.com/cisave/cisave/internal/hub"
)

// Covered says whose coverage of which commit of a provider a hub has.
type Covered struct {
	// Project is set by the hub.
	Project string `json:"project,omitempty"`
	User    string `json:"user"`
	Commit  string `json:"commit"`
}

// Coverage replaces the user's earlier one.
type Coverage struct {
	Covered
	coverage.Profile
}

// Change holds the edits that lead to a new commit, from each covered one that the provider's repository has.
type Change struct {
	Edits map[string][]coverage.Edit `json:"edits"`
}

// Rerun is what a change calls for of one user.
type Rerun struct {
	Covered
	Tests []string `json:"tests"`
	Of    int      `json:"of"`
	// AllBecause, unless empty, says why none could be left out.
	AllBecause string `json:"all_because,omitempty"`
}

// Rerun selects the tests.
func (c Coverage) Rerun(change Change) Rerun {
	rerun := Rerun{Covered: c.Covered, Tests: []string{}, Of: len(c.Tests)}
	edits, known := change.Edits[c.Commit]
	if !known {
		edits = []coverage.Edit{{}}
	}
	tests, unmeasured := c.Select(edits)
	rerun.Tests = append(rerun.Tests, tests...)
	if !known {
		rerun.AllBecause = "its coverage is of a commit that this repository lacks"
	} else if unmeasured != "" {
		rerun.AllBecause = "coverage cannot show who depends on the change to " + unmeasured
	}
	return rerun
}

// Verdict is a user's latest result on some version of a provider.
type Verdict struct {
	hub.Result
	// PassedWith, for a failure, is another version of the provider with which all else was equal, and it passed. The provider then broke it.
	PassedWith string `json:"passed_with,omitempty"`
}

// settingOf leaves out commits and commands, so that a user's newer result takes the place of one that it has since mended.
func settingOf(result hub.Result) string {
	d := result.Description
	d.Components = slices.Clone(d.Components)
	for i := range d.Components {
		d.Components[i].Commit, d.Components[i].Commands = "", ""
	}
	return result.Project + d.Fingerprint()
}

// Verdicts takes results that use a provider, newest first. version may also be a commit, or seven digits or more of one.
func Verdicts(results []hub.Result, provider, version string) []Verdict {
	verdicts := []Verdict{}
	shown := map[string]bool{}
	passedWith := map[string]string{}
	// A branch's name is a version that moves, and stands for its newest commit.
	commit, found := "", false
	for _, result := range results {
		d := result.Description
		built := d.Components[slices.IndexFunc(d.Components, func(b hub.Built) bool { return b.Name == provider })]
		named := built.Version == version || (len(version) >= 7 && strings.HasPrefix(built.Commit, version))
		if named && !found {
			commit = built.Commit
			found = true
		}
		if others := result.Project + d.Without(provider); named && built.Commit == commit {
			if setting := settingOf(result); !shown[setting] {
				verdicts = append(verdicts, Verdict{Result: result})
				shown[setting] = true
			}
		} else if result.Outcome == hub.Passed {
			passedWith[others] = cmp.Or(passedWith[others], strings.TrimSpace(built.Version+" "+built.Commit[:min(len(built.Commit), 12)]))
		}
	}
	for i, v := range verdicts {
		if v.Outcome != hub.Passed {
			verdicts[i].PassedWith = passedWith[v.Project+v.Description.Without(provider)]
		}
	}
	slices.SortStableFunc(verdicts, func(a, b Verdict) int {
		return cmp.Or(strings.Compare(a.Project, b.Project), strings.Compare(a.Description.Subject().Name, b.Description.Subject().Name))
	})
	return verdicts
}
