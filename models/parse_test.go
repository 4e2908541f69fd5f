package models

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cisave/cisave/internal/testenv"
)

// The models in testdata were written by hand, in the libraries' formats.

// fixture returns a model from testdata, after replacing each old text with the new one that follows it.
func fixture(t *testing.T, name string, oldAndNew ...string) string {
	t.Helper()
	text := string(testenv.Must(os.ReadFile(filepath.Join("testdata", name)))(t))
	for i := 0; i < len(oldAndNew); i += 2 {
		if !strings.Contains(text, oldAndNew[i]) {
			t.Fatalf("%s does not hold %q", name, oldAndNew[i])
		}
		text = strings.Replace(text, oldAndNew[i], oldAndNew[i+1], 1)
	}
	return text
}

// prediction is a row, with the log-odds that it should get.
type prediction struct {
	row    []float64
	margin float64
}

// checkPredictions checks a model, and the copy of it that would be read back from a bundle.
func checkPredictions(t *testing.T, text string, predictions ...prediction) {
	t.Helper()
	model := testenv.Must(Parse([]byte(text)))(t)
	stored := testenv.Must(Parse(model.Text()))(t)
	for _, p := range predictions {
		got := model.Predict(p.row)
		want := 1 / (1 + math.Exp(-p.margin))
		if math.Abs(got-want) > 1e-7 {
			t.Errorf("%v gives %v, want %v", p.row, got, want)
		}
		if again := stored.Predict(p.row); again != got {
			t.Errorf("%v gives %v, but %v once the model has been stored", p.row, got, again)
		}
	}
}

// The first tree gives -2 for at most 10.5 lines, and otherwise 0 for a streak of at most 1.5 and 1 for a longer one.
// Missing lines go right, and a missing streak goes left. The second tree adds 0.5 for the languages 0, 2 and 33.
func TestLightGBMWorkedByHand(t *testing.T) {
	nan := math.NaN()
	checkPredictions(t, fixture(t, "lightgbm.txt"),
		prediction{row: []float64{10.5, 9, 1}, margin: -2},
		prediction{row: []float64{11, 1.5, 1}, margin: 0},
		prediction{row: []float64{11, 2, 1}, margin: 1},
		prediction{row: []float64{nan, nan, 1}, margin: 0},
		prediction{row: []float64{0, 0, 2}, margin: -1.5},
		prediction{row: []float64{0, 0, 33}, margin: -1.5},
		prediction{row: []float64{0, 0, 64}, margin: -2},
		prediction{row: []float64{0, 0, nan}, margin: -2},
	)
}

func TestLightGBMVariants(t *testing.T) {
	row := []float64{11, 2, 0}
	for name, test := range map[string]struct {
		old, replacement string
		margin           float64
	}{
		"a steeper sigmoid":   {old: "sigmoid:1", replacement: "sigmoid:2", margin: 3},
		"cross entropy":       {old: "binary sigmoid:1", replacement: "cross_entropy", margin: 1.5},
		"a random forest":     {old: "label_index=0", replacement: "average_output", margin: 0.75},
		"version 3":           {old: "version=v4", replacement: "version=v3", margin: 1.5},
		"not saved by Python": {old: "pandas_categorical:[]", replacement: "", margin: 1.5},
	} {
		t.Run(name, func(t *testing.T) {
			text := fixture(t, "lightgbm.txt", test.old, test.replacement)
			checkPredictions(t, text, prediction{row: row, margin: test.margin})
		})
	}
}

// The first tree gives -2 for under 10 lines, and otherwise 0 for a streak under 2 and 1 for a longer one. Pruning has
// cut off its nodes 3 and 4. The second tree adds 0.5 for a streak of at least 1e-40, which LightGBM would read as 0.
func TestXGBoostWorkedByHand(t *testing.T) {
	nan := math.NaN()
	checkPredictions(t, fixture(t, "xgboost.json"),
		prediction{row: []float64{9.9, 0}, margin: -2},
		prediction{row: []float64{10, 0}, margin: 0},
		// In single precision this number of lines is 10.
		prediction{row: []float64{9.9999999, 0}, margin: 0},
		prediction{row: []float64{10, 2}, margin: 1.5},
		prediction{row: []float64{10, 1e-38}, margin: 0.5},
		prediction{row: []float64{nan, nan}, margin: 0},
	)
}

func TestXGBoostVariants(t *testing.T) {
	row := []float64{10, 2}
	for name, test := range map[string]struct {
		oldAndNew []string
		margin    float64
	}{
		"stopped early": {
			oldAndNew: []string{`"attributes": {}`, `"attributes": {"best_iteration": "0"}`},
			margin:    1,
		},
		"another base score": {
			oldAndNew: []string{`"5E-1"`, `"[2.5E-1]"`},
			margin:    1.5 - math.Log(3),
		},
		"dart in XGBoost 3": {
			oldAndNew: []string{`"trees"`, `"weight_drop": [0.5, 4], "trees"`},
			margin:    2.5,
		},
		"dart in XGBoost 2": {
			oldAndNew: []string{
				`"name": "gbtree",`, `"name": "dart", "weight_drop": [0.5, 4], "gbtree": {`,
				"},\n  \"version\"", `}}, "version"`,
			},
			margin: 2.5,
		},
	} {
		t.Run(name, func(t *testing.T) {
			text := fixture(t, "xgboost.json", test.oldAndNew...)
			checkPredictions(t, text, prediction{row: row, margin: test.margin})
		})
	}
}

func TestAModelWithoutNamesCannotBeBound(t *testing.T) {
	model := testenv.Must(Parse([]byte(fixture(t, "xgboost.json", `["lines", "streak"]`, "[]"))))(t)
	_, err := model.Bind(model.Features())
	if model.Named() || len(model.Features()) != 2 || err == nil {
		t.Errorf("the model has the features %q, and binding gives %v", model.Features(), err)
	}
}

func TestUnsupportedModelsSayWhatToDo(t *testing.T) {
	lightGBM := func(old, replacement string) string { return fixture(t, "lightgbm.txt", old, replacement) }
	xgboost := func(old, replacement string) string { return fixture(t, "xgboost.json", old, replacement) }
	for want, text := range map[string]string{
		"the file is empty":            " \n",
		"neither LightGBM":             "{L\x00\x00learner",
		"is not an XGBoost model":      `{"tree_info": []}`,
		"has 3 outputs":                lightGBM("num_class=1", "num_class=3"),
		"does not give a probability":  lightGBM("binary sigmoid:1", "regression"),
		"linear_tree=False":            lightGBM("is_linear=0", "is_linear=1"),
		"pandas category columns":      lightGBM("pandas_categorical:[]", `pandas_categorical:[["go"]]`),
		"has no category set":          lightGBM("cat_boundaries=0 2", "cat_boundaries=0 3"),
		"objective=binary:logistic":    xgboost("binary:logistic", "multi:softprob"),
		"a single label":               xgboost(`"num_target": "1"`, `"num_target": "2"`),
		"booster=gbtree":               xgboost(`"gbtree"`, `"gblinear"`),
		"enable_categorical=False":     xgboost(`"categories_nodes": []`, `"categories_nodes": [2]`),
		"one-hot encode those columns": xgboost(`"categories_nodes": []`, `"categories_nodes": [2], "x": NaN`),
		"trees are missing":            xgboost(`"num_trees": "2"`, `"num_trees": "3"`),
	} {
		_, err := Parse([]byte(text))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestLargestBelow(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		threshold := rapid.Float32Range(-1e30, 1e30).Draw(t, "threshold")
		largest := largestBelow(threshold)
		next := math.Nextafter(largest, math.Inf(1))
		if float32(largest) >= threshold || float32(next) < threshold {
			t.Fatalf("got %v", largest)
		}
	})
}

func TestModelsThatAreCutShortAreRefused(t *testing.T) {
	for _, whole := range []string{strings.TrimSpace(string(forest().Text())), xgboostStump} {
		for length := range len(whole) {
			if _, err := Parse([]byte(whole[:length])); err == nil {
				t.Fatalf("a model cut to %d of %d bytes was accepted", length, len(whole))
			}
		}
	}
}

func TestDamagedModelsAreRefused(t *testing.T) {
	lightGBM := string(forest().Text())
	for _, damage := range []struct{ model, old, replacement string }{
		{model: lightGBM, old: "left_child=-1", replacement: "left_child=0"},
		{model: lightGBM, old: "left_child=-1", replacement: "left_child=7"},
		{model: lightGBM, old: "right_child=-2", replacement: "right_child=-9"},
		{model: lightGBM, old: "right_child=-2", replacement: "right_child=-1"},
		{model: lightGBM, old: "split_feature=1", replacement: "split_feature=2"},
		{model: lightGBM, old: "leaf_value=0.2", replacement: "leaf_value=nan"},
		{model: lightGBM, old: "leaf_value=0.2", replacement: "leaf_value=7"},
		{model: lightGBM, old: "decision_type=10", replacement: "decision_type=1"},
		{model: lightGBM, old: "num_leaves=2", replacement: "num_leaves=2000000000"},
		{model: lightGBM, old: probabilityKey, replacement: "other"},
		{model: lightGBM, old: "version=v4", replacement: "version=v5"},
		{model: lightGBM, old: "Tree=1", replacement: "Shrub=1"},
		{model: lightGBM, old: ":null", replacement: `:[["x", "y"]]`},
		{model: xgboostStump, old: "[1, -1, -1]", replacement: "[0, -1, -1]"},
		{model: xgboostStump, old: "[2, -1, -1]", replacement: "[3, -1, -1]"},
		{model: xgboostStump, old: "[1, 0, 0]", replacement: "[-1, 0, 0]"},
		{model: xgboostStump, old: "[2E-1]", replacement: "[1E0]"},
		{model: xgboostStump, old: `"objective"`, replacement: `"attributes": {"best_iteration": "3"}, "objective"`},
	} {
		text := strings.Replace(damage.model, damage.old, damage.replacement, 1)
		if _, err := Parse([]byte(text)); err == nil {
			t.Errorf("a model with %s was accepted", damage.replacement)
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
		got := model.Predict(make([]float64, len(model.Features())))
		if math.IsNaN(got) || got < 0 || got > 1 {
			t.Fatalf("predicted %v", got)
		}
	})
}

func TestXGBoostSplitAtInfinityPartsTheMissingValues(t *testing.T) {
	const file = `{"learner": {"feature_names": ["a"], "objective": {"name": "binary:logistic"},
		"learner_model_param": {"base_score": "5E-1"},
		"gradient_booster": {"name": "gbtree", "model": {"gbtree_model_param": {"num_trees": "1"}, "trees": [{
			"left_children": [1,-1,-1], "right_children": [2,-1,-1], "split_indices": [0,0,0], %s}]}}}}`
	for _, split := range []string{
		`"split_conditions": [-Infinity,9,0], "default_left": [1,0,0]`,
		`"split_conditions": [Infinity,0,9], "default_left": [0,0,0]`,
	} {
		model := testenv.Must(Load(testenv.WriteFile(t, "model.json", fmt.Sprintf(file, split))))(t)
		low := model.Predict([]float64{-1e30})
		high := model.Predict([]float64{1e30})
		if missing := model.Predict([]float64{math.NaN()}); low != 0.5 || high != 0.5 || missing < 0.99 {
			t.Errorf("%s gives %v and %v, and %v for a missing value", split, low, high, missing)
		}
	}
}
