package infer

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/cisave/cisave/features"
)

// The techniques that order or select the tests of a build that runs.
const (
	// CISave runs the most risk per second first, and CISaveRisk the most risk. Both gate builds as CISave.
	CISave     Technique = "cisave"
	CISaveRisk Technique = "cisave_risk"

	HybridTestSkip Technique = "hybridtestskip"
	Herzig15       Technique = "herzig15"

	FreqSelect          Technique = "freqselect"
	AssocFreqSelect     Technique = "assocfreqselect"
	TheoSelect          Technique = "theoselect"
	Prio                Technique = "prio"
	FreqSelectPrio      Technique = "freqselect_prio"
	AssocFreqSelectPrio Technique = "assocfreqselect_prio"
	TheoSelectPrio      Technique = "theoselect_prio"

	BatchedFIFO    Technique = "batchedfifo"
	GoogleTCP      Technique = "googletcp"
	DynaQFocus     Technique = "dynaqfocus"
	DynaQFocusFail Technique = "dynaqfocusfail"
)

// strategy is how a technique treats tests. Either step may be nil.
type strategy struct {
	technique Technique
	// ranks sets each test's priority. Without it they keep the order given.
	ranks func(*suite)
	// selects leaves tests out. They are in order by then.
	selects func(*suite)
	// queues means that it schedules batches of builds, and focuses that it then stays with one that has failed.
	queues, focuses bool
}

var strategies = []strategy{
	{technique: CISave, ranks: rankByRiskPerSecond, selects: applyCut},
	{technique: CISaveRisk, ranks: rankByRisk, selects: applyCut},
	{technique: HybridTestSkip, selects: hybridTestSkip},
	{technique: Herzig15, selects: herzig15},
	{technique: FreqSelect, selects: freqSelect},
	{technique: AssocFreqSelect, selects: assocFreqSelect},
	{technique: TheoSelect, selects: theoSelect},
	{technique: Prio, ranks: prio},
	{technique: FreqSelectPrio, ranks: prio, selects: freqSelect},
	{technique: AssocFreqSelectPrio, ranks: prio, selects: assocFreqSelect},
	{technique: TheoSelectPrio, ranks: prio, selects: theoSelect},
	{technique: BatchedFIFO, queues: true},
	{technique: GoogleTCP, ranks: rankByFailures, queues: true},
	{technique: DynaQFocus, queues: true, focuses: true},
	{technique: DynaQFocusFail, ranks: rankByFailures, queues: true, focuses: true},
}

// TestTechniques lists the techniques for tests, ours first.
func TestTechniques() (all []Technique) {
	for _, s := range strategies {
		all = append(all, s.technique)
	}
	return all
}

// Techniques lists them all, the default first.
func Techniques() []Technique { return slices.Concat(TestTechniques(), BuildTechniques()[1:]) }

// Gate returns who gates builds in a pipeline that names the technique, or "" if nobody does.
func (t Technique) Gate() Technique {
	if t.TakesCut() {
		return CISave
	}
	if slices.Contains(BuildTechniques(), t) {
		return t
	}
	return ""
}

// HasRange reports whether a technique's gate has more than one setting.
func (t Technique) HasRange() bool { return t.Gate() == CISave || t == HybridCISave }

// ForTests returns who orders and selects tests there.
func (t Technique) ForTests() Technique {
	if t == HybridCISave {
		return HybridTestSkip
	}
	return cmp.Or(t.strategy().technique, CISave)
}

// strategy is zero for a technique that only gates builds.
func (t Technique) strategy() strategy {
	if i := slices.IndexFunc(strategies, func(s strategy) bool { return s.technique == t }); i >= 0 {
		return strategies[i]
	}
	return strategy{}
}

// TakesCut reports whether a technique leaves out only what a [Cut] tells it to.
func (t Technique) TakesCut() bool { return t == CISave || t == CISaveRisk }

// Selects reports whether a technique leaves out tests by a rule of its own.
func (t Technique) Selects() bool { return t.strategy().selects != nil && !t.TakesCut() }

// Orders reports whether a technique puts tests in an order of its own.
func (t Technique) Orders() bool { return t.strategy().ranks != nil }

// OnlyOrders reports whether a technique does nothing but change the order of tests.
func (t Technique) OnlyOrders() bool { return t.strategy().ranks != nil && t.strategy().selects == nil }

// Queues reports whether a technique is one of DynaQFocus's ways to serve a batch of builds.
func (t Technique) Queues() bool { return t.strategy().queues }

// Focuses reports whether such a technique runs the rest of a build as soon as one of its tests fails.
func (t Technique) Focuses() bool { return t.strategy().focuses }

// CutKind is the measure by which a ranking is cut short.
type CutKind string

// The kinds.
const (
	NoCut CutKind = ""
	// ByRecall aims to catch a share of the builds that have a new failure.
	ByRecall CutKind = "recall"
	// ByTime keeps within some seconds, and ByPercent within a part of the whole suite's time.
	ByTime    CutKind = "time"
	ByPercent CutKind = "percent"
)

// Cut says how much of a ranking runs. The zero value runs it all.
type Cut struct {
	Kind  CutKind
	Value float64
}

// Check reports a value that is out of range.
func (c Cut) Check() error {
	switch {
	case c.Kind == ByRecall && !(c.Value >= 0 && c.Value <= 1):
		return fmt.Errorf("recall is %v; it must be between 0 and 1", c.Value)
	case c.Kind == ByPercent && !(c.Value > 0 && c.Value <= 100):
		return fmt.Errorf("percent is %v; it must be above 0 and at most 100", c.Value)
	case c.Kind == ByTime && (!(c.Value > 0) || math.IsInf(c.Value, 0)):
		return errors.New("time must be above zero, such as 90s or 10m")
	}
	return nil
}

// TestSetting says how tests are ordered and selected. The zero value is CISave, uncut.
type TestSetting struct {
	Technique Technique
	// Cut is only for a technique that takes one, and Team only for those that weigh costs.
	Cut  Cut
	Team features.Team
}

func (s TestSetting) technique() Technique { return cmp.Or(s.Technique, CISave) }

// String returns the technique, followed by any cut: @0.95, @90s or @20%.
func (s TestSetting) String() string {
	if s.Cut.Kind == NoCut {
		return string(s.technique())
	}
	return string(s.technique()) + "@" + strconv.FormatFloat(s.Cut.Value, 'f', -1, 64) + map[CutKind]string{ByTime: "s", ByPercent: "%"}[s.Cut.Kind]
}
