package job

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/evidence"
	"github.com/cisave/cisave/internal/job/plans"
	"github.com/cisave/cisave/internal/job/workspace"
	"github.com/cisave/cisave/internal/repo/source"
)

// planInDoubt returns a plan to run everything, for when no decision could be made or followed.
// The snapshot is zero if not even the checkout could be read.
func planInDoubt(problem error, shards int, snapshot workspace.Snapshot) plans.Plan {
	return plans.Plan{
		Version: plans.Version,
		Full:    true,
		Shards:  shards,
		Subject: snapshot.Subject,
		Edits:   snapshot.Edits,
		Ignore:  snapshot.Ignore,
		Plan:    infer.RunEverything(problem.Error()),
	}
}

// planParts is all that goes into the plan for a checkout that could be inspected.
type planParts struct {
	inspection *workspace.Inspection
	decided    infer.Plan
	// checkout and findings are as in an assignment.
	checkout *evidence.Checkout
	findings *Findings
	shards   int
	// reorder and orderAsked are as in a [plans.Plan].
	reorder, orderAsked bool
	// remarks follow the decision's own reasons.
	remarks []string
}

func (p planParts) plan() plans.Plan {
	decision := p.decided
	decision.Compile = p.foldersToCompile()
	decision.Reasons = slices.Concat(p.decided.Reasons, p.remarksOnShards(), p.remarks)

	if nearest := p.inspection.Nearest; nearest != "" {
		decision.Reasons = append(decision.Reasons, nearest)
	}
	if decision.Action == infer.Partial && p.findings != nil && !(plans.Plan{Plan: decision}).CutsTests() {
		decision.MainReason = cmp.Or(p.findings.mainCause(), decision.MainReason)
	}
	followers := p.inspection.Followers
	if decision.AlreadyPassed {
		followers = p.inspection.TreeFollowers
	}
	snapshot := p.inspection.Snapshot
	return plans.Plan{
		Version:     plans.Version,
		Full:        decision.Action == infer.Run,
		Base:        p.inspection.Base,
		Shards:      p.shards,
		Reorder:     p.reorder,
		OrderAsked:  p.orderAsked,
		Followers:   followers,
		PassedTests: p.passedTests(),
		Evidence:    p.evidence(),
		Spared:      p.spared(),
		NewSuite:    p.inspection.Nearest,
		Sharing:     p.sharing(),
		Subject:     snapshot.Subject,
		Edits:       snapshot.Edits,
		Ignore:      snapshot.Ignore,
		Plan:        decision,
	}
}

// foldersToCompile adds the packages whose tests were cut to those that the decision names. A runner that tests by
// package compiles only the packages that it tests, and a change must not go uncompiled for its tests' low risk.
func (p planParts) foldersToCompile() []string {
	folders := slices.Clone(p.decided.Compile)
	for _, test := range p.decided.Tests {
		isTestedByPackage := source.TestUnit(test.File) != test.File
		if test.Cut && isTestedByPackage {
			folders = append(folders, path.Dir(test.File))
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// passedTests counts the tests that passed at the base, in each file that is left out on that pass's word.
func (p planParts) passedTests() map[string]int {
	passed := map[string]int{}
	for _, test := range p.decided.Tests {
		count := p.inspection.TestCounts[test.File]
		if impact := p.inspection.Request.Impact; impact != nil && impact.Observed {
			count = impact.Cases[test.File].Known
		}
		if count > 0 && !test.Run && !test.Cut {
			passed[test.File] = count
		}
	}
	return passed
}

// evidence returns what a runner needs to follow the trace that has chosen the tests, or nil if none has.
func (p planParts) evidence() *plans.Evidence {
	intended := cmp.Or(p.decided.Would, p.decided.Action)
	if p.findings == nil || p.findings.Verdict.Files == nil || intended == infer.Run || p.decided.AlreadyPassed {
		return nil
	}
	planned := map[string]infer.TestPlan{}
	for _, test := range p.decided.Tests {
		planned[test.File] = test
	}

	verdict := p.findings.Verdict
	result := &plans.Evidence{SkipCases: map[string][]string{}}
	for _, file := range verdict.Files {
		test := planned[file.Path]
		isUnaffected := file.Collect == nil && (!test.Run || test.WouldSkip)
		if isUnaffected && !verdict.CollectAll && !file.Provides {
			result.Uncollected = append(result.Uncollected, file.Path)
		}
		// A file that is only a part of a unit, such as a package, cannot be left out by its name.
		unit, _ := p.checkout.Tracer.Unit(file.Path)
		if test.Partly || (isUnaffected && unit != file.Path && len(file.Cases) > 0 && !file.IsOneCase()) {
			result.SkipCases[file.Path] = append(evidence.LeftOutCases(file), test.CutCases...)
		}
	}
	if p.checkout.Command == "" {
		result.Assumptions = p.checkout.Assume(p.findings.Trace)
	}
	return result
}

func (p planParts) sharing() plans.Sharing {
	if p.shards == 1 {
		return plans.Sharing{}
	}
	return plans.NewSharing(p.inspection.Request, p.inspection.Tests)
}

func (p planParts) remarksOnShards() []string {
	if p.shards == 1 {
		return nil
	}
	timed := 0
	for _, test := range p.decided.Tests {
		if test.Seconds != nil {
			timed++
		}
	}
	const text = "shards are balanced by the recorded times of %d of %d test files"
	return []string{fmt.Sprintf(text, timed, len(p.decided.Tests))}
}
