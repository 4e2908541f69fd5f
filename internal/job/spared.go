package job

// This file works out how much a plan leaves out, and what most of the rest is owed to.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/evidence/reach"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/plans"
	"github.com/cisave/cisave/internal/runner"
)

func (p planParts) spared() plans.Spared {
	if p.decided.Action == infer.Run {
		return plans.Spared{}
	}
	traced := map[string]*reach.TestFile{}
	if p.findings != nil {
		for _, file := range p.findings.Verdict.Files {
			traced[file.Path] = file
		}
	}

	spared := plans.Spared{PassSeconds: p.inspection.PassSeconds}
	for _, test := range p.decided.Tests {
		file := traced[test.File]
		if file != nil {
			cases, seconds := leftOutOf(file, test)
			spared.Seconds += seconds / history.TracingFactor
			if !file.IsOneCase() {
				spared.Tests += cases
				spared.CountsCases = true
				continue
			}
		}
		if test.Run {
			continue
		}
		spared.Tests += p.inspection.TestCounts[test.File]
		if file == nil && test.Seconds != nil {
			spared.Seconds += *test.Seconds
		}
	}
	return spared
}

// leftOutOf returns the number of a file's cases that a plan leaves out, and the time that this spares a traced run.
func leftOutOf(file *reach.TestFile, plan infer.TestPlan) (cases int, seconds float64) {
	if !plan.Run {
		seconds = file.Seconds
	}
	isCut := runner.SetOf(plan.CutCases)
	for _, test := range file.Cases {
		if !plan.Run || (plan.Partly && (test.Runs == nil || isCut[test.Name])) {
			cases++
			seconds += test.Seconds
		}
	}
	return cases, seconds
}

// mainCause names the change that makes the most tests run. It returns "" if no known test runs.
func (f *Findings) mainCause() string {
	tests := map[reach.Step]int{}
	files := map[string]bool{}
	var causes []reach.Step
	for _, file := range f.Verdict.Files {
		for _, test := range file.Cases {
			// A test without evidence runs whatever has changed.
			if test.Runs == nil || !test.HasEvidence {
				continue
			}
			cause := *test.Runs.Origin()
			if tests[cause] == 0 {
				causes = append(causes, cause)
			}
			tests[cause]++
			files[cause.Path] = true
		}
	}
	if len(causes) == 0 {
		return ""
	}

	// A changed definition, which has a line, says more than what follows from it for a whole file.
	main := slices.MaxFunc(causes, func(a, b reach.Step) int {
		return cmp.Or(cmp.Compare(min(a.Line, 1), min(b.Line, 1)), cmp.Compare(tests[a], tests[b]))
	})
	if len(files) > 1 {
		return fmt.Sprintf("%s; changes to %s count too", &main, Count(len(files)-1, "other file"))
	}
	return main.String()
}
