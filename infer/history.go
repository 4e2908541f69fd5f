package infer

import (
	"maps"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
)

// History is what earlier builds have shown. The zero value has seen none.
type History struct {
	runs features.History
	// reduced counts the builds skipped on each line since its last run.
	reduced map[string]int
	tested  map[testedKey]testedRun
}

// testedKey has a line only for a pull request. Its build tests a merge with
// the target branch, not the commit itself, so it vouches for no other line.
type testedKey struct{ commit, line string }

type testedRun struct {
	passed bool
	at     time.Time
}

// Runs returns the part of the history that features read.
func (h *History) Runs() *features.History { return &h.runs }

func (h *History) init() {
	if h.tested == nil {
		h.reduced, h.tested = map[string]int{}, map[testedKey]testedRun{}
	}
}

// observe learns the outcome of a build that ran.
func (h *History) observe(request Request, build datasets.Build, failing []*datasets.TestFile) {
	h.init()
	h.runs.Observe(features.Run{Line: request.Line, Time: request.Time, Failed: build.Failed, FailingTests: failing})
	delete(h.reduced, request.Line)
	key := testedKey{commit: request.Commit}
	if build.PullRequest != 0 {
		key.line = request.Line
	}
	h.tested[key] = testedRun{passed: !build.Failed, at: request.Time}
}

// skip notes that a build was skipped. Its outcome is not passed in.
func (h *History) skip(request Request) {
	h.init()
	h.reduced[request.Line]++
}

// passedAt reports whether, and when, a commit's last run that counts for the line passed.
func (h *History) passedAt(commit, line string) (time.Time, bool) {
	run, found := h.tested[testedKey{commit, line}]
	if !found {
		run = h.tested[testedKey{commit: commit}]
	}
	return run.at, run.passed
}

func (h *History) clone() *History {
	return &History{runs: *h.runs.Clone(), reduced: maps.Clone(h.reduced), tested: maps.Clone(h.tested)}
}
