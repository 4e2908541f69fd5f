package rspec

import (
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/plugin"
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

func TestEncodeSelection(t *testing.T) {
	records := encodeSelection(plugin.Selection{
		Root:        "/r",
		Run:         []string{"/r/b", "/r/a"},
		Skip:        []string{"/r/c"},
		Unknown:     true,
		PassedTests: map[string]int{"/r/c": 7},
	})
	const want = "setting|root|/r|setting|unknown|true|setting|reorder|false|" +
		"run|/r/b|0|run|/r/a|1|skip|/r/c|true|passed_tests|/r/c|7|"
	if got := strings.ReplaceAll(string(records), "\x00", "|"); got != want {
		t.Errorf("got %q", got)
	}
}
