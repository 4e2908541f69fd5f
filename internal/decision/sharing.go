package decision

import (
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/reports"
	"github.com/cisave/cisave/internal/runner"
)

// Sharing is what a shard needs to notice that its command splits the tests too.
//
// A shard leaves tests to the others on the belief that their commands would run them. If the commands
// have a splitter or filters of their own, each shard runs only what both splits give it, and the rest runs nowhere.
type Sharing struct {
	// Reported holds the test files of which the base's pass reported every test. The suite is known to have them.
	Reported []string `json:"reported,omitempty"`
	// Required holds those of them that the change gives no reason to have left the suite.
	Required []string `json:"required,omitempty"`
	// WithoutCases holds the test files in which cisave sees no test.
	WithoutCases []string `json:"without_cases,omitempty"`
}

func sharingOf(request infer.Request) Sharing {
	changed := map[string]bool{}
	reconfigured := !request.Change.Known()
	if request.Change != nil {
		for _, file := range request.Change.Files {
			changed[file.Path] = true
			isCode := file.Kind == datasets.Source || file.Kind == datasets.Test
			reconfigured = reconfigured || (!isCode && !file.Kind.Harmless())
		}
	}
	var sharing Sharing
	for _, test := range request.Tests {
		if test.Cases == 0 {
			sharing.WithoutCases = append(sharing.WithoutCases, test.Path)
		}
		if request.Proofs[test.Path] < infer.AllReported {
			continue
		}
		sharing.Reported = append(sharing.Reported, test.Path)
		if !changed[test.Path] && !reconfigured {
			sharing.Required = append(sharing.Required, test.Path)
		}
	}
	return sharing
}

// filesOf keeps the files that a runner could run.
func filesOf(r *runner.Runner, files []string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		_, runnable := r.Unit(file)
		return !runnable
	})
}

// expectedFiles returns those that a command of the whole suite would run. Until the suite has passed, that is all.
func (p Plan) expectedFiles(r *runner.Runner) []string {
	if reported := filesOf(r, p.Sharing.Reported); len(reported) > 0 {
		return reported
	}
	var files []string
	withoutCases := setOf(p.Sharing.WithoutCases)
	for _, test := range p.Tests {
		if !withoutCases[test.ID] {
			files = append(files, test.ID)
		}
	}
	return filesOf(r, files)
}

// sharedUnits returns a function that reports whether a unit is run by one shard, and not by each.
// A runner that cannot list its tests would not miss one that the suite has never reported, so those run in each.
func (p Plan) sharedUnits(r *runner.Runner) func(unit string) bool {
	reported := map[string]bool{}
	for _, file := range filesOf(r, p.Sharing.Reported) {
		unit, _ := r.Unit(file)
		reported[unit] = true
	}
	return func(unit string) bool { return len(reported) == 0 || r.ListsTests() || reported[unit] }
}

// Unoffered returns an expected test file that a runner's own list lacks in whole or in part, or "" if there is none.
// If there is one, the command may split the tests, and every shard of it sees as much.
func (p Plan) Unoffered(r *runner.Runner, offered map[string]bool) string {
	for _, file := range p.expectedFiles(r) {
		if unit, _ := r.Unit(file); !offered[unit] {
			return file
		}
	}
	return ""
}

// Lost returns the expected files that were a shard's to run, and that its command did not run in full.
// The other shards cannot see that. The report must have been located.
func (p Plan) Lost(r *runner.Runner, selection runner.Selection, report *reports.Report) []string {
	own := setOf(selection.Run)
	reported := map[string]bool{}
	for _, test := range report.Tests {
		reported[test.File] = true
	}
	return slices.DeleteFunc(p.expectedFiles(r), func(file string) bool {
		unit, _ := r.Unit(file)
		isAbsent := !r.ListsTests() && !reported[file]
		isLost := own[unit] && selection.Files[file] && (isAbsent || report.Unfinished[file])
		return !isLost
	})
}

// Required keeps those of some files that the suite must still have.
func (p Plan) Required(files []string) []string {
	required := setOf(p.Sharing.Required)
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !required[file] })
}

func setOf(items []string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
