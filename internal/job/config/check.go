package config

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/cisave/cisave/infer"
)

// check reports a setting that is out of range, or does not go with another.
// If a flag can cause the error, its text starts with the setting's name, which is also the flag's.
func (c Config) check() error {
	if err := c.checkTechnique(); err != nil {
		return err
	}
	if c.Select != Dependencies && c.Select != All {
		return fmt.Errorf("select is %q; choose %q or %q", c.Select, Dependencies, All)
	}
	if err := c.Guards.check(); err != nil {
		return err
	}
	if err := c.Branches.Reduce.Check(); err != nil {
		return fmt.Errorf("branches.reduce: %w", err)
	}
	if err := c.Declared.check(); err != nil {
		return err
	}
	for _, scope := range c.Suites {
		if err := scope.check(); err != nil {
			return err
		}
	}
	return c.Scope.check()
}

func (c Config) checkTechnique() error {
	cuts := c.cuts()
	switch {
	case !slices.Contains(infer.Techniques(), c.Technique):
		return fmt.Errorf("technique is %q; choose from %v", c.Technique, infer.Techniques())
	case len(cuts) > 1:
		return fmt.Errorf("%s and %s are both set; keep one", cuts[0].Kind, cuts[1].Kind)
	case c.Select == All && c.Technique.NamedStrategy().Selects():
		return fmt.Errorf("select is %q, which leaves %s nothing to do; drop one of them", All, c.Technique)
	case !c.Costs.areValid():
		return errors.New("costs.engineers and costs.delay_hours must be positive numbers")
	case len(cuts) == 1:
		return c.checkCut(cuts[0])
	default:
		return nil
	}
}

// checkCut checks the recall or the budget that is set.
func (c Config) checkCut(cut infer.Cut) error {
	isRecall := cut.Kind == infer.ByRecall
	switch {
	case isRecall && !c.Technique.Gate().HasRange():
		const text = "recall is for %s and %s; %s has one setting"
		return fmt.Errorf(text, infer.GateCISave, infer.GateHybridCISave, c.Technique)
	case !isRecall && !c.Technique.NamedStrategy().TakesCut():
		const text = "%s is for %s and %s, not for %s"
		return fmt.Errorf(text, cut.Kind, infer.GateCISave, infer.StrategyCISaveRisk, c.Technique)
	case !isRecall && c.Select == All:
		return fmt.Errorf("%s leaves tests out, which select = %q forbids; drop one of them", cut.Kind, All)
	default:
		return cut.Check()
	}
}

// cuts returns the recall and the budgets that are set.
func (c Config) cuts() []infer.Cut {
	var cuts []infer.Cut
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

// areValid refuses costs that are negative, infinite or NaN.
func (c Costs) areValid() bool {
	return c.Engineers >= 0 && c.DelayHours >= 0 && !math.IsInf(c.Engineers+c.DelayHours, 0)
}

func (g Guards) check() error {
	for _, name := range g.Off {
		if !slices.Contains(infer.OptionalGuards(), name) {
			return fmt.Errorf("guards.off has %q; choose from %v", name, infer.OptionalGuards())
		}
	}

	const maxLimit = 100000
	limits := []int{
		g.AuditOneIn, g.MaxReducedRuns, g.CatchUpCommits, g.CatchUpHours, g.MaxBaseDays, g.RecentFailureDays,
		g.CheapSeconds,
	}
	if slices.Min(limits) < 1 || slices.Max(limits) > maxLimit {
		const text = "a limit under [guards] must be from 1 to %d; to turn a guard off, list it in guards.off"
		return fmt.Errorf(text, maxLimit)
	}
	return nil
}
