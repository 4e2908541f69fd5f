package plans

import (
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/reports"
)

// Sharing is what a shard needs to notice that its command splits the tests too.
//
// A shard leaves tests to the others on the belief that their commands would run them. If the commands have a splitter
// or filters of their own, each shard runs only what both splits give it, and the rest runs nowhere.
type Sharing struct {
	// Proofs has the test files of which the base's pass reported every test. The suite is known to have them.
	Proofs map[string]infer.Proof `json:"proofs,omitempty"`
	// Changed holds the test files that have changed since the base.
	Changed map[string]bool `json:"changed,omitempty"`
	// Reconfigured means that settings may have changed too, and with them the files that belong to the suite.
	Reconfigured bool `json:"reconfigured,omitempty"`
	// WithoutCases holds the test files in which cisave sees no test.
	WithoutCases map[string]bool `json:"without_cases,omitempty"`
}

// NewSharing takes the request that was decided, and the files of its tests.
func NewSharing(request infer.Request, tests []*datasets.TestFile) Sharing {
	sharing := Sharing{Proofs: map[string]infer.Proof{}, Changed: map[string]bool{}, WithoutCases: map[string]bool{}}
	for _, test := range tests {
		if test.Cases == 0 {
			sharing.WithoutCases[test.Path] = true
		}
		if proof := request.Proofs[test.Path]; proof > infer.NoProof {
			sharing.Proofs[test.Path] = proof
		}
	}
	if request.Change == nil {
		return sharing
	}

	for _, file := range request.Change.Files {
		switch {
		case file.Kind == datasets.Test:
			sharing.Changed[file.Path] = true
		case file.Kind != datasets.Source && !file.Kind.Harmless():
			sharing.Reconfigured = true
		}
	}
	return sharing
}

// isUnchanged reports whether the suite had all of a file at the base, and the file is the same.
func (s Sharing) isUnchanged(file string) bool {
	return s.Proofs[file] > infer.NoProof && !s.Changed[file]
}

// isRequired reports whether only a split can explain that a command passes over a file.
func (s Sharing) isRequired(file string) bool { return s.isUnchanged(file) && !s.Reconfigured }

// filesOf returns the plan's test files that a runner could run.
func (p Plan) filesOf(r runner.Runner) []string {
	var files []string
	for _, test := range p.Tests {
		if _, ok := r.Unit(test.File); ok {
			files = append(files, test.File)
		}
	}
	return files
}

// knowsSuite reports whether the base's pass shows which files a command of the whole suite runs.
func (p Plan) knowsSuite(r runner.Runner) bool {
	return slices.ContainsFunc(p.filesOf(r), func(file string) bool { return p.Sharing.Proofs[file] > infer.NoProof })
}

// expectedFiles returns the files that a command of the whole suite would run.
// Until the suite has passed, those are all that have a test.
func (p Plan) expectedFiles(r runner.Runner) []string {
	files := p.filesOf(r)
	if p.knowsSuite(r) {
		return slices.DeleteFunc(files, func(file string) bool { return p.Sharing.Proofs[file] == infer.NoProof })
	}
	return slices.DeleteFunc(files, func(file string) bool { return p.Sharing.WithoutCases[file] })
}

// unitsToRunWith returns the units that have a matching file which is to run, on any shard.
func (p Plan) unitsToRunWith(r runner.Runner, share Share, matches func(file string) bool) map[string]bool {
	units := map[string]bool{}
	for _, test := range p.Tests {
		unit, runnable := r.Unit(test.File)
		if runnable && (test.Run || share.Everything) && matches(test.File) {
			units[unit] = true
		}
	}
	return units
}

// unitsOfEveryShard returns the units that are not shared out. A runner that cannot list its tests could not tell a
// class that it has lost from one that is abstract or outside the suite, unless the class is unchanged.
func (p Plan) unitsOfEveryShard(r runner.Runner, share Share) map[string]bool {
	if !p.knowsSuite(r) || r.ListsTests() {
		return nil
	}
	return p.unitsToRunWith(r, share, func(file string) bool {
		return p.Sharing.Changed[file] || (!p.Sharing.isUnchanged(file) && !p.Sharing.WithoutCases[file])
	})
}

// Unoffered returns an expected test file that a runner's own list lacks in whole or in part, or "" if there is none.
// If there is one, the command may split the tests, and every shard that has that command sees as much.
func (p Plan) Unoffered(r runner.Runner, offered map[string]bool) string {
	for _, file := range p.expectedFiles(r) {
		if !offered[file] {
			return file
		}
	}
	return ""
}

// Loss holds the expected files that were a shard's to run, and that its command did not run in full.
// The other shards cannot see that.
type Loss struct {
	// Required files must still be in the suite.
	Required []string
	// Doubtful files may have left the suite, or have skipped themselves.
	Doubtful []string
}

// Lost compares a shard's work with its report, in which the tests' files must have been located.
// listed means that the runner's own list has been checked, so that a file is absent only if it has no test.
func (p Plan) Lost(r runner.Runner, selection runner.Selection, report *reports.Report, listed bool) Loss {
	reported := map[string]bool{}
	ran := map[string]bool{}
	for _, test := range report.Tests {
		reported[test.File] = true
		ran[test.File] = ran[test.File] || test.Outcome() != reports.Skipped
	}

	var loss Loss
	isOwn := selection.Runs()
	for _, file := range p.expectedFiles(r) {
		unit, _ := r.Unit(file)
		if !isOwn(unit) || !selection.Files[file] {
			continue
		}
		absent := !listed && !reported[file] && !report.Helpers[file]
		passedOver := absent || report.Unfinished[file]
		// Some splitters mark the other jobs' tests as skipped.
		newlySkipped := reported[file] && !ran[file] && p.Sharing.Proofs[file] != infer.AllReported
		switch {
		case passedOver && p.Sharing.isRequired(file):
			loss.Required = append(loss.Required, file)
		case passedOver || newlySkipped:
			loss.Doubtful = append(loss.Doubtful, file)
		}
	}
	return loss
}
