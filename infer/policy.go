package infer

import "slices"

// Policy is all that a user chooses. The zero value orders tests as cisave does, and predicts nothing.
type Policy struct {
	Gate   GateSetting
	Tests  TestSetting
	Guards GuardSetting
	// Observe runs everything, and notes what would have been left out.
	Observe bool
	// BlindGatesIgnoreDoubt lets a gate that never reads the change skip a build whose change is in doubt.
	// Replays of whole builds set it, since the papers evaluate such gates on every build. CI never does.
	BlindGatesIgnoreDoubt bool
}

// UsesStack reports whether the policy has one of HybridCISave's techniques.
// Only those read their models, or the ancestry of a change.
func (p Policy) UsesStack() bool {
	gate := p.Gate.Gate
	strategy := p.Tests.Strategy
	return (gate != NoGate && gate != GateCISave) || strategy == StrategyHybridTestSkip || strategy == StrategyHerzig15
}

// aimsAtRecall reports whether the policy promises to catch a share of the failures.
func (p *Policy) aimsAtRecall() bool { return p.Gate.ByRecall || p.Tests.Cut.Kind == ByRecall }

// Technique is a name that users give with --technique. It stands for a [Gate], a [Strategy], or one of each.
type Technique string

// DefaultTechnique is cisave's own gate together with its own strategy.
const DefaultTechnique Technique = "cisave"

// Techniques lists the names of all strategies and gates, the default first.
func Techniques() []Technique {
	var names []Technique
	for _, strategy := range Strategies() {
		names = append(names, Technique(strategy))
	}
	for _, gate := range Gates() {
		if !slices.Contains(names, Technique(gate)) {
			names = append(names, Technique(gate))
		}
	}
	return names
}

// Gate returns the gate of a pipeline that names the technique. It is NoGate for most strategies.
func (t Technique) Gate() Gate {
	switch {
	case t.NamedStrategy().TakesCut():
		return GateCISave
	case slices.Contains(Gates(), Gate(t)):
		return Gate(t)
	default:
		return NoGate
	}
}

// Strategy returns the strategy of a pipeline that names the technique. Most gates go with cisave's own.
func (t Technique) Strategy() Strategy {
	if Gate(t) == GateHybridCISave {
		return StrategyHybridTestSkip
	}
	return t.NamedStrategy().orDefault()
}

// NamedStrategy returns the strategy that has the technique's own name, or "" if the name is only a gate's.
func (t Technique) NamedStrategy() Strategy { return Strategy(t).definition().name }
