package planner

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cisave/cisave/internal/testenv"
)

func TestPlansAgreeWithBruteForce(outer *testing.T) {
	var planned, refused int
	testenv.Property(outer, func(t *rapid.T) {
		m := drawModel(t)
		g, err := Load(testenv.WriteFile(outer, "components.toml", m.String()))
		if (err == nil) != everyVersionCanBeBuilt(m) {
			t.Fatalf("got %v for\n%s", err, m)
		}
		if err != nil {
			refused++
			return
		}
		planned++
		checkPlans(t, m, g)
	})

	// Both outcomes must be well tried. These are shares, since -short draws fewer graphs.
	drawn := float64(planned + refused)
	if float64(planned) < 0.3*drawn || float64(refused) < 0.1*drawn {
		outer.Errorf("only %d graphs were planned, and %d refused", planned, refused)
	}
}

func everyVersionCanBeBuilt(m model) bool {
	for c := range m {
		subjects := map[Release]bool{}
		for _, configuration := range m.validConfigurations(c, Release{}) {
			subjects[configuration[len(configuration)-1].Release] = true
		}
		if len(subjects) < m[c].versions {
			return false
		}
	}
	return true
}

// checkPlans plans for the whole graph, for its last component, and for that component after one release.
func checkPlans(t *rapid.T, m model, g *Graph) {
	t.Logf("the file is\n%s", m)
	var ofAnySubject []Configuration
	for c := range m {
		ofAnySubject = append(ofAnySubject, m.validConfigurations(c, Release{})...)
	}
	now := Snapshot{Graph: g}
	checkPlan(t, now, "", Snapshot{}, ofAnySubject, nil)

	last := len(m) - 1
	ofLast := m.validConfigurations(last, Release{})
	checkPlan(t, now, modelName(last), Snapshot{}, ofLast, nil)

	released := rapid.IntRange(0, last).Draw(t, "released")
	release := modelRelease(released, m[released].versions)
	before := Snapshot{Graph: g, Unreleased: []Release{release}}
	checkPlan(t, now, modelName(last), before, ofLast, m.validConfigurations(last, release))
}

// checkPlan checks that each planned configuration is valid and adds a dependency,
// and that together with those that were valid before, they cover all that are valid now.
func checkPlan(t *rapid.T, now Snapshot, subject string, before Snapshot, valid, validBefore []Configuration) {
	plan, err := now.Plan(subject, before)
	if err != nil {
		t.Fatal(err)
	}

	covered := dependenciesOf(validBefore...)
	for _, configuration := range plan {
		dependencies := dependenciesOf(configuration)
		isSame := func(other Configuration) bool { return maps.Equal(dependencies, dependenciesOf(other)) }
		if !slices.ContainsFunc(valid, isSame) {
			t.Fatalf("%s is invalid", configuration)
		}

		countBefore := len(covered)
		maps.Copy(covered, dependencies)
		if len(covered) == countBefore {
			t.Fatalf("%s covers nothing new", configuration)
		}
	}

	if want := dependenciesOf(valid...); !maps.Equal(covered, want) {
		t.Fatalf("for %q, %v covers %v, want %v", subject, plan, covered, want)
	}
}

// dependenciesOf returns the set of the names of the direct dependencies in some configurations.
func dependenciesOf(configurations ...Configuration) map[string]bool {
	names := map[string]bool{}
	for _, configuration := range configurations {
		releases := map[string]string{}
		for _, instance := range configuration {
			releases[instance.Component] = instance.String()

			var providers []string
			for _, provider := range instance.Providers {
				providers = append(providers, releases[provider])
			}
			slices.Sort(providers)
			names[instance.String()+" on "+strings.Join(slices.Compact(providers), " ")] = true
		}
	}
	return names
}
