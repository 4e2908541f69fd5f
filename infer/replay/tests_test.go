package replay_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/internal/enginetest"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/lab/synthetic/synthetictest"
	"github.com/cisave/cisave/internal/testenv"
)

func orders(engine *infer.Engine, project *datasets.Project, policy infer.Policy) []replay.TestOrder {
	var all []replay.TestOrder
	replay.Tests(engine, project, replay.TestOptions{Policy: policy}, func(order replay.TestOrder, _ infer.Plan) {
		all = append(all, order)
	})
	return all
}

// withOwnResults returns a copy of a project whose results can be changed.
func withOwnResults(project *datasets.Project) *datasets.Project {
	clone := &datasets.Project{Commits: project.Commits, Builds: slices.Clone(project.Builds)}
	for i := range clone.Builds {
		clone.Builds[i].Tests = slices.Clone(clone.Builds[i].Tests)
	}
	return clone
}

func drawPolicy(t *rapid.T) infer.Policy {
	cuts := []infer.Cut{{Kind: infer.ByRecall, Value: 0.7}, {Kind: infer.ByPercent, Value: 30}}
	return infer.Policy{
		Guards: infer.Guards(rapid.Bool().Draw(t, "guards")),
		Tests: infer.TestSetting{
			Strategy: rapid.SampledFrom(infer.Strategies()).Draw(t, "strategy"),
			Team:     features.Team{Engineers: 1, DelayHours: 1.4},
			Cut:      rapid.SampledFrom(cuts).Draw(t, "cut"),
		},
	}
}

func TestOrdersIgnoreTheFutureAndWhatWasSkipped(t *testing.T) {
	engine := enginetest.Default(t)
	projects, _ := synthetictest.Projects(t, 1, 40)
	skips := 0
	testenv.Property(t, func(t *rapid.T) {
		policy := drawPolicy(t)
		before := orders(engine, projects[0], policy)
		changed := withOwnResults(projects[0])
		last := rapid.IntRange(0, len(before)-1).Draw(t, "last")
		for build, order := range before {
			hidden := order.Tests[order.Selected:]
			skips += len(hidden)
			if build >= last {
				hidden = order.Tests
			}
			for _, test := range hidden {
				result := &changed.Builds[build].Tests[test]
				result.Failed = !result.Failed
				result.Seconds = 1000 - result.Seconds
			}
		}
		if diff := cmp.Diff(before[:last+1], orders(engine, changed, policy)[:last+1]); diff != "" {
			t.Fatal(diff)
		}
	})
	if skips == 0 {
		t.Error("no test was ever skipped")
	}
}

// Some tables list the failures first.
func TestOurOrderOwesNothingToTheRows(t *testing.T) {
	engine := enginetest.Default(t)
	projects, _ := synthetictest.Projects(t, 1, 40)
	reversed := withOwnResults(projects[0])
	for _, build := range reversed.Builds {
		slices.Reverse(build.Tests)
	}
	policy := infer.Policy{Tests: infer.TestSetting{Strategy: infer.StrategyCISaveRisk}}
	namesInOrder := func(project *datasets.Project) (names []string) {
		for _, order := range orders(engine, project, policy) {
			for _, test := range order.Tests {
				names = append(names, project.Builds[order.Build].Tests[test].Test)
			}
		}
		return names
	}
	if diff := cmp.Diff(namesInOrder(projects[0]), namesInOrder(reversed)); diff != "" {
		t.Error(diff)
	}
}

func TestResultsFindTheirFilesUnderAnyName(t *testing.T) {
	edit := &datasets.FileChange{Path: "src/shop/CartTest.java", Kind: datasets.Test, Edit: datasets.Content}
	edit.New.Mode = 1
	project := &datasets.Project{
		Builds:  []datasets.Build{{Commit: "1"}},
		Commits: map[string]*datasets.Commit{"1": {ID: "1", Incomplete: true, Files: []*datasets.FileChange{edit}}},
	}
	want := map[string]float64{
		"shop.CartTest":                1,
		"shop/CartTest.java":           1,
		"shop.CartTest#adds":           1,
		"src/shop/CartTest.java::adds": 1,
		"other.CartTest":               0,
		"shop.MyCartTest":              0,
	}
	for name := range want {
		project.Builds[0].Tests = append(project.Builds[0].Tests, datasets.TestResult{Test: name})
	}

	columns, _ := features.TestRiskColumns()
	changed := map[string]float64{}
	replay.WalkTests(project, func(_ int, request infer.Request, history *features.History) []bool {
		history.TestRows(request.Tests, request.Commits, func(test int, row []float64) {
			changed[request.Tests[test].File] = row[slices.Index(columns, "test_changed")]
		})
		return make([]bool, len(want))
	})
	if diff := cmp.Diff(want, changed); diff != "" {
		t.Error(diff)
	}
}
