package users_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/internal/component/coverage"
	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/users"
)

func TestAChangeCallsForTheTestsThatRanItOrForAll(t *testing.T) {
	covered := users.Covered{Project: "png", User: "png", Commit: "old"}
	measured := users.Coverage{Covered: covered, Profile: coverage.Profile{
		Measured: coverage.Lines{"zlib.c": {{1, 30}}},
		Tests: map[string]coverage.Lines{
			"read":  {"zlib.c": {{1, 10}}},
			"write": {"zlib.c": {{11, 20}}},
		},
	}}
	both := []string{"read", "write"}
	cases := map[string]struct {
		from       string
		edit       coverage.Edit
		tests      []string
		allBecause string
	}{
		"a function that one test runs": {
			from:  "old",
			edit:  coverage.Edit{File: "zlib.c", Function: coverage.Span{11, 20}},
			tests: []string{"write"},
		},
		"a function that no test runs": {
			from:  "old",
			edit:  coverage.Edit{File: "zlib.c", Function: coverage.Span{21, 30}},
			tests: []string{},
		},
		"a file that was not measured": {
			from:       "old",
			edit:       coverage.Edit{File: "Makefile"},
			tests:      both,
			allBecause: "coverage cannot show who depends on the change to Makefile",
		},
		"an unknown commit": {
			from:       "another",
			tests:      both,
			allBecause: "its coverage is of a commit that this repository lacks",
		},
	}
	for name, c := range cases {
		change := users.Change{Edits: map[string][]coverage.Edit{c.from: {c.edit}}}
		want := users.Rerun{Covered: covered, Tests: c.tests, Of: 2, AllBecause: c.allBecause}
		if diff := cmp.Diff(want, measured.Rerun(change)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

// onZlib returns a user's result on a version of zlib. The ID of zlib's commit repeats one digit.
func onZlib(version, digit, user string, outcome api.Outcome) api.Result {
	zlib := api.Built{Name: "zlib", Version: version, Commit: strings.Repeat(digit, 40)}
	description := api.Description{Components: []api.Built{zlib, {Name: user, Commit: "first"}}}
	return api.Result{Project: "p", Description: description, Outcome: outcome}
}

func withUsersCommit(commit string, result api.Result) api.Result {
	result.Description.Components[1].Commit = commit
	return result
}

func TestVerdicts(t *testing.T) {
	// The results are newest first.
	cases := map[string]struct {
		version string
		results []api.Result
		want    []string
	}{
		"the provider broke a user that passed with another version": {
			version: "2",
			results: []api.Result{
				onZlib("2", "b", "png", api.TestsFailed),
				onZlib("2", "b", "curl", api.Passed),
				onZlib("1", "a", "png", api.Passed),
				onZlib("0", "0", "png", api.Passed),
			},
			want: []string{"curl passed", "png tests_failed 1 aaaaaaaaaaaa"},
		},
		"a user that has changed too may have broken itself": {
			version: "2",
			results: []api.Result{
				withUsersCommit("second", onZlib("2", "b", "png", api.TestsFailed)),
				onZlib("1", "a", "png", api.Passed),
			},
			want: []string{"png tests_failed"},
		},
		"a user's newer result replaces a failure": {
			version: "2",
			results: []api.Result{
				withUsersCommit("second", onZlib("2", "b", "png", api.Passed)),
				onZlib("2", "b", "png", api.TestsFailed),
			},
			want: []string{"png passed"},
		},
		"a branch stands for its newest commit": {
			version: "main",
			results: []api.Result{
				onZlib("main", "b", "png", api.BuildFailed),
				onZlib("main", "a", "png", api.Passed),
				onZlib("main", "a", "curl", api.Passed),
			},
			want: []string{"png build_failed main aaaaaaaaaaaa"},
		},
		"seven digits name a commit": {
			version: "aaaaaaa",
			results: []api.Result{onZlib("1", "a", "png", api.Passed)},
			want:    []string{"png passed"},
		},
		"six digits do not": {
			version: "aaaaaa",
			results: []api.Result{onZlib("1", "a", "png", api.Passed)},
		},
	}
	for name, c := range cases {
		var got []string
		for _, verdict := range users.Verdicts(c.results, "zlib", c.version) {
			line := fmt.Sprintln(verdict.Description.Subject().Name, verdict.Outcome, verdict.PassedWith)
			got = append(got, strings.TrimSpace(line))
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
