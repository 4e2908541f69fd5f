// Package infer decides whether a build must run, which of its tests, and in what order.
//
// CI and replays take the same three steps: [Voters.Examine] extracts a change,
// [Engine.Assess] scores it against the runs seen so far, and
// [Assessment.Action] applies a setting. [Engine.Decide] does all three for one
// build, and then orders and selects its tests. [Engine.Replay] gates a whole
// history under many settings, and [Engine.ReplayTests] calls Decide on each build of one.
//
// Nothing here touches a file, a clock, the network or git.
package infer

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/models"
)

// Request is all that is known of a build before it runs. It has no place for
// an outcome or a duration, so no decision can depend on one.
type Request struct {
	Commit string
	// Uncommitted names the files on disk if they differ from the commit.
	Uncommitted string
	Line        string
	Time        time.Time
	// Change is everything since the base. It is nil if there is no base.
	Change *features.Change
	// NoBase, if it is not empty, says why there is none and how to mend that.
	NoBase string
	// OutsideInputs means that files changed, but none that the suite declares it uses.
	OutsideInputs bool
	// BaseRanAt is when the base was tested, or zero if that is unknown.
	BaseRanAt time.Time
	// FailedSinceBase means that a commit between the base and this one failed.
	FailedSinceBase bool
	// Protected says why runs of this sort are never reduced, or is empty.
	Protected string
	// Rerun means that CI says it has run this build before, and Off that the user has turned cisave off.
	Rerun, Off bool

	// Tests are the suite's tests, in the order that they would otherwise run in. They are nil in a replay of whole builds.
	Tests []*datasets.TestFile
	// Commits are those that Change folds, oldest first. A replay without a base gives the ancestors that it has.
	Commits []*datasets.Commit
	// Unmined is set by a replay of a project without a repository. Its tests
	// may be selected though the change is in doubt, as it would not be in CI.
	Unmined bool
	// MayBeRead is a changed file that looks harmless, but whose name a test may put together.
	MayBeRead string
	// Impact is nil if tests are not to be selected by their dependencies.
	Impact *Impact
}

func (r Request) subject() string { return cmp.Or(r.Uncommitted, r.Commit) }

// Setting is a technique and the lowest risk at which it runs a build. The zero value runs every build.
type Setting struct {
	Technique Technique
	Threshold float64
}

// VoteThreshold is the one setting of a baseline, whose risk is its vote.
const VoteThreshold = 0.5

// String returns TECHNIQUE@VALUE.
func (s Setting) String() string {
	return string(s.Technique) + "@" + strconv.FormatFloat(s.Threshold, 'f', -1, 64)
}

// Action is what to do with a build.
type Action string

// The actions.
const (
	Run     Action = "run"
	Partial Action = "partial"
	Skip    Action = "skip"
)

// Engine decides with one bundle. It is safe for concurrent use.
type Engine struct {
	*Voters
	gate, testRisk voter
	// Finding the highest risk of any test is slow, so it is done only for a gate that reads it.
	gateReadsTestRisk bool
}

// NewEngine binds a bundle's models to the features, by name.
func NewEngine(bundle *models.Bundle) (*Engine, error) {
	voters, err := NewVoters(bundle)
	if err != nil {
		return nil, err
	}
	columns := voters.Columns()
	gate, err := bind(bundle, models.Gate, columns)
	if err != nil {
		return nil, err
	}
	testColumns, _ := features.TestRiskColumns()
	testRisk, err := bind(bundle, models.TestRisk, testColumns)
	if err != nil {
		return nil, err
	}
	return &Engine{Voters: voters, gate: gate, testRisk: testRisk, gateReadsTestRisk: gate.Uses(slices.Index(columns, testRiskColumn))}, nil
}

// Assessment is a scored build, to which any setting can be applied.
type Assessment struct {
	// Risk is the gate's estimate of the chance that the build fails. It is NaN if the change is unknown.
	Risk  float64
	Votes Votes
	// Doubt, unless empty, says why the change cannot be judged.
	Doubt string
	// Guards lists those that fired.
	Guards []Guard

	outsideInputs bool
}

// Assess scores a request, whose change the evidence describes.
func (e *Engine) Assess(request Request, evidence *Evidence, history *History, guarding Guarding) Assessment {
	return e.scored(unscored(request, history, guarding), request, evidence, history)
}

// unscored is all that a decision needs when no technique gates the build.
func unscored(request Request, history *History, guarding Guarding) Assessment {
	return Assessment{Risk: math.NaN(), Doubt: doubt(request), Guards: guarding.fired(request, history), outsideInputs: request.OutsideInputs}
}

func (e *Engine) scored(a Assessment, request Request, evidence *Evidence, history *History) Assessment {
	if a.Votes = evidence.Votes(request, history); request.Change.Known() {
		testRisk := math.NaN()
		if e.gateReadsTestRisk {
			testRisk = evidence.highestTestRisk(request, history, math.Inf(1))
		}
		a.Risk = e.gate.Predict(evidence.featureRow(a.Votes, testRisk))
	}
	return a
}

// Judgeable reports whether a change can be judged at all. If not, its build runs.
func Judgeable(change *features.Change) bool { return doubt(Request{Change: change}) == "" }

func doubt(request Request) string {
	switch change := request.Change; {
	case change == nil:
		return cmp.Or(request.NoBase, "there is no tested base to compare with")
	case change.Incomplete:
		return "git lacks some of the changed files' content; check out without a partial-clone filter"
	case len(change.Files) == 0 && !request.OutsideInputs:
		return "nothing differs from the base, which more often means a wrong base than a safe change; pass the last commit that passed before this work"
	}
	return ""
}

// Action applies a setting to the whole build. That is skipped only on a known
// risk below the threshold, or if none of its inputs changed.
func (a Assessment) Action(setting Setting) Action {
	// Subsequent Failures alone does not look at the change, so cannot doubt it.
	doubted := a.Doubt != "" && setting.Technique != SubsequentFailures
	if !doubted && len(a.Guards) == 0 && (a.outsideInputs || a.risk(setting.Technique) < setting.Threshold) {
		return Skip
	}
	return Run
}

func (a Assessment) risk(technique Technique) float64 {
	switch technique {
	case "":
		return math.NaN()
	case HybridCISave:
		return a.Risk
	default:
		return a.Votes.Of(technique)
	}
}
