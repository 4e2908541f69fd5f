package infer

import (
	"cmp"

	"github.com/cisave/cisave/features"
)

// Strategy names a way to order and select the tests of a build that runs.
type Strategy string

// The strategies. docs/ordering.md describes them.
const (
	// StrategyCISave runs the most risk per second first, and StrategyCISaveRisk the most risk.
	StrategyCISave     Strategy = "cisave"
	StrategyCISaveRisk Strategy = "cisave_risk"

	// These are the simple rules that any model has to beat.
	StrategyShortestFirst           Strategy = "shortest_first"
	StrategyRecentlyFailed          Strategy = "recently_failed"
	StrategyRecentlyFailedPerSecond Strategy = "recently_failed_per_second"

	StrategyHybridTestSkip Strategy = "hybridtestskip"
	StrategyHerzig15       Strategy = "herzig15"

	StrategyFreqSelect          Strategy = "freqselect"
	StrategyAssocFreqSelect     Strategy = "assocfreqselect"
	StrategyTheoSelect          Strategy = "theoselect"
	StrategyPrio                Strategy = "prio"
	StrategyFreqSelectPrio      Strategy = "freqselect_prio"
	StrategyAssocFreqSelectPrio Strategy = "assocfreqselect_prio"
	StrategyTheoSelectPrio      Strategy = "theoselect_prio"

	StrategyBatchedFIFO    Strategy = "batchedfifo"
	StrategyGoogleTCP      Strategy = "googletcp"
	StrategyDynaQFocus     Strategy = "dynaqfocus"
	StrategyDynaQFocusFail Strategy = "dynaqfocusfail"
)

// strategyDefinition is how a strategy treats tests. Either step may be nil.
type strategyDefinition struct {
	name Strategy
	// ranks sets each test's priority. Without it the tests keep the order given.
	ranks func(*suite)
	// selects leaves tests out. They are in order by then.
	selects func(*suite)
	// queues and focuses are as in the methods of Strategy.
	queues, focuses bool
}

var strategies = []strategyDefinition{
	{name: StrategyCISave, ranks: rankByRiskPerSecond, selects: applyCut},
	{name: StrategyCISaveRisk, ranks: rankByRisk, selects: applyCut},
	{name: StrategyHybridTestSkip, selects: hybridTestSkip},
	{name: StrategyHerzig15, selects: herzig15},
	{name: StrategyFreqSelect, selects: freqSelect},
	{name: StrategyAssocFreqSelect, selects: assocFreqSelect},
	{name: StrategyTheoSelect, selects: theoSelect},
	{name: StrategyPrio, ranks: prio},
	{name: StrategyFreqSelectPrio, ranks: prio, selects: freqSelect},
	{name: StrategyAssocFreqSelectPrio, ranks: prio, selects: assocFreqSelect},
	{name: StrategyTheoSelectPrio, ranks: prio, selects: theoSelect},
	{name: StrategyBatchedFIFO, queues: true},
	{name: StrategyGoogleTCP, ranks: rankByFailures, queues: true},
	{name: StrategyDynaQFocus, queues: true, focuses: true},
	{name: StrategyDynaQFocusFail, ranks: rankByFailures, queues: true, focuses: true},

	{name: StrategyShortestFirst, ranks: rankByShortness},
	{name: StrategyRecentlyFailed, ranks: rankByRecentFailure},
	{name: StrategyRecentlyFailedPerSecond, ranks: rankByRecentFailurePerSecond},
}

// SimpleRules lists the strategies that every evaluation of tests has as baselines.
var SimpleRules = []Strategy{StrategyShortestFirst, StrategyRecentlyFailed, StrategyRecentlyFailedPerSecond}

// Strategies lists the strategies, cisave's own first.
func Strategies() []Strategy {
	var names []Strategy
	for _, definition := range strategies {
		names = append(names, definition.name)
	}
	return names
}

// definition is zero for a name that is no strategy's.
func (s Strategy) definition() strategyDefinition {
	for _, definition := range strategies {
		if definition.name == s {
			return definition
		}
	}
	return strategyDefinition{}
}

func (s Strategy) orDefault() Strategy { return cmp.Or(s, StrategyCISave) }

// TakesCut reports whether the strategy leaves out only what evidence and a [Cut] tell it to.
func (s Strategy) TakesCut() bool { return s == StrategyCISave || s == StrategyCISaveRisk }

// Selects reports whether the strategy leaves out tests by a rule of its own.
func (s Strategy) Selects() bool { return s.definition().selects != nil && !s.TakesCut() }

// Orders reports whether the strategy puts tests in an order of its own.
func (s Strategy) Orders() bool { return s.definition().ranks != nil }

// OnlyOrders reports whether the strategy does nothing but change the order of tests.
func (s Strategy) OnlyOrders() bool { return s.Orders() && s.definition().selects == nil }

// Queues reports whether the strategy is one of the ways in which DynaQFocus's paper serves a batch of builds.
func (s Strategy) Queues() bool { return s.definition().queues }

// Focuses reports whether such a strategy runs the rest of a build as soon as one of its tests fails.
func (s Strategy) Focuses() bool { return s.definition().focuses }

// TestSetting says how tests are ordered and selected. The zero value is StrategyCISave, uncut.
type TestSetting struct {
	Strategy Strategy
	// Cut is only for a strategy that takes one.
	Cut Cut
	// Team is only for the strategies that weigh costs.
	Team features.Team
}

// String returns the strategy, followed by any cut: @0.95, @90s or @20%.
func (s TestSetting) String() string {
	name := string(s.Strategy.orDefault())
	if s.Cut.Kind == NoCut {
		return name
	}
	return name + "@" + s.Cut.amount()
}
