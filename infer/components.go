package infer

import (
	"math"

	"github.com/cisave/cisave/features"
)

// Component is one step of a decision.
type Component string

// These are not techniques. The two that end in Self are what the hybrids do with their parts' answers.
const (
	Extraction          Component = "extraction"
	HybridBuildSkipSelf Component = "hybridbuildskip_self"
	HybridTestSkipSelf  Component = "hybridtestskip_self"
)

// Stepwise decides a known change as HybridCISave and as cisave do, and hands each step to
// measure, which must call it. No step stops early for want of another's answer, so their sum errs high.
func (e *Engine) Stepwise(request Request, history *History, lastSeconds float64, measure func(Component, func())) {
	change := request.Change
	evidence := &Evidence{voters: e.Voters}
	step := func(technique Technique, work func()) { measure(Component(technique), work) }
	var votes Votes
	vote := func(technique Technique, work func() float64) {
		step(technique, func() { *votes.at(technique) = work() })
	}
	measure(Extraction, func() { evidence.Extracted = e.extractor.Extract(change) })
	vote(Abdalkareem19, func() float64 { return features.Bit(!features.Abdalkareem19(change).Skip()) })
	vote(Abdalkareem20, func() float64 { return e.abdalkareem20.vote(e.abdalkareem20.Predict(evidence.Row)) })
	vote(SubsequentFailures, func() float64 { return features.SubsequentFailure(&history.runs, request.Line) })
	vote(Jin20Safe, func() float64 {
		return features.Jin20Safe(votes.Of(SubsequentFailures), e.jin20.vote(e.jin20.Predict(evidence.Row)))
	})
	vote(Gligoric15, func() float64 { return features.Bit(features.Gligoric15(change)) })
	vote(Machalica19, func() float64 { return e.machalica19.vote(evidence.highestTestRisk(request, history, math.Inf(1))) })
	step(Herzig15, func() { evidence.rule(ByHerzig15|ByGligoric15, request, history, features.Team{}, lastSeconds) })
	measure(HybridBuildSkipSelf, func() { e.hybrid.Predict(evidence.stackRow(votes, math.NaN())) })
	measure(HybridTestSkipSelf, func() { evidence.rule(AllTestRules, request, history, features.Team{}, lastSeconds) })
	step(CISave, func() {
		e.Assess(CISave, request, func() *Evidence { return evidence }, history, Guarding{}).Action(AtRecall(CautiousRecall))
	})
}
