package job

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/table"
)

// PlanVersion is the format of a plan file. Version 2 added Followers, PassedTests and Sharing.
const PlanVersion = 2

// Plan is a decision, with what other jobs need to follow and record it.
type Plan struct {
	Version int `json:"format_version"`
	// Full means that the whole suite runs.
	Full bool   `json:"full"`
	Base string `json:"base,omitempty"`
	// Shards is the number of jobs that share the tests.
	Shards int `json:"shards"`
	// Reorder means that even a full run follows the order of Tests.
	Reorder bool `json:"reorder,omitempty"`
	// OrderAsked means that the user has asked for that order, so that it holds even where tests share a process.
	OrderAsked bool `json:"order_asked,omitempty"`
	// Followers identifies the jobs that passed at the base, if they followed a plan. It vouches for no other job.
	Followers []string `json:"followers,omitempty"`
	// PassedTests counts the tests that passed at the base, in each file that is left out on that pass's word.
	PassedTests map[string]int `json:"passed_tests,omitempty"`
	// Sharing is zero unless there are shards.
	Sharing Sharing `json:"sharing,omitzero"`
	// Subject is zero if the checkout could not be read.
	Subject history.Subject `json:"subject,omitzero"`
	// Edits is a digest of the uncommitted changes to tracked files.
	Edits string `json:"edits,omitempty"`
	// Ignore holds the suite's globs of files that never matter, for jobs that are not told its name.
	Ignore []string `json:"ignore,omitempty"`
	infer.Plan
}

// RunEverything is the plan when not even the checkout could be read.
func RunEverything(problem error, shards int) Plan {
	return Plan{Version: PlanVersion, Full: true, Shards: shards, Plan: infer.RunEverything(problem.Error())}
}

// Plan adds the inspection's facts to a decision that was made from it.
func (in *Inspection) Plan(decided infer.Plan, shards int) Plan {
	timed := 0
	for _, test := range decided.Tests {
		if test.Seconds != nil {
			timed++
		}
		// Go compiles only the packages that it tests, and a change must not go uncompiled for its tests' low risk.
		if test.Cut && strings.HasSuffix(test.File, "_test.go") {
			decided.Compile = append(decided.Compile, path.Dir(test.File))
		}
	}
	decided.Compile = slices.Compact(slices.Sorted(slices.Values(decided.Compile)))
	plan := Plan{
		Version:   PlanVersion,
		Full:      decided.Action == infer.Run,
		Base:      in.base,
		Shards:    shards,
		Followers: in.followers,
		Subject:   in.snapshot.Subject,
		Edits:     in.snapshot.edits,
		Ignore:    in.snapshot.ignore,
		Plan:      decided,
	}
	plan.PassedTests = map[string]int{}
	for _, test := range plan.Tests {
		if count := in.testCounts[test.File]; count > 0 && !test.Run && !test.Cut {
			plan.PassedTests[test.File] = count
		}
	}
	if shards > 1 {
		const text = "shards are balanced by the recorded times of %d of %d test files"
		plan.Reasons = append(plan.Reasons, fmt.Sprintf(text, timed, len(plan.Tests)))
		plan.Sharing = sharingOf(in.Request, in.tests)
	}
	return plan
}

// ReadPlan reads what `decide` wrote.
func ReadPlan(path string) (plan Plan, err error) {
	const maxBytes = 256 << 20
	file, err := os.Open(path)
	if err != nil {
		return plan, err
	}
	defer file.Close()
	err = json.NewDecoder(io.LimitReader(table.Decode(file), maxBytes)).Decode(&plan)
	switch {
	case plan.Version > PlanVersion:
		return Plan{}, fmt.Errorf("%s has format version %d, and this cisave reads up to %d; upgrade cisave", path, plan.Version, PlanVersion)
	case err != nil || plan.Version < 1 || !slices.Contains([]infer.Action{infer.Run, infer.Partial, infer.Skip}, plan.Action):
		return Plan{}, fmt.Errorf("%s is not a plan, or is cut short; write one with `cisave decide --out`", path)
	}
	if plan.Action == infer.Run {
		for i := range plan.Tests {
			plan.Tests[i].Run = true
		}
	}
	return plan, nil
}

// RunEverything is the plan for a job that cannot follow the one it was given.
func (w *Workspace) RunEverything(ctx context.Context, problem error) Plan {
	plan := RunEverything(problem, 1)
	if now, err := w.freshSnapshot(ctx, nil, allFiles); err == nil {
		plan.Subject = now.Subject
		plan.Edits = now.edits
		plan.Ignore = now.ignore
	}
	return plan
}

// CheckPlan fails unless a plan was made for this suite, and for the files on disk.
func (w *Workspace) CheckPlan(ctx context.Context, plan Plan) error {
	switch {
	case plan.Subject.Commit == "" && plan.Action == infer.Run && plan.Shards > 0:
		return nil // It runs everything, whatever the files.
	case plan.Subject.Commit == "" || plan.Shards < 1:
		return errors.New("the plan does not say which files it is for; pass on the whole file that `decide` wrote")
	case w.NamesOtherSuite(plan):
		const text = "the plan is for the suite %q, and not for %q; give `decide` the same --suite"
		return fmt.Errorf(text, plan.Subject.Suite.Label, w.Job.Suite)
	}
	switch now, err := w.freshSnapshot(ctx, &plan, allFiles); {
	case err != nil:
		return err
	case now.Commit != plan.Subject.Commit:
		return fmt.Errorf("the plan is for commit %.12s, but %.12s is checked out", plan.Subject.Commit, now.Commit)
	case now.Tree != plan.Subject.Tree:
		return fmt.Errorf("the files on disk are not those that the plan was made for; commit or ignore files such as %q", cmp.Or(now.Uncommitted, plan.Subject.Uncommitted))
	}
	return nil
}
