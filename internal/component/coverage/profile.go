package coverage

import (
	"cmp"
	"maps"
	"slices"
)

// Span is a range of lines: the first and the last, both included and counted from 1. In JSON it is an array.
type Span [2]int

func (s Span) first() int { return s[0] }
func (s Span) last() int  { return s[1] }

func (s Span) overlaps(other Span) bool {
	return s.first() <= other.last() && other.first() <= s.last()
}

// Lines holds spans, by the path of their file in the provider's repository.
type Lines map[string][]Span

// merge sorts each file's spans, and joins those that overlap or touch. Every file must have at least one.
func (l Lines) merge() {
	for file, spans := range l {
		slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.first(), b.first()) })

		merged := []Span{spans[0]}
		for _, span := range spans[1:] {
			previous := &merged[len(merged)-1]
			if span.first() <= previous.last()+1 {
				*previous = Span{previous.first(), max(previous.last(), span.last())}
			} else {
				merged = append(merged, span)
			}
		}
		l[file] = merged
	}
}

// Profile is one user's coverage of one commit of a provider. Each file's spans are sorted, and do not overlap.
type Profile struct {
	// Measured holds the lines that the coverage tool watched, whether or not any test ran them.
	Measured Lines `json:"measured"`
	// Tests holds the lines that each test ran, by the test's name.
	Tests map[string]Lines `json:"tests"`
}

// Select returns, sorted, the tests that ran any line of an edited function.
// If coverage cannot show who depends on some edit, it returns all tests, and that edit's file as unmeasured.
func (p Profile) Select(edits []Edit) (tests []string, unmeasured string) {
	all := slices.Sorted(maps.Keys(p.Tests))
	for _, edit := range edits {
		if !p.measures(edit) {
			return all, edit.File
		}
	}

	isUnaffected := func(test string) bool { return !slices.ContainsFunc(edits, p.Tests[test].reaches) }
	return slices.DeleteFunc(all, isUnaffected), ""
}

// measures reports whether the profile would show every test that depends on an edit.
func (p Profile) measures(edit Edit) bool {
	return edit.Lines == (Span{}) && slices.ContainsFunc(p.Measured[edit.File], edit.Function.overlaps)
}

// reaches reports whether any of the lines is in an edit's function.
func (l Lines) reaches(edit Edit) bool {
	return slices.ContainsFunc(l[edit.File], edit.Function.overlaps)
}
