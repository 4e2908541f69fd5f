package config

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
)

// cuts returns those that are set.
func (c Config) cuts() (cuts []infer.Cut) {
	if c.Recall != nil {
		cuts = append(cuts, infer.Cut{Kind: infer.ByRecall, Value: *c.Recall})
	}
	if c.Time != nil {
		cuts = append(cuts, infer.Cut{Kind: infer.ByTime, Value: float64(*c.Time)})
	}
	if c.Percent != nil {
		cuts = append(cuts, infer.Cut{Kind: infer.ByPercent, Value: *c.Percent})
	}
	return cuts
}

// Each message starts with the setting's name, which is also its flag's.
func (c Config) checkTechnique() error {
	cuts := c.cuts()
	switch {
	case !slices.Contains(infer.Techniques(), c.Technique):
		return fmt.Errorf("technique is %q; choose from %v", c.Technique, infer.Techniques())
	case len(cuts) > 1:
		return fmt.Errorf("%s and %s are both set; keep one", cuts[0].Kind, cuts[1].Kind)
	case c.Select == All && c.Technique.NamedStrategy().Selects():
		return fmt.Errorf("select is %q, which leaves %s nothing to do; drop one of them", All, c.Technique)
	case !(min(c.Costs.Engineers, c.Costs.DelayHours) >= 0) || math.IsInf(c.Costs.Engineers+c.Costs.DelayHours, 0):
		return errors.New("costs.engineers and costs.delay_hours must be positive numbers")
	case len(cuts) == 0:
		return nil
	case c.Recall != nil && !c.Technique.Gate().HasRange():
		return fmt.Errorf("recall is for %s and %s; %s has one setting", infer.GateCISave, infer.GateHybridCISave, c.Technique)
	case c.Recall == nil && !c.Technique.NamedStrategy().TakesCut():
		return fmt.Errorf("%s is for %s and %s, not for %s", cuts[0].Kind, infer.GateCISave, infer.StrategyCISaveRisk, c.Technique)
	case c.Recall == nil && c.Select == All:
		return fmt.Errorf("%s leaves tests out, which select = %q forbids; drop one of them", cuts[0].Kind, All)
	}
	return cuts[0].Check()
}

// TestSetting returns how tests are treated, and the recall that is left for
// the build gate, or nil. Where both may miss a failure, each gets half of the misses allowed.
func (c Config) TestSetting() (setting infer.TestSetting, gateRecall *float64) {
	setting = infer.TestSetting{Strategy: c.Technique.Strategy(), Team: features.Team(c.Costs)}
	if c.Select == All && setting.Strategy.Selects() {
		setting.Strategy = infer.StrategyCISave
	}
	cuts := c.cuts()
	if len(cuts) == 0 || c.Select == All || !c.Technique.NamedStrategy().TakesCut() {
		return setting, c.Recall
	}
	setting.Cut = cuts[0]
	if c.Recall != nil {
		const digits = 1e9 // so that 0.99 gives 0.995, and reads so
		setting.Cut.Value = math.Round((1+*c.Recall)/2*digits) / digits
		gateRecall = &setting.Cut.Value
	}
	return setting, gateRecall
}
