package models

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// endOfTrees is the line that follows the last tree.
const endOfTrees = "end of trees"

// These keys of the header are cisave's own. LightGBM ignores them.
const (
	// probabilityKey marks a regression model whose leaves are probabilities.
	probabilityKey = "cisave_leaves_are_probabilities"
	// exactZeroKey stands for Ensemble.ExactZero.
	exactZeroKey = "cisave_exact_zero"
)

// A split's decision_type holds two flags, and above them the two bits of its Missing.
const (
	categoricalBit = 0b01
	missingLeftBit = 0b10
	missingShift   = 2
	missingMask    = 0b11
)

var lightGBMVersions = []string{"v2", "v3", "v4"}

// parseLightGBM reads LightGBM text, which is a header, the trees, the line endOfTrees and a trailer.
func parseLightGBM(text string) (*Ensemble, error) {
	body, trailer, complete := strings.Cut(text, "\n"+endOfTrees)
	if !complete {
		return nil, damagedModel(fmt.Errorf("no %q line", endOfTrees))
	}
	if err := checkTrailer(trailer); err != nil {
		return nil, err
	}

	header, treeSections := splitSections(body)
	ensemble, err := parseHeader(header, len(treeSections))
	if err != nil {
		return nil, err
	}
	for i, treeSection := range treeSections {
		if treeSection.text("is_linear") == "1" {
			return nil, errors.New("linear trees are not supported; train with linear_tree=False")
		}
		tree, err := parseTree(treeSection)
		if err != nil {
			return nil, damagedModel(fmt.Errorf("tree %d: %w", i, err))
		}
		ensemble.Trees = append(ensemble.Trees, tree)
	}
	return ensemble, nil
}

// checkTrailer reads what follows the trees. That holds no part of the model, but shows whether the file is complete,
// and whether the model expects the private codes of pandas' categories.
func checkTrailer(trailer string) error {
	_, categories, savedByPython := strings.Cut(trailer, "\npandas_categorical:")
	categories = strings.TrimSpace(categories)
	switch {
	case !savedByPython && strings.HasSuffix(strings.TrimSpace(trailer), "end of parameters"):
		return nil
	case categories == "null" || categories == "[]":
		return nil
	case strings.HasSuffix(categories, "]]"):
		return errors.New("the model was trained on pandas category columns, whose codes a table does not hold; " +
			"convert them to integers and train again")
	default:
		return damagedModel(errors.New("its last lines are missing"))
	}
}

// parseHeader returns an ensemble that lacks only its trees.
func parseHeader(header *section, treeCount int) (*Ensemble, error) {
	version := header.text("version")
	if !slices.Contains(lightGBMVersions, version) {
		const remedy = "save it with LightGBM 2, 3 or 4"
		return nil, fmt.Errorf("LightGBM model version %.20q is not supported; %s", version, remedy)
	}

	featureCount := header.integer("max_feature_idx") + 1
	features := header.words("feature_names", featureCount)
	// The sizes are not needed, but their number shows whether a tree was lost.
	readList(header, "tree_sizes", treeCount, parseInt32)
	outputs := max(header.integer("num_class"), header.integer("num_tree_per_iteration"))
	if header.err != nil {
		return nil, damagedModel(header.err)
	}
	if outputs != 1 {
		return nil, fmt.Errorf("the model has %d outputs; train a binary classifier with objective=binary", outputs)
	}

	sigmoid, err := parseSigmoid(header)
	if err != nil {
		return nil, err
	}
	return &Ensemble{
		Features:  features,
		Average:   header.has("average_output"),
		Sigmoid:   sigmoid,
		ExactZero: header.has(exactZeroKey),
	}, nil
}

// parseSigmoid returns the Ensemble.Sigmoid that the header's objective calls for.
func parseSigmoid(header *section) (float64, error) {
	objective := header.text("objective")
	if slope, isBinary := strings.CutPrefix(objective, "binary sigmoid:"); isBinary {
		sigmoid, err := parseFloat(slope)
		if err != nil || sigmoid <= 0 {
			return 0, damagedModel(fmt.Errorf("sigmoid is %.20q", slope))
		}
		return sigmoid, nil
	}

	switch {
	case objective == "cross_entropy":
		return 1, nil
	case objective == "regression" && header.has(probabilityKey):
		return 0, nil
	default:
		return 0, fmt.Errorf("objective %.40q does not give a probability; train with objective=binary", objective)
	}
}

// parseTree reads a tree's section, which has one list for each field of the splits.
func parseTree(s *section) (Tree, error) {
	leafCount := s.integer("num_leaves")
	categorySetCount := s.integer("num_cat")
	if leafCount < 1 || categorySetCount < 0 {
		s.fail(errors.New("num_leaves or num_cat is out of range"))
	}

	splitCount := leafCount - 1
	leaves := readList(s, "leaf_value", leafCount, parseFloat)
	leafRows := readList(s, "leaf_count", anyCount, parseInt32)
	features := readList(s, "split_feature", splitCount, parseInt32)
	thresholds := readList(s, "threshold", splitCount, parseFloat)
	decisionTypes := readList(s, "decision_type", splitCount, parseInt32)
	lefts := readList(s, "left_child", splitCount, parseInt32)
	rights := readList(s, "right_child", splitCount, parseInt32)
	sets := categorySets{
		boundaries: readList(s, "cat_boundaries", anyCount, parseInt32),
		words:      readList(s, "cat_threshold", anyCount, parseUint32),
	}
	if s.err != nil {
		return Tree{}, s.err
	}

	splits := make([]Split, splitCount)
	for i, decisionType := range decisionTypes {
		splits[i] = Split{
			Feature:     features[i],
			Threshold:   thresholds[i],
			Missing:     Missing((decisionType >> missingShift) & missingMask),
			MissingLeft: decisionType&missingLeftBit != 0,
			Left:        Child(lefts[i]),
			Right:       Child(rights[i]),
		}
		if decisionType&categoricalBit == 0 {
			continue
		}

		categories, found := sets.get(int(thresholds[i]))
		if !found {
			return Tree{}, fmt.Errorf("split %d has no category set", i)
		}
		splits[i].Categories = categories
		// LightGBM 4 always sends NaN to the right here. Older readers of a file that cisave writes need to be told.
		splits[i].Missing = MissingNaN
	}
	tree := Tree{Splits: splits, Leaves: leaves}
	if len(leafRows) > 0 {
		tree.LeafRows = leafRows
	}
	return tree, nil
}

// categorySets holds the bit sets of a tree's categorical splits, as LightGBM stores them. Set i is
// words[boundaries[i]:boundaries[i+1]]. In place of its threshold, a categorical split stores the index of its set.
type categorySets struct {
	boundaries []int
	words      []uint32
}

func (c *categorySets) get(index int) (set []uint32, found bool) {
	if index < 0 || index >= c.count() {
		return nil, false
	}
	start := c.boundaries[index]
	end := c.boundaries[index+1]
	if start < 0 || start >= end || end > len(c.words) {
		return nil, false
	}
	return c.words[start:end], true
}

// add appends a set, and returns its index.
func (c *categorySets) add(set []uint32) int {
	if len(c.boundaries) == 0 {
		c.boundaries = []int{0}
	}
	c.words = append(c.words, set...)
	c.boundaries = append(c.boundaries, len(c.words))
	return c.count() - 1
}

func (c *categorySets) count() int {
	return max(len(c.boundaries)-1, 0)
}
