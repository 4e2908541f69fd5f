package models

import (
	"math"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/testenv"
)

// stump has one split, on the feature b at 0.5, and sends missing values left.
func stump(left, right float64) Tree {
	split := Split{Feature: 1, Threshold: 0.5, Missing: MissingNaN, MissingLeft: true, Left: Leaf(0), Right: Leaf(1)}
	return Tree{Splits: []Split{split}, Leaves: []float64{left, right}}
}

// forest predicts 0.3 if b is at most 0.5 or is missing, and otherwise 0.7.
func forest() *Ensemble {
	constant := Tree{Leaves: []float64{0.4}}
	return &Ensemble{Features: []string{"a", "b"}, Average: true, Trees: []Tree{stump(0.2, 1), constant}}
}

// xgboostStump starts from a probability of 0.2. It adds 1 to the log-odds unless b is under 0.5.
const xgboostStump = `{"learner": {
	"feature_names": ["a", "b"],
	"objective": {"name": "binary:logistic"},
	"learner_model_param": {"base_score": "[2E-1]", "num_feature": "2", "num_target": "1"},
	"gradient_booster": {"name": "gbtree", "model": {"gbtree_model_param": {"num_trees": "1"}, "trees": [{
		"left_children": [1, -1, -1],
		"right_children": [2, -1, -1],
		"split_indices": [1, 0, 0],
		"split_conditions": [0.5, 0, 1],
		"default_left": [0, 0, 0]
	}]}}
}}`

func TestPredictionsWorkedByHand(t *testing.T) {
	forestText := string(forest().Text())
	windowsText := "\ufeff" + strings.ReplaceAll(forestText, "\n", "\r\n")
	boosted := &Ensemble{Features: []string{"a", "b"}, Sigmoid: 2, Trees: []Tree{stump(-1, 1), stump(1, 0)}}
	// The odds are 1 to 4, times e.
	raised := 1 / (1 + 4/math.E)

	valuesOfB := []float64{0.5, 0.6, math.NaN()}
	for name, test := range map[string]struct {
		text string
		want []float64
	}{
		"forest":  {text: forestText, want: []float64{0.3, 0.7, 0.3}},
		"CRLF":    {text: windowsText, want: []float64{0.3, 0.7, 0.3}},
		"boosted": {text: string(boosted.Text()), want: []float64{0.5, 1 / (1 + math.Exp(-2)), 0.5}},
		"xgboost": {text: xgboostStump, want: []float64{raised, raised, raised}},
	} {
		model := testenv.Must(Parse([]byte(test.text)))(t)
		bound := testenv.Must(model.Bind([]string{"b", "other", "a"}))(t)
		for i, b := range valuesOfB {
			got := model.Predict([]float64{9, b})
			if math.Abs(got-test.want[i]) > 1e-7 {
				t.Errorf("%s at %v: got %v, want %v", name, b, got, test.want[i])
			}
			if byName := bound.Predict([]float64{b, 0, 9}); byName != got {
				t.Errorf("%s at %v: got %v, but %v by name", name, b, got, byName)
			}
		}
	}
}

func TestBindNamesWhatIsMissing(t *testing.T) {
	model := testenv.Must(New(forest()))(t)
	_, err := model.Bind([]string{"a"})
	if err == nil || !strings.Contains(err.Error(), "needs b") {
		t.Errorf("got %v", err)
	}
}

func TestFirstTrees(t *testing.T) {
	model := testenv.Must(New(forest()))(t)
	for count, want := range map[int]float64{1: 1, 2: 0.7, 3: 0.7} {
		shorter := testenv.Must(model.FirstTrees(count))(t)
		if got := shorter.Predict([]float64{0, 1}); got != want {
			t.Errorf("the first %d trees give %v, want %v", count, got, want)
		}
	}
}
