package rspec

import (
	"slices"
	"testing"

	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/runnertest"
)

func TestMatch(t *testing.T) {
	runnertest.CheckMatches(t, Runner, map[string]int{
		"bundle exec rspec": 3,
		"bin/rspec spec":    1,
		"bundle exec rake":  0,
	})
}

func TestUnit(t *testing.T) {
	runnertest.CheckUnits(t, Runner, map[string]string{"spec/a_spec.rb": "spec/a_spec.rb", "a.feature": ""})
}

func TestListsHoldPaths(t *testing.T) {
	project := runnertest.NewProject(t, runnertest.Files{"spec/a_spec.rb": "", "spec/b_spec.rb": ""})
	selection := runner.Selection{Skip: []string{"spec/b_spec.rb"}, RunUnknown: true}

	lines := []string{"spec", "spec/a_spec.rb", "spec/b_spec.rb"}
	included, err := runner.Include(Runner, project.Process, selection, lines)
	if !slices.Equal(included, []string{"spec/a_spec.rb"}) || err != nil {
		t.Errorf("included %q, with %v", included, err)
	}
	if excluded := runner.Exclude(Runner, project.Process, selection); !slices.Equal(excluded, selection.Skip) {
		t.Errorf("excluded %q", excluded)
	}
}
