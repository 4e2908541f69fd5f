package models

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Text returns the ensemble as a LightGBM 4 text model.
func (e *Ensemble) Text() []byte {
	names := make([]string, len(e.Features))
	for i, name := range e.Features {
		names[i] = strings.Map(replaceSpace, name)
	}

	// The header gives the size of each tree's text. LightGBM seeks by those, and mispredicts silently if one is wrong.
	var trees bytes.Buffer
	treeSizes := make([]int, len(e.Trees))
	for i, tree := range e.Trees {
		start := trees.Len()
		fmt.Fprintf(&trees, "Tree=%d\n", i)
		tree.writeTo(&trees)
		treeSizes[i] = trees.Len() - start
	}

	var out bytes.Buffer
	e.writeHeader(&out, names, treeSizes)
	out.WriteString("\n")
	out.Write(trees.Bytes())
	out.WriteString(endOfTrees + "\n\npandas_categorical:null\n")
	return out.Bytes()
}

// replaceSpace is applied to the names of features, as it is in LightGBM, because white space parts one from the next.
func replaceSpace(c rune) rune {
	if unicode.IsSpace(c) || unicode.IsControl(c) {
		return '_'
	}
	return c
}

func (e *Ensemble) writeHeader(out *bytes.Buffer, names []string, treeSizes []int) {
	out.WriteString("tree\nversion=v4\n")
	out.WriteString("num_class=1\nnum_tree_per_iteration=1\nlabel_index=0\n")
	fmt.Fprintf(out, "max_feature_idx=%d\n", len(e.Features)-1)
	if e.Sigmoid == 0 {
		fmt.Fprintf(out, "objective=regression\n%s=1\n", probabilityKey)
	} else {
		fmt.Fprintf(out, "objective=binary sigmoid:%s\n", formatFloat(e.Sigmoid))
	}
	if e.Average {
		out.WriteString("average_output\n")
	}
	if e.ExactZero {
		fmt.Fprintf(out, "%s=1\n", exactZeroKey)
	}

	// LightGBM requires the range of each feature, though it does not use them to predict.
	ranges := slices.Repeat([]string{"[-1e308:1e308]"}, len(names))
	fmt.Fprintf(out, "feature_names=%s\n", strings.Join(names, " "))
	fmt.Fprintf(out, "feature_infos=%s\n", strings.Join(ranges, " "))
	writeList(out, "tree_sizes", treeSizes, strconv.Itoa)
}

func (t Tree) writeTo(out *bytes.Buffer) {
	var sets categorySets
	thresholds := make([]float64, len(t.Splits))
	for i, split := range t.Splits {
		if split.Categories == nil {
			thresholds[i] = split.Threshold
		} else {
			thresholds[i] = float64(sets.add(split.Categories))
		}
	}

	fmt.Fprintf(out, "num_leaves=%d\nnum_cat=%d\n", len(t.Leaves), sets.count())
	writeList(out, "split_feature", t.Splits, func(s Split) string { return strconv.Itoa(s.Feature) })
	writeList(out, "threshold", thresholds, formatFloat)
	writeList(out, "decision_type", t.Splits, func(s Split) string { return strconv.Itoa(s.decisionType()) })
	writeList(out, "left_child", t.Splits, func(s Split) string { return strconv.Itoa(int(s.Left)) })
	writeList(out, "right_child", t.Splits, func(s Split) string { return strconv.Itoa(int(s.Right)) })
	writeList(out, "leaf_value", t.Leaves, formatFloat)
	if t.LeafRows != nil {
		writeList(out, "leaf_count", t.LeafRows, strconv.Itoa)
		writeList(out, "internal_count", t.splitRows(), strconv.Itoa)
	}
	if sets.count() > 0 {
		writeList(out, "cat_boundaries", sets.boundaries, strconv.Itoa)
		writeList(out, "cat_threshold", sets.words, formatUint32)
	}
	out.WriteString("shrinkage=1\n\n\n")
}

func (s Split) decisionType() int {
	bits := int(s.Missing) << missingShift
	if s.MissingLeft {
		bits |= missingLeftBit
	}
	if s.Categories != nil {
		bits |= categoricalBit
	}
	return bits
}

// writeList writes a line with a key, and values that are parted by spaces.
func writeList[T any](out *bytes.Buffer, key string, values []T, format func(T) string) {
	out.WriteString(key + "=")
	for i, value := range values {
		if i > 0 {
			out.WriteByte(' ')
		}
		out.WriteString(format(value))
	}
	out.WriteByte('\n')
}

func formatUint32(word uint32) string {
	return strconv.FormatUint(uint64(word), 10)
}

// formatFloat writes the shortest text that reads back exactly. It spells +Inf as inf, as LightGBM does.
func formatFloat(x float64) string {
	text := strconv.FormatFloat(x, 'g', -1, 64)
	return strings.ToLower(strings.TrimPrefix(text, "+"))
}
