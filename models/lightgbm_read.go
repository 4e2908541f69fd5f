package models

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const endOfTrees = "end of trees"

// section is a run of key=value lines: the header, or one tree. It keeps the
// first error met in reading its values.
type section struct {
	lines []string
	err   error
}

func (s *section) lookup(key string) (string, bool) {
	for _, line := range s.lines {
		if name, value, _ := strings.Cut(line, "="); name == key {
			return value, true
		}
	}
	return "", false
}

func (s *section) has(key string) bool {
	_, found := s.lookup(key)
	return found
}

// list reads exactly count values, or any number if count is negative.
func list[T any](s *section, key string, count int, parse func(string) (T, error)) []T {
	text, _ := s.lookup(key)
	words := strings.FieldsFunc(text, func(c rune) bool { return c == ' ' })
	if s.err == nil && count >= 0 && len(words) != count {
		s.err = fmt.Errorf("%s has %d values instead of %d", key, len(words), count)
	}
	values := make([]T, len(words))
	for i, word := range words {
		var err error
		values[i], err = parse(word)
		if err != nil && s.err == nil {
			s.err = fmt.Errorf("%s holds %.40q", key, word)
		}
	}
	return values
}

func (s *section) integer(key string) int {
	if values := list(s, key, 1, parseIndex); len(values) == 1 {
		return values[0]
	}
	return 0
}

func parseIndex(word string) (int, error) {
	value, err := strconv.ParseInt(word, 10, 32)
	return int(value), err
}

func parseFloat(word string) (float64, error) { return strconv.ParseFloat(word, 64) }

func parseBitset(word string) (uint32, error) {
	value, err := strconv.ParseUint(word, 10, 32)
	return uint32(value), err
}

func damaged(err error) error {
	return fmt.Errorf("the model is damaged or cut short (%w); save it again", err)
}

func parseLightGBM(text string) (*Ensemble, error) {
	body, trailer, complete := strings.Cut(text, "\n"+endOfTrees)
	if !complete {
		return nil, damaged(fmt.Errorf("no %q line", endOfTrees))
	}
	if err := checkTrailer(trailer); err != nil {
		return nil, err
	}
	sections := []*section{{}}
	for line := range strings.Lines(body) {
		if strings.HasPrefix(line, "Tree=") {
			sections = append(sections, &section{})
		}
		last := sections[len(sections)-1]
		last.lines = append(last.lines, strings.TrimSpace(line))
	}

	header := sections[0]
	trees := sections[1:]
	ensemble, err := parseHeader(header, len(trees))
	if err != nil {
		return nil, err
	}
	for i, lines := range trees {
		if linear, _ := lines.lookup("is_linear"); linear == "1" {
			return nil, errors.New("linear trees are not supported; train with linear_tree=False")
		}
		tree, err := parseTree(lines)
		if err != nil {
			return nil, damaged(fmt.Errorf("tree %d: %w", i, err))
		}
		ensemble.Trees = append(ensemble.Trees, tree)
	}
	return ensemble, nil
}

// checkTrailer reads what follows the trees. It holds no part of the model,
// but says whether the model expects pandas' private category codes.
func checkTrailer(trailer string) error {
	_, categories, fromPython := strings.Cut(trailer, "\npandas_categorical:")
	categories = strings.TrimSpace(categories)
	switch {
	case !fromPython && strings.HasSuffix(strings.TrimSpace(trailer), "end of parameters"):
		return nil
	case categories == "null" || categories == "[]":
		return nil
	case strings.HasSuffix(categories, "]]"):
		return errors.New("the model was trained on pandas category columns, whose codes a table does not hold; convert them to integers and train again")
	}
	return damaged(errors.New("its last lines are missing"))
}

func parseHeader(header *section, trees int) (*Ensemble, error) {
	if version, _ := header.lookup("version"); !slices.Contains([]string{"v2", "v3", "v4"}, version) {
		return nil, fmt.Errorf("LightGBM model version %.20q is not supported; save it with LightGBM 2, 3 or 4", version)
	}
	ensemble := &Ensemble{
		Features:  list(header, "feature_names", header.integer("max_feature_idx")+1, func(name string) (string, error) { return name, nil }),
		Average:   header.has("average_output"),
		ExactZero: header.has(exactZeroKey),
	}
	list(header, "tree_sizes", trees, parseIndex)
	outputs := max(header.integer("num_class"), header.integer("num_tree_per_iteration"))
	if header.err != nil {
		return nil, damaged(header.err)
	}
	objective, _ := header.lookup("objective")
	slope, isBinary := strings.CutPrefix(objective, "binary sigmoid:")
	switch {
	case outputs != 1:
		return nil, fmt.Errorf("the model has %d outputs; train a binary classifier with objective=binary", outputs)
	case isBinary:
		var err error
		ensemble.Sigmoid, err = parseFloat(slope)
		if err != nil || ensemble.Sigmoid <= 0 {
			return nil, damaged(fmt.Errorf("sigmoid is %.20q", slope))
		}
	case objective == "cross_entropy":
		ensemble.Sigmoid = 1
	case objective != "regression" || !header.has(probabilityKey):
		return nil, fmt.Errorf("objective %.40q does not give a probability; train with objective=binary", objective)
	}
	return ensemble, nil
}

func parseTree(s *section) (Tree, error) {
	leaves := s.integer("num_leaves")
	categorical := s.integer("num_cat")
	if s.err == nil && (leaves < 1 || categorical < 0) {
		s.err = errors.New("num_leaves or num_cat is out of range")
	}
	tree := Tree{Leaves: list(s, "leaf_value", leaves, parseFloat)}
	features := list(s, "split_feature", leaves-1, parseIndex)
	thresholds := list(s, "threshold", leaves-1, parseFloat)
	types := list(s, "decision_type", leaves-1, parseIndex)
	lefts := list(s, "left_child", leaves-1, parseIndex)
	rights := list(s, "right_child", leaves-1, parseIndex)
	boundaries := list(s, "cat_boundaries", -1, parseIndex)
	bitsets := list(s, "cat_threshold", -1, parseBitset)
	if s.err != nil {
		return Tree{}, s.err
	}
	tree.Splits = make([]Split, leaves-1)
	for i := range tree.Splits {
		split := Split{
			Feature: features[i], Threshold: thresholds[i],
			Missing: Missing(types[i] >> missingShift & 3), MissingLeft: types[i]&missingLeftBit != 0,
			Left: Child(lefts[i]), Right: Child(rights[i]),
		}
		if types[i]&categoricalBit != 0 {
			set := int(thresholds[i])
			if set < 0 || set >= len(boundaries)-1 || boundaries[set] < 0 || boundaries[set] >= boundaries[set+1] || boundaries[set+1] > len(bitsets) {
				return Tree{}, fmt.Errorf("split %d has no category set", i)
			}
			// LightGBM 4 always sends NaN right; leaves does so only for MissingNaN.
			split.Categories = bitsets[boundaries[set]:boundaries[set+1]]
			split.Missing = MissingNaN
		}
		tree.Splits[i] = split
	}
	return tree, nil
}
