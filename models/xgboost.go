package models

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

type xgbFile struct {
	Learner struct {
		Attributes struct {
			BestIteration string `json:"best_iteration"`
		} `json:"attributes"`
		FeatureNames []string   `json:"feature_names"`
		Booster      xgbBooster `json:"gradient_booster"`
		Params       struct {
			BaseScore string `json:"base_score"`
			Features  string `json:"num_feature"`
			Targets   string `json:"num_target"`
		} `json:"learner_model_param"`
		Objective struct {
			Name string `json:"name"`
		} `json:"objective"`
	} `json:"learner"`
}

type xgbBooster struct {
	Name  string `json:"name"`
	Model struct {
		Trees       []xgbTree `json:"trees"`
		RoundStarts []int     `json:"iteration_indptr"`
		DartWeights []float32 `json:"weight_drop"` // XGBoost 3
		Params      struct {
			Trees string `json:"num_trees"`
		} `json:"gbtree_model_param"`
	} `json:"model"`
	// XGBoost 2 wraps a dart model's trees in a second booster.
	Inner       *xgbBooster `json:"gbtree"`
	DartWeights []float32   `json:"weight_drop"`
}

type xgbTree struct {
	Left        []int     `json:"left_children"`
	Right       []int     `json:"right_children"`
	Features    []int     `json:"split_indices"`
	Values      []float32 `json:"split_conditions"` // a threshold, or a leaf's value
	MissingLeft []int     `json:"default_left"`
	Categorical []int     `json:"categories_nodes"`
}

// maxUnnamedFeatures bounds what a few bytes of a damaged file can make us allocate.
const maxUnnamedFeatures = 1 << 20

func parseXGBoost(content []byte) (*Ensemble, error) {
	var file xgbFile
	if err := json.Unmarshal(content, &file); err != nil {
		// XGBoost 2 writes a bare NaN, which is not JSON, at categorical splits.
		if regexp.MustCompile(`"categories_nodes":\s*\[\s*\d`).Match(content) {
			return nil, errCategorical
		}
		return nil, damaged(err)
	}
	learner := file.Learner
	switch objective := learner.Objective.Name; {
	case objective == "":
		return nil, errors.New("this JSON is not an XGBoost model; write one with save_model(\"model.json\"), or LightGBM's text with save_model(\"model.txt\")")
	case objective != "binary:logistic" && objective != "reg:logistic":
		return nil, fmt.Errorf("objective %.40q does not give one probability; train with objective=binary:logistic", objective)
	case learner.Params.Targets != "" && learner.Params.Targets != "1":
		return nil, fmt.Errorf("the model has %.10s outputs; train it on a single label", learner.Params.Targets)
	case learner.Booster.Name != "gbtree" && learner.Booster.Name != "dart":
		return nil, fmt.Errorf("booster %.40q has no trees; train with booster=gbtree", learner.Booster.Name)
	}
	baseScore, err := strconv.ParseFloat(strings.Trim(learner.Params.BaseScore, "[]"), 32)
	if err != nil || !(baseScore > 0 && baseScore < 1) {
		return nil, damaged(fmt.Errorf("base_score is %.40q", learner.Params.BaseScore))
	}
	ensemble := &Ensemble{Features: learner.FeatureNames, Sigmoid: 1, ExactZero: true}
	if len(ensemble.Features) == 0 {
		count, err := strconv.Atoi(learner.Params.Features)
		if err != nil || count < 1 || count > maxUnnamedFeatures {
			return nil, damaged(fmt.Errorf("num_feature is %.20q", learner.Params.Features))
		}
		ensemble.Features = positionalNames(count)
	}
	ensemble.Trees, err = learner.Booster.convert(learner.Attributes.BestIteration)
	if err != nil {
		return nil, err
	}
	ensemble.AddToMargin(math.Log(baseScore / (1 - baseScore)))
	return ensemble, nil
}

// AddToMargin shifts the log-odds of a boosted ensemble, which has no other
// place for a constant than the leaves of its first tree.
func (e *Ensemble) AddToMargin(shift float64) {
	for i := range e.Trees[0].Leaves {
		e.Trees[0].Leaves[i] += shift
	}
}

var errCategorical = errors.New("XGBoost categorical splits are not supported; one-hot encode those columns and train with enable_categorical=False")

// convert returns the trees that XGBClassifier would predict with.
func (b xgbBooster) convert(bestIteration string) ([]Tree, error) {
	model := b.Model
	weights := b.Model.DartWeights
	if b.Inner != nil {
		model = b.Inner.Model
		weights = b.DartWeights
	}
	count := len(model.Trees)
	if count == 0 || model.Params.Trees != strconv.Itoa(count) || (len(weights) > 0 && len(weights) != count) {
		return nil, damaged(errors.New("trees are missing"))
	}
	if bestIteration != "" {
		best, err := strconv.Atoi(bestIteration)
		if err != nil || best < 0 || best >= len(model.RoundStarts)-1 || model.RoundStarts[best+1] < 1 || model.RoundStarts[best+1] > count {
			return nil, fmt.Errorf("best_iteration %.20q is not one of the model's rounds; save it again with XGBoost 2 or later", bestIteration)
		}
		count = model.RoundStarts[best+1]
	}
	trees := make([]Tree, count)
	for i, source := range model.Trees[:count] {
		if len(source.Categorical) > 0 {
			return nil, errCategorical
		}
		weight := 1.0
		if len(weights) > 0 {
			weight = float64(weights[i])
		}
		var err error
		trees[i], err = source.convert(weight)
		if err != nil {
			return nil, damaged(fmt.Errorf("tree %d %w", i, err))
		}
	}
	return trees, nil
}

// convert walks down from the root, which leaves out the nodes that pruning deleted.
func (x xgbTree) convert(weight float64) (Tree, error) {
	nodes := len(x.Left)
	if nodes == 0 || len(x.Right) != nodes || len(x.Features) != nodes || len(x.Values) != nodes || len(x.MissingLeft) != nodes {
		return Tree{}, errors.New("has arrays of different lengths")
	}
	var tree Tree
	var sources []int // the node behind each split
	seen := make([]bool, nodes)
	valid := true
	add := func(node int) Child {
		if node < 0 || node >= nodes || seen[node] {
			valid = false
			return 0
		}
		seen[node] = true
		if x.Left[node] == -1 {
			tree.Leaves = append(tree.Leaves, weight*float64(x.Values[node]))
			return Leaf(len(tree.Leaves) - 1)
		}
		sources = append(sources, node)
		return Child(len(sources) - 1)
	}
	add(0)
	for i := 0; i < len(sources); i++ {
		node := sources[i]
		tree.Splits = append(tree.Splits, Split{
			Feature: x.Features[node], Threshold: largestBelow(x.Values[node]),
			Missing: MissingNaN, MissingLeft: x.MissingLeft[node] != 0,
			Left: add(x.Left[node]), Right: add(x.Right[node]),
		})
	}
	if !valid {
		return Tree{}, errors.New("has a missing or repeated node")
	}
	return tree, nil
}

// largestBelow returns the largest x with float32(x) < t, so that LightGBM's
// test x <= threshold on doubles agrees with XGBoost's x < t on floats.
func largestBelow(t float32) float64 {
	midpoint := (float64(math.Nextafter32(t, float32(math.Inf(-1)))) + float64(t)) / 2
	if float32(midpoint) < t {
		return midpoint
	}
	return math.Nextafter(midpoint, math.Inf(-1))
}
