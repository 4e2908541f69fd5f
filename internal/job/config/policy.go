package config

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/models"
)

// Decider is all that a decision needs, apart from its request.
type Decider struct {
	Engine *infer.Engine
	Policy infer.Policy
	Bundle BundleID
}

// BundleID says which models have made a decision.
type BundleID struct {
	// Name is as the user gave it, and Digest identifies the content.
	Name   string `json:"name"`
	Digest string `json:"digest"`
}

// Load opens the bundle of models. root is the repository's root, from which the configuration names a bundle.
func (s Settings) Load(root string) (Decider, error) {
	tests, gateRecall := s.testSetting()
	policy := infer.Policy{
		Gate:    infer.GateSetting{Gate: s.config.Technique.Gate()},
		Tests:   tests,
		Guards:  s.config.Guards.Setting(),
		Observe: s.config.Observe,
	}
	policy.Guards.Enabled = !s.flags.NoGuards

	name := s.bundleName(root)
	bundle, err := models.OpenOnly(name, rolesToLoad(name, policy)...)
	if err != nil {
		return Decider{}, err
	}

	gate, ok := s.gateSetting(bundle, gateRecall)
	if !ok {
		const text = "bundle %s has no held-out figures to find --recall in; pass --threshold instead"
		return Decider{}, fmt.Errorf(text, name)
	}
	policy.Gate = gate

	engine, err := infer.NewEngine(bundle)
	if err != nil {
		return Decider{}, fmt.Errorf("bundle %s: %w", name, err)
	}
	id := BundleID{Name: cmp.Or(s.flags.Model, s.config.Model, models.DefaultBundle), Digest: bundle.Digest}
	return Decider{Engine: engine, Policy: policy, Bundle: id}, nil
}

func (s Settings) bundleName(root string) string {
	configured := s.config.Model
	switch {
	case s.flags.Model != "":
		return s.flags.Model
	case configured == "" || configured == models.DefaultBundle:
		return models.DefaultBundle
	case filepath.IsAbs(configured):
		return configured
	default:
		return filepath.Join(root, configured)
	}
}

// rolesToLoad spares the time of parsing models that the policy does not use.
// That is known only of the default bundle, since another bundle's gate may read the other models.
func rolesToLoad(bundleName string, policy infer.Policy) []models.Role {
	if bundleName == models.DefaultBundle && !policy.UsesStack() {
		return []models.Role{models.Gate, models.TestRisk, models.TraceRisk}
	}
	return models.Roles()
}

// testSetting returns how tests are treated, and the recall that is left for the gate, or nil.
// Where both may miss a failure, each gets half of the misses allowed.
func (s Settings) testSetting() (setting infer.TestSetting, gateRecall *float64) {
	c := s.config
	setting = infer.TestSetting{Strategy: c.Technique.Strategy(), Team: features.Team(c.Costs)}
	if c.Select == All && setting.Strategy.Selects() {
		setting.Strategy = infer.StrategyCISave
	}

	cuts := c.cuts()
	if len(cuts) == 0 || c.Select == All || !c.Technique.NamedStrategy().TakesCut() {
		return setting, c.Recall
	}
	setting.Cut = cuts[0]
	if c.Recall == nil {
		return setting, nil
	}

	// The result is rounded, so that 0.99 gives a number that prints as 0.995.
	const precision = 1e9
	recallOfEach := math.Round((1+*c.Recall)/2*precision) / precision
	setting.Cut.Value = recallOfEach
	return setting, &recallOfEach
}

// gateSetting finds the gate's threshold. It reports false if a recall is asked of a bundle that was never measured.
func (s Settings) gateSetting(bundle *models.Bundle, recall *float64) (infer.GateSetting, bool) {
	gate := s.config.Technique.Gate()
	setting := infer.GateSetting{Gate: gate}
	switch {
	case gate.IsBaseline():
		setting.Threshold = infer.VoteThreshold
	case s.flags.Threshold != nil:
		setting.Threshold = *s.flags.Threshold
	case gate == infer.GateCISave && recall != nil:
		setting = infer.AtRecall(*recall)
	case gate == infer.GateCISave:
		// This is zero, which skips nothing, unless the user gave `model import` a threshold.
		setting.Threshold = bundle.Gate.Threshold
	case recall != nil:
		point, measured := bundle.AtRecall(*recall)
		if !measured {
			return infer.GateSetting{}, false
		}
		setting.Threshold = point.Threshold
	default:
		setting.Threshold = bundle.HybridCISave.Threshold
	}
	return setting, true
}
