package models

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// The xgb types hold the parts of XGBoost's JSON that a prediction needs. XGBoost writes many numbers as strings.

type xgbFile struct {
	Learner struct {
		Attributes struct {
			// BestIteration is set if training stopped early.
			BestIteration string `json:"best_iteration"`
		} `json:"attributes"`
		FeatureNames []string   `json:"feature_names"`
		Booster      xgbBooster `json:"gradient_booster"`
		Params       struct {
			BaseScore    string `json:"base_score"`
			FeatureCount string `json:"num_feature"`
			TargetCount  string `json:"num_target"`
		} `json:"learner_model_param"`
		Objective struct {
			Name string `json:"name"`
		} `json:"objective"`
	} `json:"learner"`
}

type xgbBooster struct {
	Name  string `json:"name"`
	Model struct {
		Trees []xgbTree `json:"trees"`
		// RoundStarts holds the index of the first tree of each round of boosting, and then the number of trees.
		RoundStarts []int `json:"iteration_indptr"`
		// DartWeights is where XGBoost 3 keeps the weights of a dart model's trees.
		DartWeights []float32 `json:"weight_drop"`
		Params      struct {
			TreeCount string `json:"num_trees"`
		} `json:"gbtree_model_param"`
	} `json:"model"`

	// XGBoost 2 wraps a dart model's trees in a second booster, and keeps their weights beside that.
	Inner       *xgbBooster `json:"gbtree"`
	DartWeights []float32   `json:"weight_drop"`
}

// xgbTree has an element in each array, but the last, for each of its nodes. Node 0 is the root.
type xgbTree struct {
	Left     []int `json:"left_children"`
	Right    []int `json:"right_children"`
	Features []int `json:"split_indices"`
	// Values holds the threshold of a split, or the value of a leaf.
	Values      []float32 `json:"split_conditions"`
	MissingLeft []int     `json:"default_left"`
	// Covers holds the sum of the training rows' hessians, by which XGBoost weighs its own explanations.
	Covers           []float32 `json:"sum_hessian"`
	CategoricalNodes []int     `json:"categories_nodes"`
}

// xgbNoChild is the left child of a leaf.
const xgbNoChild = -1

// maxUnnamedFeatures bounds what a few bytes of a damaged file can make the reader allocate.
const maxUnnamedFeatures = 1 << 20

var errCategorical = errors.New("XGBoost categorical splits are not supported; " +
	"one-hot encode those columns and train with enable_categorical=False")

// bareInfinity is no JSON. XGBoost 3 writes it as the threshold of a split that parts only the missing values from the
// rest. The largest float32 parts them in the same way.
var bareInfinity = regexp.MustCompile(`([\[,]\s*-?)Infinity\b`)

func parseXGBoost(content []byte) (*Ensemble, error) {
	if bytes.Contains(content, []byte("Infinity")) {
		content = bareInfinity.ReplaceAll(content, []byte("${1}3.4028235e38"))
	}
	var file xgbFile
	if err := json.Unmarshal(content, &file); err != nil {
		// XGBoost 2 writes a bare NaN, which is not JSON, at categorical splits.
		if regexp.MustCompile(`"categories_nodes":\s*\[\s*\d`).Match(content) {
			return nil, errCategorical
		}
		return nil, damagedModel(err)
	}
	if err := file.checkSupported(); err != nil {
		return nil, err
	}

	margin, err := file.baseMargin()
	if err != nil {
		return nil, err
	}
	features, err := file.features()
	if err != nil {
		return nil, err
	}
	trees, err := file.Learner.Booster.convert(file.Learner.Attributes.BestIteration)
	if err != nil {
		return nil, err
	}

	ensemble := &Ensemble{Features: features, Trees: trees, Sigmoid: 1, ExactZero: true}
	ensemble.AddToMargin(margin)
	return ensemble, nil
}

// checkSupported refuses all but trees that give one probability.
func (f *xgbFile) checkSupported() error {
	objective := f.Learner.Objective.Name
	targets := f.Learner.Params.TargetCount
	booster := f.Learner.Booster.Name
	switch {
	case objective == "":
		return errors.New("this JSON is not an XGBoost model; " +
			`write one with save_model("model.json"), or LightGBM's text with save_model("model.txt")`)
	case objective != "binary:logistic" && objective != "reg:logistic":
		const remedy = "train with objective=binary:logistic"
		return fmt.Errorf("objective %.40q does not give one probability; %s", objective, remedy)
	case targets != "" && targets != "1":
		return fmt.Errorf("the model has %.10s outputs; train it on a single label", targets)
	case booster != "gbtree" && booster != "dart":
		return fmt.Errorf("booster %.40q has no trees; train with booster=gbtree", booster)
	default:
		return nil
	}
}

// baseMargin returns the log-odds from which boosting started.
func (f *xgbFile) baseMargin() (float64, error) {
	text := f.Learner.Params.BaseScore
	// Newer versions write the score as a list of one.
	score, err := strconv.ParseFloat(strings.Trim(text, "[]"), 32)
	isProbability := score > 0 && score < 1
	if err != nil || !isProbability {
		return 0, damagedModel(fmt.Errorf("base_score is %.40q", text))
	}
	return math.Log(score / (1 - score)), nil
}

// features returns the names of the features, or placeholders if the model was trained on a bare array.
func (f *xgbFile) features() ([]string, error) {
	if len(f.Learner.FeatureNames) > 0 {
		return f.Learner.FeatureNames, nil
	}
	text := f.Learner.Params.FeatureCount
	count, err := strconv.Atoi(text)
	if err != nil || count < 1 || count > maxUnnamedFeatures {
		return nil, damagedModel(fmt.Errorf("num_feature is %.20q", text))
	}
	return placeholderNames(count), nil
}

// convert returns the trees that XGBClassifier would predict with: those up to the best iteration, if there is one.
func (b xgbBooster) convert(bestIteration string) ([]Tree, error) {
	model := b.Model
	weights := b.Model.DartWeights
	if b.Inner != nil {
		model = b.Inner.Model
		weights = b.DartWeights
	}

	count := len(model.Trees)
	weighted := len(weights) > 0
	if count == 0 || model.Params.TreeCount != strconv.Itoa(count) || (weighted && len(weights) != count) {
		return nil, damagedModel(errors.New("trees are missing"))
	}
	if bestIteration != "" {
		used := treesThrough(bestIteration, model.RoundStarts)
		if used < 1 || used > count {
			const remedy = "save it again with XGBoost 2 or later"
			return nil, fmt.Errorf("best_iteration %.20q is not one of the model's rounds; %s", bestIteration, remedy)
		}
		count = used
	}

	trees := make([]Tree, count)
	for i, source := range model.Trees[:count] {
		if len(source.CategoricalNodes) > 0 {
			return nil, errCategorical
		}
		weight := 1.0
		if weighted {
			weight = float64(weights[i])
		}
		tree, err := source.convert(weight)
		if err != nil {
			return nil, damagedModel(fmt.Errorf("tree %d %w", i, err))
		}
		trees[i] = tree
	}
	return trees, nil
}

// treesThrough returns the number of trees at the end of a round of boosting, or zero if there is no such round.
func treesThrough(iteration string, roundStarts []int) int {
	round, err := strconv.Atoi(iteration)
	if err != nil || round < 0 || round >= len(roundStarts)-1 {
		return 0
	}
	return roundStarts[round+1]
}

// convert returns the tree with its leaves multiplied by weight. It walks down from the root, breadth first, which
// leaves out the nodes that pruning deleted. Its error continues a sentence about the tree.
func (x xgbTree) convert(weight float64) (Tree, error) {
	nodes := len(x.Left)
	lengthsAgree := len(x.Right) == nodes && len(x.Features) == nodes &&
		len(x.Values) == nodes && len(x.MissingLeft) == nodes
	if nodes == 0 || !lengthsAgree {
		return Tree{}, errors.New("has arrays of different lengths")
	}

	c := treeConverter{source: x, weight: weight, visited: make([]bool, nodes)}
	c.visit(0)
	// Visiting a split's children may add to splitNodes, so this is not a range loop.
	for i := 0; i < len(c.splitNodes); i++ {
		node := c.splitNodes[i]
		left := c.visit(x.Left[node])
		right := c.visit(x.Right[node])
		c.tree.Splits = append(c.tree.Splits, Split{
			Feature:     x.Features[node],
			Threshold:   largestBelow(x.Values[node]),
			Missing:     MissingNaN,
			MissingLeft: x.MissingLeft[node] != 0,
			Left:        left,
			Right:       right,
		})
	}
	if c.broken {
		return Tree{}, errors.New("has a missing or repeated node")
	}
	return c.tree, nil
}

// treeConverter numbers splits and leaves separately, as a Tree does. XGBoost has one numbering for both.
type treeConverter struct {
	source xgbTree
	weight float64

	tree Tree
	// splitNodes holds the source's node for each split, including those that tree does not have yet.
	splitNodes []int
	visited    []bool
	// broken means that some child did not exist, or had two parents.
	broken bool
}

// visit gives one of the source's nodes its number in the tree.
func (c *treeConverter) visit(node int) Child {
	if node < 0 || node >= len(c.visited) || c.visited[node] {
		c.broken = true
		return 0
	}
	c.visited[node] = true

	if c.source.Left[node] == xgbNoChild {
		c.tree.Leaves = append(c.tree.Leaves, c.weight*float64(c.source.Values[node]))
		c.addLeafRows(node)
		return Leaf(len(c.tree.Leaves) - 1)
	}
	c.splitNodes = append(c.splitNodes, node)
	return Child(len(c.splitNodes) - 1)
}

// addLeafRows scales a leaf's cover up to a whole number, which is all that LightGBM's format can hold.
func (c *treeConverter) addLeafRows(node int) {
	const rootRows = 1 << 30
	covers := c.source.Covers
	if len(covers) == len(c.visited) && covers[0] > 0 {
		share := max(0, min(float64(covers[node])/float64(covers[0]), 1))
		c.tree.LeafRows = append(c.tree.LeafRows, int(math.Round(share*rootRows)))
	}
}

// largestBelow returns the largest x with float32(x) < threshold. XGBoost tests x < threshold in single precision,
// and LightGBM's test x <= largestBelow(threshold), in double precision, agrees with that.
func largestBelow(threshold float32) float64 {
	previous := math.Nextafter32(threshold, float32(math.Inf(-1)))
	midpoint := (float64(previous) + float64(threshold)) / 2
	// The midpoint itself rounds to whichever of its neighbours is even.
	if float32(midpoint) < threshold {
		return midpoint
	}
	return math.Nextafter(midpoint, math.Inf(-1))
}
