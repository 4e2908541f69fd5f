package hybrid

import (
	"iter"
	"math"
	"slices"

	"github.com/cisave/cisave/features"
)

// Examination is what the voters make of a change alone. Many histories can share one, but not concurrently.
type Examination struct {
	*features.Extracted
	voters *Voters
	// These are NaN if the change is unknown.
	abdalkareem19Vote, gligoric15Vote, abdalkareem20Risk, jin20Risk float64

	// cleanRisks remembers the risks of the tests that have not failed lately, by their position in Change.Reach.
	// Their rows differ between histories only in how many windows hold no runs, which is the first index.
	cleanRisks [len(features.FailureRates{}) + 1][]float64
	// testRow is scratch memory.
	testRow []float64
}

// Examine extracts and scores a change, which may be nil.
func (v *Voters) Examine(change *features.Change) *Examination {
	e := &Examination{
		Extracted:         v.extractor.Extract(change),
		voters:            v,
		abdalkareem19Vote: math.NaN(),
		gligoric15Vote:    math.NaN(),
		abdalkareem20Risk: math.NaN(),
		jin20Risk:         math.NaN(),
	}
	if change.Known() {
		e.abdalkareem19Vote = Abdalkareem19Vote(change)
		e.gligoric15Vote = features.Bit(features.Gligoric15(change))
		e.abdalkareem20Risk = v.abdalkareem20.Predict(e.Row)
		e.jin20Risk = v.jin20.Predict(e.Row)
	}
	return e
}

// Abdalkareem19Vote is the one vote that needs no model. The change must be known.
func Abdalkareem19Vote(change *features.Change) float64 {
	return features.Bit(!features.Abdalkareem19(change).Skip())
}

// Votes returns the six votes on a build of the examined change.
func (e *Examination) Votes(build features.Build, history *features.History) Votes {
	subsequentFailure := features.SubsequentFailure(history, build.Line)
	machalica19 := e.voters.machalica19
	return Votes{
		Abdalkareem19:      e.abdalkareem19Vote,
		Abdalkareem20:      e.voters.abdalkareem20.vote(e.abdalkareem20Risk),
		Jin20Safe:          features.Jin20Safe(subsequentFailure, e.voters.jin20.vote(e.jin20Risk)),
		SubsequentFailures: subsequentFailure,
		Gligoric15:         e.gligoric15Vote,
		Machalica19:        machalica19.vote(e.highestTestRisk(build, history, machalica19.threshold)),
	}
}

// Saidani21Skips reports whether that technique's rule holds for the change, which must be known.
func (e *Examination) Saidani21Skips(lineage iter.Seq[features.Ancestor]) bool {
	row := slices.Concat(e.Row, features.Saidani21Row(e.Change, lineage))
	return e.voters.saidani21.Holds(e.voters.saidani21Columns, row)
}

// FeatureRow returns the values that [Voters.Columns] names.
func (e *Examination) FeatureRow(build features.Build, history *features.History) []float64 {
	testRisk := e.highestTestRisk(build, history, math.Inf(1))
	stack := e.stackRow(e.Votes(build, history), testRisk)
	return append(stack, history.GateFeatures(build).Row()...)
}

func (e *Examination) stackRow(votes Votes, testRisk float64) []float64 {
	return slices.Concat(e.Row, []float64{e.abdalkareem20Risk, e.jin20Risk, testRisk}, votes[:])
}

// highestTestRisk returns the highest risk that Machalica19 gives any test, or zero if it scores none.
// It stops at the first risk that reaches enough.
func (e *Examination) highestTestRisk(build features.Build, history *features.History, enough float64) float64 {
	if !e.Change.Known() {
		return math.NaN()
	}
	highest := 0.0
	for candidate := range e.Candidates(history, build.Time) {
		highest = max(highest, e.testRisk(candidate))
		if highest >= enough {
			break
		}
	}
	return highest
}

func (e *Examination) testRisk(candidate features.Candidate) float64 {
	if candidate.FailedLately {
		return e.scoreTest(candidate)
	}
	emptyWindows := 0
	for _, rate := range candidate.Rates {
		if math.IsNaN(rate) {
			emptyWindows++
		}
	}
	if e.cleanRisks[emptyWindows] == nil {
		e.cleanRisks[emptyWindows] = make([]float64, len(e.Change.Reach))
	}
	risks := e.cleanRisks[emptyWindows]
	if risks[candidate.Reach] == 0 {
		risks[candidate.Reach] = e.scoreTest(candidate)
	}
	return risks[candidate.Reach]
}

func (e *Examination) scoreTest(candidate features.Candidate) float64 {
	e.testRow = e.TestRow(e.testRow, candidate)
	return e.voters.machalica19.Predict(e.testRow)
}

// RiskyUnreached returns the set of test files that Machalica19 would run and Gligoric15 would not.
// The change must be known.
func (e *Examination) RiskyUnreached(build features.Build, history *features.History) map[string]bool {
	risky := map[string]bool{}
	for candidate := range e.Candidates(history, build.Time) {
		if !candidate.FailedLately {
			break // All the candidates that follow reach the change.
		}
		if candidate.Reach < 0 && e.testRisk(candidate) >= e.voters.machalica19.threshold {
			risky[candidate.Test.Path] = true
		}
	}
	return risky
}
