package models

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cisave/cisave/internal/testenv"
)

// stump has one split, on b at 0.5, and sends missing values left.
func stump(left, right float64) Tree {
	return Tree{Splits: []Split{{Feature: 1, Threshold: 0.5, Missing: MissingNaN, MissingLeft: true, Left: Leaf(0), Right: Leaf(1)}}, Leaves: []float64{left, right}}
}

func forest() *Ensemble {
	return &Ensemble{Features: []string{"a", "b"}, Average: true, Trees: []Tree{stump(0.2, 1), {Leaves: []float64{0.4}}}}
}

const xgboostStump = `{"learner": {"feature_names": ["a", "b"], "objective": {"name": "binary:logistic"},
"learner_model_param": {"base_score": "[2E-1]", "num_feature": "2", "num_target": "1"},
"gradient_booster": {"name": "gbtree", "model": {"gbtree_model_param": {"num_trees": "1"}, "trees": [{"left_children": [1, -1, -1],
"right_children": [2, -1, -1], "split_indices": [1, 0, 0], "split_conditions": [0.5, 0, 1], "default_left": [0, 0, 0]}]}}}}`

func TestPredictionsWorkedByHand(t *testing.T) {
	boosted := &Ensemble{Features: []string{"a", "b"}, Sigmoid: 2, Trees: []Tree{stump(-1, 1), stump(1, 0)}}
	raised := 1 / (1 + 4/math.E) // Odds of 1 to 4, times e.
	for name, c := range map[string]struct {
		text string
		want [3]float64 // at b = 0.5, 0.6 and NaN
	}{
		"forest":  {string(forest().Text()), [3]float64{0.3, 0.7, 0.3}},
		"CRLF":    {"\ufeff" + strings.ReplaceAll(string(forest().Text()), "\n", "\r\n"), [3]float64{0.3, 0.7, 0.3}},
		"boosted": {string(boosted.Text()), [3]float64{0.5, 1 / (1 + math.Exp(-2)), 0.5}},
		"xgboost": {xgboostStump, [3]float64{raised, raised, raised}},
	} {
		model := testenv.Must(Parse([]byte(c.text)))(t)
		bound := testenv.Must(model.Bind([]string{"b", "other", "a"}))(t)
		for i, b := range []float64{0.5, 0.6, math.NaN()} {
			if got := model.Predict([]float64{9, b}); math.Abs(got-c.want[i]) > 1e-7 || got != bound.Predict([]float64{b, 0, 9}) {
				t.Errorf("%s at %v: got %v, want %v", name, b, got, c.want[i])
			}
		}
	}
}

func TestBindNamesWhatIsMissing(t *testing.T) {
	if _, err := testenv.Must(New(forest()))(t).Bind([]string{"a"}); err == nil || !strings.Contains(err.Error(), "needs b") {
		t.Errorf("got %v", err)
	}
}

func TestLargestBelow(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		threshold := rapid.Float32Range(-1e30, 1e30).Draw(t, "threshold")
		if x := largestBelow(threshold); float32(x) >= threshold || float32(math.Nextafter(x, math.Inf(1))) < threshold {
			t.Fatalf("got %v", x)
		}
	})
}

func TestDamagedModelsAreRefused(t *testing.T) {
	text := strings.TrimSpace(string(forest().Text()))
	for _, whole := range []string{text, xgboostStump} {
		for length := range len(whole) {
			if _, err := Parse([]byte(whole[:length])); err == nil {
				t.Fatalf("a model cut to %d of %d bytes was accepted", length, len(whole))
			}
		}
	}
	for _, c := range [][3]string{
		{text, "left_child=-1", "left_child=0"}, {text, "left_child=-1", "left_child=7"}, {text, "right_child=-2", "right_child=-9"},
		{text, "right_child=-2", "right_child=-1"}, {text, "split_feature=1", "split_feature=2"}, {text, "leaf_value=0.2", "leaf_value=nan"},
		{text, "leaf_value=0.2", "leaf_value=7"}, {text, "decision_type=10", "decision_type=1"}, {text, "num_leaves=2", "num_leaves=2000000000"},
		{text, probabilityKey, "other"}, {text, "version=v4", "version=v5"}, {text, "Tree=1", "Shrub=1"}, {text, ":null", `:[["x", "y"]]`},
		{xgboostStump, "[1, -1, -1]", "[0, -1, -1]"}, {xgboostStump, "[2, -1, -1]", "[3, -1, -1]"}, {xgboostStump, "[1, 0, 0]", "[-1, 0, 0]"},
		{xgboostStump, "[2E-1]", "[1E0]"}, {xgboostStump, `"feature_names"`, `"attributes": {"best_iteration": "3"}, "feature_names"`},
	} {
		if _, err := Parse([]byte(strings.Replace(c[0], c[1], c[2], 1))); err == nil {
			t.Errorf("a model with %s was accepted", c[2])
		}
	}
}

// FuzzParse checks that whatever is accepted gives a probability.
func FuzzParse(f *testing.F) {
	categorical := forest()
	categorical.Trees[0].Splits[0].Categories = []uint32{5, 1}
	f.Add(forest().Text())
	f.Add(categorical.Text())
	f.Add([]byte(xgboostStump))
	f.Fuzz(func(t *testing.T, content []byte) {
		model, err := Parse(content)
		if err != nil {
			return
		}
		if p := model.Predict(make([]float64, len(model.Features()))); !(p >= 0 && p <= 1) {
			t.Fatalf("predicted %v", p)
		}
	})
}
