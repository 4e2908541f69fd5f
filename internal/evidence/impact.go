package evidence

import (
	"fmt"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/evidence/reach"
)

// Impact returns the verdict as package infer takes it.
func (v Verdict) Impact() *infer.Impact {
	impact := &infer.Impact{
		Observed:  true,
		Untouched: v.Untouched,
		Compile:   v.Compile,
		Traced:    v.Describe,
		Tests:     map[string]string{},
		Cases:     map[string]infer.CaseCount{},
		Required:  map[string]bool{},
	}
	if v.Everything != nil {
		impact.Unbounded = Summarize(v.Everything)
		return impact
	}
	for _, file := range v.Files {
		if !file.IsOneCase() {
			impact.Cases[file.Path] = infer.CaseCount{Known: len(file.Cases), LeftOut: len(LeftOutCases(file))}
		}
		if file.Collect == nil || v.Untouched {
			continue
		}
		impact.Tests[file.Path] = Summarize(file.Collect)
		// A model would take a change to a document for harmless.
		if v.Required[file.Path] != "" || v.UsedDocument != "" {
			impact.Required[file.Path] = true
		}
	}
	return impact
}

// Tests returns the files that have tests, or may have now.
func (v Verdict) Tests() []datasets.TestID {
	tests := make([]datasets.TestID, 0, len(v.Files))
	for _, file := range v.Files {
		if len(file.Cases) > 0 || file.Collect != nil {
			tests = append(tests, datasets.TestID{File: file.Path})
		}
	}
	return tests
}

// LeftOutCases returns the names of a file's cases that the change does not reach.
func LeftOutCases(file *reach.TestFile) []string {
	var names []string
	for _, test := range file.Cases {
		if test.Runs == nil {
			names = append(names, test.Name)
		}
	}
	return names
}

// Summarize gives the two ends of a chain.
func Summarize(last *reach.Step) string {
	if last.Cause == nil {
		return last.String()
	}
	return fmt.Sprintf("%s; in the end, %s", last.Origin(), last)
}
