package hybrid

import (
	"math"

	"github.com/cisave/cisave/features"
)

// Step names one part of a decision, so that a study can time it. A voter's step has the voter's name.
type Step string

// These are the steps that are not votes.
const (
	Extraction   Step = "extraction"
	Herzig15Step Step = "herzig15"
	// CombineVotes and CombineRules are what the two hybrids do with the answers of their parts.
	CombineVotes Step = "hybridbuildskip_self"
	CombineRules Step = "hybridtestskip_self"
)

// Step returns the step in which the voter votes.
func (v Voter) Step() Step { return Step(v.String()) }

// Measure is given each step in turn, and must call its work.
type Measure func(step Step, work func())

// Stepwise decides a build as HybridCISave does, one step at a time. The change must be known.
// No step stops early because another has settled the answer, so the sum of their times errs high.
func (v *Voters) Stepwise(
	combiner Combiner, build features.Build, history *features.History, lastBuildSeconds float64, measure Measure,
) {
	change := build.Change
	examined := &Examination{voters: v}
	measure(Extraction, func() { examined.Extracted = v.extractor.Extract(change) })

	var votes Votes
	vote := func(voter Voter, work func() float64) {
		measure(voter.Step(), func() { votes[voter] = work() })
	}
	vote(Abdalkareem19, func() float64 { return Abdalkareem19Vote(change) })
	vote(Abdalkareem20, func() float64 { return v.abdalkareem20.vote(v.abdalkareem20.Predict(examined.Row)) })
	vote(SubsequentFailures, func() float64 { return features.SubsequentFailure(history, build.Line) })
	vote(Jin20Safe, func() float64 {
		return features.Jin20Safe(votes[SubsequentFailures], v.jin20.vote(v.jin20.Predict(examined.Row)))
	})
	vote(Gligoric15, func() float64 { return features.Bit(features.Gligoric15(change)) })
	vote(Machalica19, func() float64 {
		return v.machalica19.vote(examined.highestTestRisk(build, history, math.Inf(1)))
	})

	applyRules := func(rules TestRules) {
		examined.ApplyRules(RuleSetting{Rules: rules, LastBuildSeconds: lastBuildSeconds}, build, history)
	}
	measure(Herzig15Step, func() { applyRules(ByHerzig15 | ByGligoric15) })
	measure(CombineVotes, func() { combiner.model.Predict(examined.stackRow(votes, math.NaN())) })
	measure(CombineRules, func() { applyRules(AllTestRules) })
}
