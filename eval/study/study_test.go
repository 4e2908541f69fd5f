package study

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/compare"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/cache"
	"github.com/cisave/cisave/internal/lab/synthetic/synthetictest"
	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

func TestFiguresWorkedByHand(t *testing.T) {
	project := eval.ProjectFigures{Builds: 10, Skipped: 4, Failed: 4, Missed: 1}
	for name, c := range map[string][2]float64{
		// Half of the builds fail. Those that run are four in five failures, and the rest all passes.
		"information gain": {informationGain(outcomes{3, 0}, outcomes{1, 4}), 1 - 5.0/8*0.7219280949},
		"a constant vote":  {informationGain(outcomes{}, outcomes{3, 1}), 0},
		// Half of all tests pass, and 8 of the 10 that the rule covers.
		"FOIL gain":    {ruleTotal{Passing: 20, Failing: 20, PassingLeftOut: 8, FailingLeftOut: 2}.foilGain(), 8 * 0.6780719051},
		"an idle rule": {ruleTotal{Passing: 20, Failing: 20}.foilGain(), 0},
		"precision":    {precision(project), 0.5},
		"F1":           {f1(project), 2 * 0.5 * 0.75 / 1.25},
	} {
		if !(math.Abs(c[0]-c[1]) < 1e-9) {
			t.Errorf("%s is %v, want %v", name, c[0], c[1])
		}
	}
}

// sweep returns the figures of a technique whose settings each give six projects the same saving and safety.
func sweep(technique infer.Gate, savedAndSeen ...[2]eval.Figure) (settings []eval.SettingFigures) {
	for _, point := range savedAndSeen {
		settings = append(settings, eval.SettingFigures{
			Gate: technique, SavedDuration: point[0], Projects: slices.Repeat([]eval.ProjectFigures{{SavedDuration: point[0], ObservedBuildFailures: point[1]}}, 6),
		})
	}
	return settings
}

func TestArmsAreComparedAtMatchedSafety(t *testing.T) {
	e := evidence{bootstrap: compare.NewBootstrap(6, 1), curves: map[infer.Gate]*curve{}, metrics: &eval.Metrics{Settings: slices.Concat(
		sweep("a", [2]eval.Figure{0.125, 1}, [2]eval.Figure{0.25, 0.96}, [2]eval.Figure{0.5, 0.9}, [2]eval.Figure{1, 0.8}),
		sweep("b", [2]eval.Figure{0.25, 0.99}, [2]eval.Figure{0.75, 0.85}), sweep("single", [2]eval.Figure{0.125, 0.95}),
	)}}
	comparisons := append(e.compareArms("a", "b"), e.compareArms("a", "single")...)
	for i, want := range []eval.Figure{0.125, 0, -0.25, 0.125} {
		if c := comparisons[i]; c.Value != want || c.Interval != [2]eval.Figure{want, want} {
			t.Errorf("at %v, a saves %+v more, want %v", c.level, c.Estimate, want)
		}
	}
	if got := tally(comparisons); got != "saves more in 2 of 4 comparisons, and less in 1 (against b)" || comparisons[0].other.Setting != "b@off" || comparisons[0].test.P != 2.0/64 {
		t.Errorf("it %s; the first is against %s, at %+v", got, comparisons[0].other.Setting, comparisons[0].test)
	}
}

func TestOnlyAFeatureThatIsReadIsImportant(t *testing.T) {
	columns := gateColumns()
	read := slices.Index(columns, "line_streak")
	gate := testenv.Must(models.New(&models.Ensemble{Features: columns, Sigmoid: 1, Trees: []models.Tree{{
		Splits: []models.Split{{Feature: read, Threshold: 0.5, Left: models.Leaf(0), Right: models.Leaf(1)}}, Leaves: []float64{-1, 1},
	}}}))(t)
	var samples []train.Sample
	for i := range 2000 {
		samples = append(samples, train.Sample{Row: slices.Repeat([]float64{float64(i % 2)}, len(columns)), Failed: i%2 == 1, Weight: 1})
	}
	for g, loss := range permutationImportance(gate, samples, 1) {
		if group := shuffled()[g]; (slices.Contains(group.Columns, "line_streak") && math.Abs(loss-0.5) > 0.05) || (!slices.Contains(group.Columns, "line_streak") && loss != 0) {
			t.Errorf("shuffling %s loses %v", group.Name, loss)
		}
	}
}

func newStudy(t *testing.T, settings Settings, projects []*datasets.Project) *Study {
	t.Helper()
	settings.Folds = 2
	settings.Seed = 1
	return testenv.Must(New(settings, projects, train.PretrainedOf(testenv.Must(models.Open(models.DefaultBundle))(t)), cache.Dir(t.TempDir())))(t)
}

func TestAnAblatedModelReadsNoDroppedFeature(t *testing.T) {
	projects, _ := synthetictest.Projects(t, 4, 120)
	f := newStudy(t, Settings{}, projects).newFold(0)
	// A model reads a column if its risk follows that column in some row.
	reads := func(model *models.Model, columns []string) bool {
		for _, usual := range []float64{0, 0.3, 1, 50} {
			for c, name := range model.Features() {
				low := slices.Repeat([]float64{usual}, len(model.Features()))
				high := slices.Repeat([]float64{usual}, len(model.Features()))
				low[c] = 0
				high[c] = 1e6
				if slices.Contains(columns, name) && model.Predict(low) != model.Predict(high) {
					return true
				}
			}
		}
		return false
	}
	for list, role := range map[string]models.Role{"unproven, line,class": models.Gate, "Build_Selection": models.HybridCISave, "jin20_size": models.Jin20} {
		ablation := testenv.Must(ParseAblation(list))(t)
		whole := testenv.Must(f.bundle(train.Whole, Ablation{}))(t)
		ablated := testenv.Must(f.bundle(train.Whole, ablation))(t)
		if before, after := reads(whole.Member(role).Model, ablation.Columns), reads(ablated.Member(role).Model, ablation.Columns); !before || after {
			t.Errorf("%s reads %s: %t before, and %t after", role, ablation.Name, before, after)
		}
	}
}

func TestNoArmLearnsFromTheProjectThatItDecides(t *testing.T) {
	projects, _ := synthetictest.Projects(t, 4, 80)
	const now = 30
	decisions := func(first *datasets.Project) map[infer.Gate][]replay.Result {
		s := newStudy(t, Settings{Questions: []int{1, 3, 4}}, append([]*datasets.Project{first}, projects[1:]...))
		all := make([]Measurements, len(projects))
		testenv.Check(t, s.newFold(s.folds[0]).measure(all))
		return all[0].Builds
	}
	before := decisions(projects[0])
	after := decisions(synthetictest.Flipped(projects[0], func(b int) bool { return b >= now }))
	var changedLater []string
	for arm, settings := range before {
		for s, replayed := range settings {
			if !slices.Equal(replayed.Skipped[:now+1], after[arm][s].Skipped[:now+1]) {
				t.Fatalf("%s, setting %d: later outcomes changed earlier decisions", arm, s)
			} else if !slices.Equal(replayed.Skipped, after[arm][s].Skipped) {
				changedLater = append(changedLater, string(arm))
			}
		}
	}
	if got := strings.Join(slices.Compact(changedLater), " "); !strings.Contains(got, "logistic") || !strings.Contains(got, "jin22") || !strings.Contains(got, "without") {
		t.Errorf("outcomes mattered only to %s", got)
	}
}

func TestLanguageIsThatOfMostChanges(t *testing.T) {
	code := func(paths ...string) *datasets.Commit {
		commit := &datasets.Commit{}
		for _, path := range paths {
			commit.Files = append(commit.Files, &datasets.FileChange{Path: path, Kind: datasets.Source})
		}
		return commit
	}
	project := &datasets.Project{Commits: map[string]*datasets.Commit{"1": code("a.rb"), "2": code("a.rb", "b.rb"), "3": code("a.js", "b.js", "c.js", "d.js")}}
	if got := languageOf(project) + " " + languageOf(&datasets.Project{}); got != "Ruby unknown" {
		t.Errorf("got %s", got)
	}
}
