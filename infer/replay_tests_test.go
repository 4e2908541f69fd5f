package infer_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/lab/synthetic/synthetictest"
	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
)

func orders(engine *infer.Engine, project *datasets.Project, policy infer.Policy) (all []infer.TestOrder) {
	engine.ReplayTests(project, infer.TestReplay{Policy: policy}, func(order infer.TestOrder, _ infer.Plan) { all = append(all, order) })
	return all
}

func withOwnResults(project *datasets.Project) *datasets.Project {
	clone := &datasets.Project{Commits: project.Commits, Builds: slices.Clone(project.Builds)}
	for b := range clone.Builds {
		clone.Builds[b].Tests = slices.Clone(clone.Builds[b].Tests)
	}
	return clone
}

func TestOrdersIgnoreTheFutureAndWhatWasSkipped(t *testing.T) {
	engine := testenv.Must(infer.NewEngine(testenv.Must(models.Open(models.DefaultBundle))(t)))(t)
	projects, _ := synthetictest.Projects(t, 1, 40)
	skips := 0
	testenv.Property(t, func(t *rapid.T) {
		policy := infer.Policy{Guarding: infer.Guards(rapid.Bool().Draw(t, "guards")), Tests: infer.TestSetting{
			Technique: rapid.SampledFrom(infer.TestTechniques()).Draw(t, "technique"), Team: features.Team{Engineers: 1, DelayHours: 1.4},
			Cut: rapid.SampledFrom([]infer.Cut{{Kind: infer.ByRecall, Value: 0.7}, {Kind: infer.ByPercent, Value: 30}}).Draw(t, "cut"),
		}}
		before := orders(engine, projects[0], policy)
		changed := withOwnResults(projects[0])
		last := rapid.IntRange(0, len(before)-1).Draw(t, "last")
		for b, order := range before {
			hidden := order.Tests[order.Selected:]
			skips += len(hidden)
			if b >= last {
				hidden = order.Tests
			}
			for _, test := range hidden {
				result := &changed.Builds[b].Tests[test]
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
	engine := testenv.Must(infer.NewEngine(testenv.Must(models.Open(models.DefaultBundle))(t)))(t)
	projects, _ := synthetictest.Projects(t, 1, 40)
	reversed := withOwnResults(projects[0])
	for _, build := range reversed.Builds {
		slices.Reverse(build.Tests)
	}
	want := orders(engine, projects[0], using(infer.CISaveRisk))
	for b, order := range orders(engine, reversed, using(infer.CISaveRisk)) {
		for i, test := range order.Tests {
			if got := reversed.Builds[b].Tests[test].Test; got != projects[0].Builds[b].Tests[want[b].Tests[i]].Test {
				t.Fatalf("build %d has %s in place %d", b, got, i)
			}
		}
	}
}

func TestResultsFindTheirFilesUnderAnyName(t *testing.T) {
	names := []string{"shop.CartTest", "shop/CartTest.java", "shop.CartTest#adds", "src/shop/CartTest.java::adds", "other.CartTest", "shop.MyCartTest"}
	project := &datasets.Project{Builds: []datasets.Build{{Commit: "1"}}, Commits: map[string]*datasets.Commit{
		"1": {ID: "1", Incomplete: true, Files: []*datasets.FileChange{{Path: "src/shop/CartTest.java", Kind: datasets.Test, Edit: datasets.Content, New: datasets.Entry{Mode: 1}}}},
	}}
	for _, name := range names {
		project.Builds[0].Tests = append(project.Builds[0].Tests, datasets.TestResult{Test: name})
	}
	columns, _ := features.TestRiskColumns()
	var changed []float64
	infer.WalkTests(project, func(_ int, request infer.Request, history *infer.History) []bool {
		history.Tests().Rows(request.Tests, request.Commits, func(_ int, row []float64) { changed = append(changed, row[slices.Index(columns, "test_changed")]) })
		return make([]bool, len(names))
	})
	if !slices.Equal(changed, []float64{1, 1, 1, 1, 0, 0}) {
		t.Errorf("got %v", changed)
	}
}
