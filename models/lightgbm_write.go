package models

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Header lines of our own, which LightGBM ignores.
const (
	probabilityKey = "cisave_leaves_are_probabilities"
	exactZeroKey   = "cisave_exact_zero"
)

// Bits of LightGBM's decision_type.
const (
	categoricalBit = 1
	missingLeftBit = 2
	missingShift   = 2
)

// Text returns the ensemble as a LightGBM 4 text model.
func (e *Ensemble) Text() []byte {
	names := make([]string, len(e.Features))
	for i, name := range e.Features {
		names[i] = storedName(name)
	}
	return e.text("v4", names)
}

// storedName replaces white space, as LightGBM does, since it separates names.
func storedName(name string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsSpace(c) || unicode.IsControl(c) {
			return '_'
		}
		return c
	}, name)
}

func (e *Ensemble) text(version string, names []string) []byte {
	var trees, out bytes.Buffer
	sizes := make([]int, len(e.Trees))
	for i, tree := range e.Trees {
		start := trees.Len()
		fmt.Fprintf(&trees, "Tree=%d\n", i)
		tree.writeTo(&trees)
		// LightGBM seeks by these sizes, and mispredicts silently if one is wrong.
		sizes[i] = trees.Len() - start
	}

	fmt.Fprintf(&out, "tree\nversion=%s\nnum_class=1\nnum_tree_per_iteration=1\nlabel_index=0\nmax_feature_idx=%d\n", version, len(e.Features)-1)
	if e.Sigmoid == 0 {
		fmt.Fprintf(&out, "objective=regression\n%s=1\n", probabilityKey)
	} else {
		fmt.Fprintf(&out, "objective=binary sigmoid:%s\n", formatFloat(e.Sigmoid))
	}
	if e.Average {
		out.WriteString("average_output\n")
	}
	if e.ExactZero {
		fmt.Fprintf(&out, "%s=1\n", exactZeroKey)
	}
	writeList(&out, "feature_names", names, func(name string) string { return name })
	writeList(&out, "feature_infos", names, func(string) string { return "[-1e308:1e308]" })
	writeList(&out, "tree_sizes", sizes, strconv.Itoa)
	out.WriteString("\n")
	out.Write(trees.Bytes())
	out.WriteString(endOfTrees + "\n\npandas_categorical:null\n")
	return out.Bytes()
}

func (t Tree) writeTo(out *bytes.Buffer) {
	boundaries := []int{0}
	bitsets := []uint32{}
	thresholds := make([]float64, len(t.Splits))
	for i, split := range t.Splits {
		thresholds[i] = split.Threshold
		if split.Categories != nil {
			thresholds[i] = float64(len(boundaries) - 1)
			bitsets = append(bitsets, split.Categories...)
			boundaries = append(boundaries, len(bitsets))
		}
	}
	fmt.Fprintf(out, "num_leaves=%d\nnum_cat=%d\n", len(t.Leaves), len(boundaries)-1)
	writeList(out, "split_feature", t.Splits, func(s Split) string { return strconv.Itoa(s.Feature) })
	writeList(out, "threshold", thresholds, formatFloat)
	writeList(out, "decision_type", t.Splits, func(s Split) string { return strconv.Itoa(s.decisionType()) })
	writeList(out, "left_child", t.Splits, func(s Split) string { return strconv.Itoa(int(s.Left)) })
	writeList(out, "right_child", t.Splits, func(s Split) string { return strconv.Itoa(int(s.Right)) })
	writeList(out, "leaf_value", t.Leaves, formatFloat)
	if len(boundaries) > 1 {
		writeList(out, "cat_boundaries", boundaries, strconv.Itoa)
		writeList(out, "cat_threshold", bitsets, func(word uint32) string { return strconv.FormatUint(uint64(word), 10) })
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

// formatFloat spells infinity as LightGBM does.
func formatFloat(x float64) string {
	return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(x, 'g', -1, 64), "+"))
}
