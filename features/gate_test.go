package features

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/testenv"
)

// pushed is a build on a line. Each file reads PATH=CONTENT, and has ten changed lines.
func pushed(line, commit string, hour int, files ...string) Build {
	change := &Change{}
	for _, file := range files {
		path, content, _ := strings.Cut(file, "=")
		kind := map[string]datasets.FileKind{".md": datasets.Doc, ".py": datasets.Source}[filepath.Ext(path)]
		change.Files = append(change.Files, edit(path, kind, "old", content, 10, 0))
	}
	tip := Tip{Commit: commit, Tree: fmt.Sprint(files), Author: 7, Time: time.Unix(int64(hour)*secondsPerHour, 0)}
	return Build{Line: line, Change: change, Tip: tip}
}

func (h *History) add(build Build, outcome Outcome) {
	h.Observe(Run{
		Line:       build.Line,
		Prediction: Prediction{Footprint: NewFootprint(build.Tip, build.Change)},
		Skipped:    outcome == NotRun,
		Partial:    outcome == PartlyPassed,
		Failed:     outcome == Failed,
	})
}

func expectColumns(t *testing.T, history *History, build Build, want map[string]float64) {
	t.Helper()
	names, _ := GateColumns()
	expectValues(t, names, history.GateFeatures(build).Row(), want)
}

func TestGateFeaturesWorkedByHand(t *testing.T) {
	var history History
	history.add(pushed("main", "one", 1, "app/a.py=1"), Passed)
	history.add(pushed("pull request 1", "two", 2, "app/a.py=2", "app/b.py=1"), Failed)
	history.add(pushed("main", "three", 3, "lib/c.py=1"), NotRun)

	next := pushed("pull request 1", "four", 6, "README.md=1", "app/a.py=1", "app/b.py=1", "lib/c.py=1")
	next.Tip.Parents = []string{"two", "three"}
	// Over 200 runs the pass weighs 0.995, and over 15 it weighs 14/15. Two runs at 0.15 are assumed.
	usual := (1 + 2*0.15) / (1.995 + 2)
	expectColumns(t, &history, next, map[string]float64{
		"suite_rate_3": 1 / (1 + 2.0/3), "suite_rate_200": usual, "suite_streak": 1,
		"builds_since_run": 1, "builds_since_failure": 1, "hours_since_run": 4,
		"line_is_pull_request": 1, "line_streak": 1, "line_rate": (1 + usual) / 2,
		"author_rate":   (1 + 2*usual) / (1 + 14.0/15 + 2),
		"parent_failed": 1, "merged_parent_failed": math.NaN(), "same_tree_failed": math.NaN(),
		"contents_passed_share": 1.0 / 3, "contents_failed": 1, "contents_untried": 1,
		"unproven_lines": 20, "unproven_unbuilt_files": 1,
		"file_rate": (1 + 2*usual) / 3, "file_builds_since_failure": 1, "change_class": float64(Code),
	})
	expectColumns(t, &history, pushed("topic", "five", 6, "app/a.py=1"), map[string]float64{
		"same_tree_failed": 0, "unproven_lines": 0, "line_streak": math.NaN(), "file_builds_since_failure": math.NaN(),
	})
	expectColumns(t, &history, Build{Line: "main"}, map[string]float64{
		"line_streak": 0, "unproven_lines": math.NaN(), "hours_since_run": math.NaN(),
	})
}

func TestOnlyAFullPassProvesContent(t *testing.T) {
	for outcome, unproven := range map[Outcome]float64{NotRun: 10, PartlyPassed: 10, Failed: 10, Passed: 0} {
		var history History
		history.add(pushed("main", "one", 1, "a.py=1"), outcome)
		clone := history.Clone()
		history.add(pushed("main", "two", 2, "a.py=1"), Passed)
		expectColumns(t, clone, pushed("main", "three", 3, "a.py=1"), map[string]float64{"unproven_lines": unproven})

		elsewhere := pushed("main", "three", 3, "b.py=1")
		executable := pushed("main", "three", 3, "a.py=1")
		executable.Change.Files[0].New.Mode = 2
		for _, build := range []Build{elsewhere, executable} {
			expectColumns(t, &history, build, map[string]float64{"unproven_lines": 10})
		}
	}
}

func TestFootprintIsBoundedAndSurvivesJSON(t *testing.T) {
	var files []string
	for i := range 1000 {
		files = append(files, fmt.Sprintf("secret/%d.py=1", i))
	}
	build := pushed("main", "one", 1, files...)
	expectColumns(t, &History{}, build, map[string]float64{"contents_untried": 64, "contents_unmarked": 936})

	want := NewFootprint(build.Tip, build.Change)
	text := testenv.Must(json.Marshal(want))(t)
	var got Footprint
	testenv.Check(t, json.Unmarshal(text, &got))
	if !cmp.Equal(want, got) || len(text) > 1200 || strings.Contains(string(text), "secret") {
		t.Errorf("%s gives %+v", text, got)
	}
}
