package infer

import (
	"iter"
	"math"
	"slices"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer/hybrid"
)

// Situation is a build that is about to be decided: its request, and what earlier builds have shown.
//
// It remembers what is worked out about the build, so deciding it under many policies costs little more than under one.
// It is not safe for concurrent use, and is out of date once its history has observed another run.
type Situation struct {
	Request
	// History holds only what earlier builds really showed. In a replay, the outcome of a skipped build is not in it.
	History *features.History
	// Replay is nil in CI.
	Replay Replay

	engine *Engine
	// treeRun is the last run of the request's Tree, and treeOutcome what it showed.
	treeRun     features.Base
	treeOutcome features.Outcome
	// Each of these is worked out on first use.
	examination  *hybrid.Examination
	gateFeatures *features.GateFeatures
	votes        *hybrid.Votes
	guards       *firedGuards
	trace        *scoredTrace
	lastRisk     gateRisk
}

// gateRisk is the risk that a gate has given a build.
type gateRisk struct {
	gate Gate
	risk float64
}

// Replay is what a replay can tell about the build in hand, and a pipeline cannot.
type Replay interface {
	// Examine is [hybrid.Voters.Examine], but shares its results between the histories of the replay.
	Examine(change *features.Change) *hybrid.Examination
	// Draw returns a number in [0, 1) that depends only on the seed, the project and the build's place in it.
	Draw() float64
	// Lineage yields the build's commit and then its first parents, as far as they were mined.
	Lineage() iter.Seq[features.Ancestor]
}

// Situation returns the situation of a request, for [Decide].
func (e *Engine) Situation(request Request, history *features.History) *Situation {
	s := &Situation{Request: request, History: history, engine: e, lastRisk: gateRisk{gate: NoGate, risk: math.NaN()}}
	s.treeRun, s.treeOutcome = history.TreeOutcome(request.Tree, request.Line)
	return s
}

// Outlook returns the features of cisave's own gate for the request, given a history.
func (s *Situation) Outlook(history *features.History) *features.GateFeatures {
	return history.GateFeatures(s.Build())
}

// Evidence returns what HybridCISave's techniques make of the change.
func (s *Situation) Evidence() *hybrid.Examination {
	if s.Replay != nil {
		return s.Replay.Examine(s.Change)
	}
	if s.examination == nil {
		s.examination = s.engine.voters.Examine(s.Change)
	}
	return s.examination
}

// Votes returns the six votes.
func (s *Situation) Votes() hybrid.Votes {
	if s.votes == nil {
		s.votes = new(s.Evidence().Votes(s.Build(), s.History))
	}
	return *s.votes
}

// Draw is [Replay.Draw]. Only a rival may call it.
func (s *Situation) Draw() float64 { return s.Replay.Draw() }

// Lineage is [Replay.Lineage]. Only a rival may call it.
func (s *Situation) Lineage() iter.Seq[features.Ancestor] { return s.Replay.Lineage() }

// risk returns a gate's estimate of the chance that the build fails, or NaN if it has none.
// A sweep of thresholds asks about one gate many times in a row, so the last answer is kept.
func (s *Situation) risk(gate Gate) float64 {
	if gate != s.lastRisk.gate {
		s.lastRisk = gateRisk{gate: gate, risk: s.score(gate)}
	}
	return s.lastRisk.risk
}

func (s *Situation) score(gate Gate) float64 {
	engine := s.engine
	if rival, isRival := engine.rivals[gate]; isRival {
		return rival.Risk(s)
	}
	switch {
	case gate == GateCISave:
		return engine.gate.Predict(s.GateRow())
	case gate == GateAbdalkareem19:
		return hybrid.Abdalkareem19Vote(s.Change)
	case gate == GateHybridCISave:
		return engine.combiner.Risk(s.Evidence(), s.Votes(), s.Build(), s.History)
	case gate == GateGligoric15 && s.Impact != nil && s.Impact.Observed:
		// As a voter it keeps to the imports, since the models that take its vote were trained on those.
		return features.Bit(s.Impact.Unbounded != "" || len(s.Impact.Tests)+len(s.Impact.Compile) > 0)
	case gate.IsBaseline():
		return s.Votes()[slices.Index(Baselines[:], gate)]
	default:
		return math.NaN()
	}
}

// GateRow returns the values that [Engine.GateColumns] names.
func (s *Situation) GateRow() []float64 {
	if s.engine.gateReadsStack {
		return s.Own.AppendTo(s.Evidence().FeatureRow(s.Build(), s.History), s.engine.ownColumns)
	}
	return s.Own.AppendTo(s.trackRecord().Row(), s.engine.ownColumns)
}

func (s *Situation) trackRecord() *features.GateFeatures {
	if s.gateFeatures == nil {
		s.gateFeatures = s.Outlook(s.History)
	}
	return s.gateFeatures
}

// threshold returns the lowest risk at which the build runs.
func (s *Situation) threshold(setting GateSetting) float64 {
	if !setting.ByRecall {
		return setting.Threshold
	}
	threshold, _ := s.thresholdAtRecall(setting.Recall)
	return threshold
}

func (s *Situation) thresholdAtRecall(recall float64) (float64, *features.MissAccount) {
	threshold, account := thresholdForMisses(s.History.Misses(), s.engine.gateCalibration.Aim(recall))
	if s.OnDefaultBranch {
		threshold *= worthOnDefaultBranch
	}
	return threshold, account
}
