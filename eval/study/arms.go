package study

import (
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/rivals"
	"github.com/cisave/cisave/infer"
)

// arm is a technique for whole builds, over its range of settings.
type arm struct {
	technique infer.Gate
	settings  []infer.GateSetting
	// At most one of these is set.
	ablation *Ablation
	learner  *learner
}

func (a arm) name() infer.Gate {
	if a.ablation != nil {
		return a.technique + infer.Gate("-without-"+a.ablation.Name)
	}
	return a.technique
}

// singleRivals are those among the six voters that the paper compares with.
var singleRivals = []infer.Gate{infer.GateAbdalkareem19, infer.GateAbdalkareem20, infer.GateJin20Safe}

// arms returns those that the questions need, each once.
func (s *Study) arms() (arms []arm) {
	add := func(wanted bool, ablation *Ablation, techniques ...infer.Gate) {
		for _, technique := range techniques {
			a := arm{technique: technique, settings: eval.Sweep(technique), ablation: ablation}
			if wanted && !slices.ContainsFunc(arms, func(other arm) bool { return other.name() == a.name() }) {
				arms = append(arms, a)
			}
		}
	}
	add(s.asks(1, 9), nil, infer.GateCISave)
	add(s.asks(1, 2, 3, 4, 9), nil, infer.GateHybridCISave)
	add(s.asks(1), nil, slices.Concat(rivals.Names(), singleRivals)...)
	papers, _ := ParseAblation(base) // It is a group's name.
	for _, ablation := range append([]Ablation{papers}, s.Ablations...) {
		add(s.asks(2) && ablation.Rules != 0, &ablation, infer.GateHybridCISave)
		add(s.asks(3), nil, ablation.techniques()...)
		add(s.asks(3), &ablation, ablation.techniques()...)
	}
	for _, l := range learners {
		if s.asks(4) {
			arms = append(arms, arm{technique: l.name, settings: eval.Thresholds(l.name, l.thresholds()), learner: &l})
		}
	}
	return arms
}

// testArms are the orders that the report draws, where there are per-test results.
func (s *Study) testArms() (arms []eval.TestArm) {
	if !s.asks(5) || len(datasets.WithTestResults(s.judged.Projects)) == 0 {
		return nil
	}
	for _, technique := range []infer.Strategy{infer.StrategyCISave, infer.StrategyCISaveRisk, infer.StrategyPrio, infer.StrategyGoogleTCP, infer.StrategyBatchedFIFO} {
		for _, a := range eval.TestArms(infer.Technique(technique), nil) {
			a.OrdersName = ""
			arms = append(arms, a)
		}
	}
	return arms
}

// experiment has the arms' settings, under their techniques' own names.
func (s *Study) experiment(arms []arm) eval.Experiment {
	x := eval.Experiment{Projects: s.judged.Projects, Folds: s.folds, Conditions: s.Conditions}
	for _, a := range arms {
		x.Settings = append(x.Settings, a.settings...)
	}
	x.Watch(s.Target)
	return x
}
