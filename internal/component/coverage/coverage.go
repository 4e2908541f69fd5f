// Package coverage knows which lines of a provider each test of a user runs, and so which tests a change to it calls for.
package coverage

import (
	"cmp"
	"maps"
	"slices"
)

// Span is the lines from the first to the second, counted from 1.
type Span [2]int

func (s Span) overlaps(other Span) bool { return s[0] <= other[1] && other[0] <= s[1] }

// Lines holds spans by a path in the provider's repository.
type Lines map[string][]Span

func (l Lines) merge() {
	for file, spans := range l {
		slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a[0], b[0]) })
		merged := spans[:1]
		for _, span := range spans[1:] {
			if last := &merged[len(merged)-1]; span[0] <= last[1]+1 {
				last[1] = max(last[1], span[1])
			} else {
				merged = append(merged, span)
			}
		}
		l[file] = slices.Clone(merged)
	}
}

// Profile is one user's coverage of one commit of a provider.
type Profile struct {
	// Measured holds the lines that the tool could have seen run.
	Measured Lines            `json:"measured"`
	Tests    map[string]Lines `json:"tests"`
}

// Edit is a change to one file.
type Edit struct {
	File string `json:"file"`
	// Function is the old version's function, or other top-level block, that holds it. It is zero if the change may affect anything.
	Function Span `json:"function"`
	// Lines, unless zero, are the old lines changed. The bounds of the function are then only a guess, which is checked against the coverage.
	Lines Span `json:"lines"`
}

// Select returns the tests that ran a changed function. If coverage cannot vouch for an edit, it returns them all, and that edit's file.
func (p Profile) Select(edits []Edit) (tests []string, unmeasured string) {
	all := slices.Sorted(maps.Keys(p.Tests))
	for _, edit := range edits {
		inside := slices.DeleteFunc(slices.Clone(p.Measured[edit.File]), func(s Span) bool { return !s.overlaps(edit.Function) })
		if len(inside) == 0 || (edit.Lines != Span{} && (edit.Lines[0] < max(inside[0][0], edit.Function[0]) || edit.Lines[1] > min(inside[len(inside)-1][1], edit.Function[1]))) {
			return all, edit.File
		}
	}
	return slices.DeleteFunc(all, func(test string) bool {
		return !slices.ContainsFunc(edits, func(edit Edit) bool { return slices.ContainsFunc(p.Tests[test][edit.File], edit.Function.overlaps) })
	}), ""
}
