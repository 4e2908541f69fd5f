package eval

import (
	"cmp"
	"errors"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval/rivals"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
)

// Selection is what a user asks to have replayed. [Selection.Experiment] fills in the rest to suit the data.
// The zero value asks for every technique that the data allows, except the rivals, over its usual settings.
type Selection struct {
	// Techniques holds names from [Techniques].
	Techniques []infer.Technique
	// Thresholds replace the sweep of each gate that has one. They apply to cisave's own gate only if it is named.
	Thresholds []float64
	// Cuts are for the strategies that take one. Those by recall are also the settings of cisave's own gate.
	Cuts []infer.Cut
	// These are as in an [Experiment].
	Batches       []replay.Batch
	BatchSizes    []int
	RevealSkipped bool
}

// Techniques lists every name that a [Selection] can hold: those that a pipeline can use, and then the rivals.
func Techniques() []infer.Technique {
	techniques := infer.Techniques()
	for _, rival := range rivals.Names() {
		techniques = append(techniques, infer.Technique(rival))
	}
	return techniques
}

// TakesThresholds reports whether any selected technique is one to which Thresholds can apply.
func (s Selection) TakesThresholds() bool { return slices.ContainsFunc(s.gates(), hasSweep) }

// TakesCuts reports whether any selected technique is one to which Cuts can apply.
func (s Selection) TakesCuts() bool {
	return s.includes(infer.Technique(infer.StrategyCISave)) || s.includes(infer.Technique(infer.StrategyCISaveRisk))
}

var errNoTestResults = errors.New("ordering and selecting tests needs per-test results, and the dataset has none; " +
	"add them with `cisave-lab import tests`, or replay only techniques for whole builds")

// Experiment returns the experiment that replays the selection on the projects.
// It fails if something is asked of tests, and no project has per-test results.
func (s Selection) Experiment(projects []*datasets.Project, conditions replay.Conditions) (Experiment, error) {
	hasTestResults := slices.ContainsFunc(projects, (*datasets.Project).HasTestResults)
	if !hasTestResults && s.needsTestResults() {
		return Experiment{}, errNoTestResults
	}
	experiment := Experiment{
		Projects:      projects,
		Conditions:    conditions,
		Batches:       s.Batches,
		BatchSizes:    sortedSet(s.BatchSizes),
		RevealSkipped: s.RevealSkipped,
	}

	// On data that does not suit gates, they are replayed only on request. The name "cisave" is no such request,
	// because it also stands for a strategy for tests.
	dataSuitsGates := slices.ContainsFunc(projects, suitsGates)
	gatesRequested := len(s.Techniques) > 0 || len(s.Thresholds) > 0
	for _, gate := range s.gates() {
		if dataSuitsGates || (gatesRequested && gate != infer.GateCISave) {
			experiment.Settings = append(experiment.Settings, s.settingsOf(gate)...)
		}
	}
	if len(s.Batches) > 0 && len(experiment.Settings) == 0 {
		return Experiment{}, errors.New("batches are of whole builds, and no technique for those is being replayed")
	}
	if hasTestResults {
		experiment.TestPolicies = s.testPolicies(dataSuitsGates || gatesRequested)
	}
	return experiment, nil
}

// suitsGates is false for a project that is known only from its tests, and so gives a gate nothing to go on.
func suitsGates(project *datasets.Project) bool {
	return !project.HasTestResults() || project.IsMined()
}

func (s Selection) includes(technique infer.Technique) bool {
	return len(s.Techniques) == 0 || slices.Contains(s.Techniques, technique)
}

// gates returns the selected techniques for whole builds. A rival is selected only by its name.
func (s Selection) gates() []infer.Gate {
	gates := infer.Gates()
	if len(s.Techniques) > 0 {
		gates = append(gates, rivals.Names()...)
	}
	return slices.DeleteFunc(gates, func(gate infer.Gate) bool { return !s.includes(infer.Technique(gate)) })
}

// needsTestResults reports whether something is asked for that has no meaning for whole builds.
func (s Selection) needsTestResults() bool {
	gates := s.gates()
	isNoGate := func(technique infer.Technique) bool { return !slices.Contains(gates, infer.Gate(technique)) }
	isBudget := func(cut infer.Cut) bool { return cut.Kind != infer.ByRecall }
	return s.RevealSkipped || slices.ContainsFunc(s.Cuts, isBudget) || slices.ContainsFunc(s.Techniques, isNoGate)
}

// settingsOf returns the settings that are asked of a gate or, if there are none, its sweep.
func (s Selection) settingsOf(gate infer.Gate) []infer.GateSetting {
	var settings []infer.GateSetting
	if gate == infer.GateCISave {
		for _, recall := range slices.Backward(s.recalls()) {
			settings = append(settings, infer.AtRecall(recall))
		}
	}
	if hasSweep(gate) && (gate != infer.GateCISave || len(s.Techniques) > 0) {
		settings = append(settings, Thresholds(gate, sortedSet(s.Thresholds))...)
	}
	if len(settings) == 0 {
		return Sweep(gate)
	}
	return settings
}

// recalls returns the values of the cuts by recall, in rising order.
func (s Selection) recalls() []float64 {
	var recalls []float64
	for _, cut := range s.Cuts {
		if cut.Kind == infer.ByRecall {
			recalls = append(recalls, cut.Value)
		}
	}
	return sortedSet(recalls)
}

func (s Selection) testPolicies(withGates bool) []TestPolicy {
	var policies []TestPolicy
	for _, strategy := range infer.Strategies() {
		if s.includes(infer.Technique(strategy)) {
			policies = append(policies, TestPolicies(infer.Technique(strategy), s.Cuts)...)
		}
	}
	const hybridCISave = infer.Technique(infer.GateHybridCISave)
	if withGates && s.includes(hybridCISave) {
		policies = append(policies, TestPolicies(hybridCISave, nil)...)
	}
	return policies
}

// sortedSet returns the values in rising order, each once.
func sortedSet[T cmp.Ordered](values []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}
