package eval

// This file finds the techniques whose figures flatter, since one of their models was trained on what it decided.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval/rivals"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/hybrid"
	"github.com/cisave/cisave/models"
)

// stackRolesOf returns those of HybridCISave's models that another gate than cisave's own reads.
func stackRolesOf(gate infer.Gate) []models.Role {
	rival, _ := rivals.Named(gate)
	switch {
	case gate == infer.GateHybridCISave || rival.ReadsStack:
		return models.StackRoles()
	case gate == infer.GateAbdalkareem20:
		return []models.Role{models.Abdalkareem20}
	case gate == infer.GateJin20Safe:
		return []models.Role{models.Jin20}
	case gate == infer.GateMachalica19:
		return []models.Role{models.Machalica19}
	default:
		return nil
	}
}

// roles returns those of the models that have a say in a policy's decisions.
func (p TestPolicy) roles() []models.Role {
	switch {
	case p.Gated:
		return models.StackRoles()
	case p.Strategy.TakesCut():
		return []models.Role{models.TestRisk}
	case p.Strategy == infer.StrategyHybridTestSkip:
		return []models.Role{models.Machalica19}
	default:
		return nil
	}
}

// DecidingModels returns, by the name of each technique, the roles of a bundle's models that have a say in it.
func (e Experiment) DecidingModels(bundle *models.Bundle) map[string][]models.Role {
	deciding := map[string][]models.Role{}
	for _, gate := range e.Gates() {
		deciding[string(gate)] = stackRolesOf(gate)
		if gate == infer.GateCISave {
			deciding[string(gate)] = append(hybrid.ModelsBehind(bundle.Gate.Model.Features()), models.Gate)
		}
	}
	for _, policy := range e.TestPolicies {
		deciding[policy.technique()] = policy.roles()
	}
	return deciding
}

// testsSuffix tells a strategy for tests from the gate of the same name.
const testsSuffix = " for tests"

func (p TestPolicy) technique() string {
	if p.Gated {
		return p.Name() + testsSuffix
	}
	return string(cmp.Or(p.Strategy, infer.StrategyCISave)) + testsSuffix
}

// flatteredTechniques returns, sorted, those of which a model has seen the builds of a project that count.
func (r *Replayer) flatteredTechniques(project *datasets.Project) []string {
	hasSeen := func(role models.Role) bool {
		return r.bundle.Member(role).Training.HasSeen(project.Name, r.experiment.Since)
	}
	var techniques []string
	for technique, roles := range r.experiment.DecidingModels(r.bundle) {
		decides := r.replaysTestsOf(project) || !strings.HasSuffix(technique, testsSuffix)
		if decides && slices.ContainsFunc(roles, hasSeen) {
			techniques = append(techniques, technique)
		}
	}
	slices.Sort(techniques)
	return techniques
}

// LeakWarning says whose figures flatter, or returns "" if none do.
func (m *Metrics) LeakWarning() string {
	if len(m.InSample) == 0 {
		return ""
	}
	projects := fmt.Sprintf("%d of these projects", len(m.InSample))
	if len(slices.Concat(m.Folds...)) == 1 {
		projects = "this project"
	}
	techniques := strings.Join(m.Flattered, ", ")
	return fmt.Sprintf("the figures of %s flatter: a model was trained on %s", techniques, projects)
}
