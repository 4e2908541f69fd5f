package study

import (
	"math"
	"slices"
	"testing"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/compare"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

func TestScoresWorkedByHand(t *testing.T) {
	lastFourFail := []bool{false, false, false, false, true, true, true, true}
	project := eval.ProjectMetrics{Builds: 10, Skipped: 4, Failed: 4, Missed: 1}
	for name, c := range map[string]struct{ got, want float64 }{
		// Half of the builds fail. Those voted to run are four in five failures, and the others all pass.
		"information gain": {
			got:  informationGain([]float64{0, 0, 0, 1, 1, 1, 1, 1}, lastFourFail),
			want: 1 - 5.0/8*0.7219280949,
		},
		"the gain of a constant vote": {got: informationGain(make([]float64, 8), lastFourFail), want: 0},
		"the gain of the best threshold, with the missing values below it": {
			got:  informationGain([]float64{2, math.NaN(), 1, 2, 5, 3, 9, 4}, lastFourFail),
			want: 1,
		},
		// Half of all tests pass, and 8 of the 10 that the rule covers.
		"FOIL gain": {
			got:  RuleTotal{Passing: 20, Failing: 20, PassingLeftOut: 8, FailingLeftOut: 2}.foilGain(),
			want: 8 * 0.6780719051,
		},
		"the gain of an idle rule": {got: RuleTotal{Passing: 20, Failing: 20}.foilGain(), want: 0},
		"precision":                {got: precision(project), want: 0.5},
		"F1":                       {got: f1(project), want: 2 * 0.5 * 0.75 / 1.25},
	} {
		if math.IsNaN(c.got) || math.Abs(c.got-c.want) >= 1e-9 {
			t.Errorf("%s is %v, want %v", name, c.got, c.want)
		}
	}
}

const alikeProjects = 6

// uniformSetting gives all projects the same saving and safety.
func uniformSetting(gate infer.Gate, saved, seen eval.Number) eval.SettingMetrics {
	project := eval.ProjectMetrics{SavedDuration: saved, ObservedBuildFailures: seen}
	projects := slices.Repeat([]eval.ProjectMetrics{project}, alikeProjects)
	return eval.SettingMetrics{Gate: gate, SavedDuration: saved, Projects: projects}
}

func TestVariantsAreComparedAtMatchedSafety(t *testing.T) {
	a := &analysis{
		bootstrap: compare.NewBootstrap(alikeProjects, 1),
		curves:    map[infer.Gate]*curve{},
		settings: []eval.SettingMetrics{
			uniformSetting("a", 0.125, 1),
			uniformSetting("a", 0.25, 0.96),
			uniformSetting("a", 0.5, 0.9),
			uniformSetting("a", 1, 0.8),
			uniformSetting("b", 0.25, 0.99),
			uniformSetting("b", 0.75, 0.85),
			uniformSetting("single", 0.125, 0.95),
		},
	}
	comparisons := append(a.compareVariants("a", "b"), a.compareVariants("a", "single")...)
	for i, more := range []eval.Number{0.125, 0, -0.25, 0.125} {
		want := eval.Estimate{Value: more, Interval: eval.Interval{more, more}}
		if got := comparisons[i].moreSaved.Estimate; got != want {
			t.Errorf("at %v, a saves %v more, want %v", comparisons[i].level, got, want)
		}
	}
	if got := recordOf(comparisons).String(); got != "saves more in 2 of 4 comparisons, and less in 1 (against b)" {
		t.Errorf("a %s", got)
	}

	// No setting of b sees every failure. All six projects then favour a, which is 2 of the 64 ways to give them signs.
	first := comparisons[0]
	if first.other.Setting != "b@off" || first.moreSaved.test.P != 2.0/64 {
		t.Errorf("the first comparison is against %s, at %+v", first.other.Setting, first.moreSaved.test)
	}
}

func TestOnlyAFeatureThatIsReadIsImportant(t *testing.T) {
	const readFeature = "line_streak"
	columns := gateColumns()
	split := models.Split{
		Feature:   slices.Index(columns, readFeature),
		Threshold: 0.5,
		Left:      models.Leaf(0),
		Right:     models.Leaf(1),
	}
	stump := models.Tree{Splits: []models.Split{split}, Leaves: []float64{-1, 1}}
	gate := testenv.Must(models.New(&models.Ensemble{Features: columns, Sigmoid: 1, Trees: []models.Tree{stump}}))(t)

	// Every feature tells the outcome perfectly.
	passing := train.Sample{Row: make([]float64, len(columns)), Weight: 1}
	failing := train.Sample{Row: slices.Repeat([]float64{1}, len(columns)), Failed: true, Weight: 1}
	samples := slices.Repeat([]train.Sample{passing, failing}, 1000)

	losses := permutationImportance(gate, samples, 1)
	for i, group := range shuffledGroups() {
		isRight := losses[i] == 0
		if slices.Contains(group.Columns, readFeature) {
			isRight = math.Abs(losses[i]-0.5) <= 0.05
		}
		if !isRight {
			t.Errorf("shuffling %s loses %v", group.Name, losses[i])
		}
	}
}

func commitOfSources(paths ...string) *datasets.Commit {
	commit := &datasets.Commit{}
	for _, path := range paths {
		commit.Files = append(commit.Files, &datasets.FileChange{Path: path, Kind: datasets.Source})
	}
	return commit
}

func TestLanguageIsThatOfMostChanges(t *testing.T) {
	project := &datasets.Project{Commits: map[string]*datasets.Commit{
		"1": commitOfSources("a.rb"),
		"2": commitOfSources("a.rb", "b.rb"),
		"3": commitOfSources("a.js", "b.js", "c.js", "d.js"),
	}}
	if got := languageOf(project); got != "Ruby" {
		t.Errorf("the language is %s", got)
	}
	if got := languageOf(&datasets.Project{}); got != "unknown" {
		t.Errorf("without commits, the language is %s", got)
	}
}
