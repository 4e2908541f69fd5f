package githubruns

import (
	"encoding/json"
	"maps"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/testenv"
)

// object is a JSON object.
type object map[string]any

// restRun returns a made-up run of the REST API that passed after 90 seconds, with some fields changed.
func restRun(changed object) object {
	run := object{
		"id":             1,
		"name":           "CI",
		"event":          "push",
		"conclusion":     "success",
		"head_sha":       "aaa",
		"head_branch":    "main",
		"created_at":     "2025-01-01T00:00:00Z",
		"run_started_at": "2025-01-01T00:00:30Z",
		"updated_at":     "2025-01-01T00:02:00Z",
		"run_attempt":    1,
		"repository":     object{"id": 10, "full_name": "acme/shop"},
	}
	maps.Copy(run, changed)
	return run
}

func asJSON(t *testing.T, runs ...object) string {
	t.Helper()
	return string(testenv.Must(json.Marshal(runs))(t))
}

func importText(t *testing.T, importer Importer, text string) ([]*datasets.Project, Summary) {
	t.Helper()
	testenv.Check(t, importer.Read(testenv.WriteFile(t, "runs.json", text)))
	return importer.Projects()
}

// onlyBuild imports runs that must become one build.
func onlyBuild(t *testing.T, runs ...object) datasets.Build {
	t.Helper()
	projects, summary := importText(t, Importer{}, asJSON(t, runs...))
	if summary.Builds != 1 {
		t.Fatalf("got %+v, want one build", summary)
	}
	return projects[0].Builds[0]
}

func TestBothSourcesGiveTheSameBuild(t *testing.T) {
	const fromGH = `[{"databaseId": 1, "workflowName": "CI", "event": "push", "conclusion": "success", "attempt": 1,
		"headSha": "aaa", "headBranch": "main", "url": "https://example.invalid/acme/shop/actions/runs/1",
		"createdAt": "2025-01-01T01:00:00+01:00", "startedAt": "2025-01-01T00:00:30Z",
		"updatedAt": "2025-01-01T00:02:00Z"}]`
	page := `{"workflow_runs": ` + asJSON(t, restRun(nil)) + `}`
	want := []*datasets.Project{{Name: "acme/shop", Builds: []datasets.Build{{
		ID:        1735689600_000001,
		Commit:    "aaa",
		Branch:    "main",
		StartedAt: time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC),
		Seconds:   90,
	}}}}

	for name, text := range map[string]string{
		"gh run list":     "\ufeff" + fromGH,
		"a page":          page,
		"pages in a row":  page + "\n" + page,
		"a list of pages": "[" + page + `, {"workflow_runs": []}]`,
	} {
		got, _ := importText(t, Importer{}, text)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestEveryRunIsAccountedFor(t *testing.T) {
	text := asJSON(t,
		restRun(nil),
		restRun(nil),
		restRun(object{"id": 2, "name": "Lint", "conclusion": "timed_out"}),
		restRun(object{"id": 3, "name": "Deploy"}),
		restRun(object{"id": 4, "event": "schedule"}),
		restRun(object{"id": 5, "conclusion": "cancelled"}),
		restRun(object{"id": 6, "conclusion": nil}),
		restRun(object{"id": 7, "event": "merge_group", "head_sha": "bbb", "run_attempt": 2}),
	)
	projects, got := importText(t, Importer{Project: "ours", Workflows: []string{"CI", "Lint"}}, text)

	want := Summary{
		Runs:           8,
		Repeats:        1,
		OtherWorkflows: 1,
		OtherEvents:    1,
		NoVerdict:      2,
		Merged:         1,
		Builds:         2,
		Failed:         1,
		Retried:        1,
		Workflows:      []string{"CI", "Lint"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if projects[0].Name != "ours" {
		t.Errorf("the project is %q", projects[0].Name)
	}
}

func TestARetryHidesNoFailure(t *testing.T) {
	cancelled := restRun(object{"run_attempt": 1, "conclusion": "cancelled"})
	failure := restRun(object{"run_attempt": 2, "conclusion": "failure"})
	retry := restRun(object{"run_attempt": 3})
	for _, attempts := range [][]object{{cancelled, failure, retry}, {retry, failure, cancelled}} {
		if build := onlyBuild(t, attempts...); !build.Failed {
			t.Errorf("the attempts %v give a build that passed", attempts)
		}
	}
}

func TestLinesOfPullRequests(t *testing.T) {
	intoFork := object{"number": 1, "base": object{"repo": object{"id": 99}}}
	intoThis := object{"number": 2, "base": object{"repo": object{"id": 10}}}
	for want, changed := range map[string]object{
		"pull request 2":                {"pull_requests": []object{intoFork, intoThis}},
		"pull request of main":          {"head_repository": object{"full_name": "acme/shop"}},
		"pull request of ann/shop:main": {"head_repository": object{"full_name": "ann/shop"}},
	} {
		changed["event"] = "pull_request"
		if got := onlyBuild(t, restRun(changed)).Line(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestIncredibleDurationsAreUnknown(t *testing.T) {
	for updated, want := range map[string]float64{
		"2025-01-01T00:00:30Z": math.NaN(),
		"2025-01-02T00:00:29Z": 86399,
		"2025-01-02T00:00:30Z": math.NaN(),
	} {
		got := onlyBuild(t, restRun(object{"updated_at": updated})).Seconds
		if !cmp.Equal(got, want, cmpopts.EquateNaNs()) {
			t.Errorf("an update at %s gives %v s, want %v", updated, got, want)
		}
	}
}

func TestProblemsAreNamed(t *testing.T) {
	for want, text := range map[string]string{
		"is not JSON":         "",
		"cut short":           `[{"id": 1`,
		"not workflow runs":   `["a word"]`,
		"nested too deep":     "[[[[[]]]]]",
		"error from GitHub":   `{"message": "Not Found"}`,
		"run 2 lacks a field": asJSON(t, restRun(nil), restRun(object{"head_sha": ""})),
		"pass --project":      asJSON(t, restRun(object{"repository": nil})),
	} {
		var importer Importer
		err := importer.Read(testenv.WriteFile(t, "runs.json", text))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
