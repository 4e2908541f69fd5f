package study

import (
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/rivals"
	"github.com/cisave/cisave/infer"
)

// variant is one of the things that a study compares: a gate over its range of settings. It is either the gate as it
// is, or the gate with an ablation, or HybridCISave with another learner in place of its forest.
type variant struct {
	gate     infer.Gate
	settings []infer.GateSetting
	ablation Ablation
	learner  *learner
}

func (v variant) isAblated() bool { return v.ablation.Name != "" }

// name tells the variant from all others. In a study's metrics, it stands in place of the gate's name.
func (v variant) name() infer.Gate {
	if v.isAblated() {
		return v.gate + infer.Gate("-without-"+v.ablation.Name)
	}
	return v.gate
}

// comparedGates returns those that RQ1 sets against cisave and HybridCISave: the three voters that the paper compares
// with, and the rivals.
func comparedGates() []infer.Gate { return slices.Concat(comparedVoters, rivals.Names()) }

var comparedVoters = []infer.Gate{infer.GateAbdalkareem19, infer.GateAbdalkareem20, infer.GateJin20Safe}

// variants returns those that the questions need, each once. Their order is that of the report's tables and legends.
func (s *Study) variants() []variant {
	var list variantList
	if s.asks(1, 9) {
		list.add(noAblation, infer.GateCISave)
	}
	if s.asks(1, 2, 3, 4, 9) {
		list.add(noAblation, infer.GateHybridCISave)
	}
	if s.asks(1) {
		list.add(noAblation, rivals.Names()...)
		list.add(noAblation, comparedVoters...)
	}
	for _, ablation := range append([]Ablation{papersAblation()}, s.options.Ablations...) {
		if s.asks(2) && ablation.Rules != 0 {
			list.add(ablation, infer.GateHybridCISave)
		}
		if s.asks(3) {
			list.add(noAblation, ablation.changedGates()...)
			list.add(ablation, ablation.changedGates()...)
		}
	}
	if s.asks(4) {
		for _, l := range learners {
			list = append(list, variant{gate: l.name, settings: eval.Thresholds(l.name, l.thresholds()), learner: &l})
		}
	}
	return list
}

type variantList []variant

// add appends each gate with the ablation, unless the list has it already.
func (l *variantList) add(ablation Ablation, gates ...infer.Gate) {
	for _, gate := range gates {
		added := variant{gate: gate, settings: eval.Sweep(gate), ablation: ablation}
		isSame := func(listed variant) bool { return listed.name() == added.name() }
		if !slices.ContainsFunc(*l, isSame) {
			*l = append(*l, added)
		}
	}
}

// drawnStrategies are those whose orders the report draws beside the answer to RQ5.
var drawnStrategies = []infer.Strategy{
	infer.StrategyCISave,
	infer.StrategyCISaveRisk,
	infer.StrategyPrio,
	infer.StrategyGoogleTCP,
	infer.StrategyBatchedFIFO,
}

// testPolicies returns none unless RQ5 is asked, and some project has per-test results.
func (s *Study) testPolicies() []eval.TestPolicy {
	if !s.asks(5) || len(datasets.WithTestResults(s.judged.Projects)) == 0 {
		return nil
	}
	var policies []eval.TestPolicy
	for _, strategy := range drawnStrategies {
		for _, policy := range eval.TestPolicies(infer.Technique(strategy), nil) {
			policy.OrdersName = "" // A study writes no orders.csv.
			policies = append(policies, policy)
		}
	}
	return policies
}

// experiment returns the one that replays the variants' settings, which bear their gates' own names.
func (s *Study) experiment(variants []variant) eval.Experiment {
	experiment := eval.Experiment{Projects: s.judged.Projects, Folds: s.folds, Conditions: s.options.Conditions}
	for _, v := range variants {
		experiment.Settings = append(experiment.Settings, v.settings...)
	}
	experiment.WatchFeatured(s.options.Target)
	return experiment
}
