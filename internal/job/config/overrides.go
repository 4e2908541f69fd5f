package config

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
)

// Overrides are the flags that override the file. A field is zero if its flag was not given.
type Overrides struct {
	Technique       infer.Technique
	Recall, Percent *float64
	Time            *Seconds
	// Model is a bundle's folder, from the working directory.
	Model            string
	Select           Selection
	Observe, Reorder *bool

	// The file has no settings like these three.

	// Threshold is the lowest risk at which a build runs.
	Threshold *float64
	// NoGuards lifts every guard.
	NoGuards bool
	// Features holds the values of a team's own features, each as NAME=VALUE.
	Features []string
}

// Settings are all that the user has chosen for one decision.
type Settings struct {
	// config has the flags laid over the file.
	config Config
	flags  Overrides
	own    datasets.OwnFeatures
}

// Defaults returns the settings without a file or a flag.
func Defaults() Settings { return Settings{config: Default()} }

// With lays flags over the configuration. An error means that they do not go together, and it names a flag.
func (c Config) With(flags Overrides) (Settings, error) {
	c = c.withoutConflicts(flags)
	c.Technique = cmp.Or(flags.Technique, c.Technique)
	c.Select = cmp.Or(flags.Select, c.Select)
	c.Recall = cmp.Or(flags.Recall, c.Recall)
	c.Time = cmp.Or(flags.Time, c.Time)
	c.Percent = cmp.Or(flags.Percent, c.Percent)
	if flags.Observe != nil {
		c.Observe = *flags.Observe
	}
	if flags.Reorder != nil {
		c.Reorder = *flags.Reorder
	}

	if err := c.check(); err != nil {
		return Settings{}, fmt.Errorf("--%w", err)
	}
	if flags.Threshold != nil && !c.Technique.Gate().HasRange() {
		const text = "%s has one setting; --threshold is for %s and %s"
		return Settings{}, fmt.Errorf(text, c.Technique, infer.GateCISave, infer.GateHybridCISave)
	}
	own, err := parseFeatures(flags.Features)
	return Settings{config: c, flags: flags, own: own}, err
}

// parseFeatures reads an empty value as a missing one.
func parseFeatures(pairs []string) (datasets.OwnFeatures, error) {
	own := datasets.OwnFeatures{}
	for _, pair := range pairs {
		column, text, hasValue := strings.Cut(pair, "=")
		name, err := datasets.OwnFeatureName(column)
		if err != nil {
			return nil, fmt.Errorf("--feature: %w", err)
		}
		text = strings.ToLower(strings.TrimSpace(text))
		words := map[string]string{"": "NaN", "true": "1", "false": "0"}
		value, err := strconv.ParseFloat(cmp.Or(words[text], text), 64)
		if !hasValue || err != nil || math.IsInf(value, 0) {
			return nil, fmt.Errorf("--feature %q is not NAME=NUMBER; leave the number out if it is unknown", pair)
		}
		own[name] = value
	}
	return own, nil
}

// OwnFeatures returns the values that the user has passed.
func (s Settings) OwnFeatures() datasets.OwnFeatures { return s.own }

// withoutConflicts drops the file's settings that a flag cannot go with, so that the flag wins.
func (c Config) withoutConflicts(flags Overrides) Config {
	setsBudget := flags.Time != nil || flags.Percent != nil
	changesTechnique := flags.Technique != "" && flags.Technique != c.Technique
	strategy := flags.Technique.NamedStrategy()

	if setsBudget || flags.Recall != nil || flags.Select == All || (changesTechnique && !strategy.TakesCut()) {
		c.Time = nil
		c.Percent = nil
	}
	if setsBudget || flags.Threshold != nil || (changesTechnique && !flags.Technique.Gate().HasRange()) {
		c.Recall = nil
	}
	if setsBudget || strategy.Selects() {
		c.Select = Dependencies
	}
	return c
}

// Select says how a build that runs is narrowed.
func (s Settings) Select() Selection { return s.config.Select }

// Recall returns the share of failures that the user aims to catch in all, or nil.
func (s Settings) Recall() *float64 { return s.config.Recall }

// Reorders reports whether even a full run is put in order.
// A technique that only orders tests implies that, since it would do nothing otherwise.
func (s Settings) Reorders() bool {
	implied := s.flags.Reorder == nil && s.config.Technique.NamedStrategy().OnlyOrders()
	return s.config.Reorder || implied
}

// AsksForOrder reports whether the user has asked for an order by naming a technique that has one.
func (s Settings) AsksForOrder() bool {
	technique := s.config.Technique
	return s.flags.Reorder == nil && technique != infer.DefaultTechnique && technique.NamedStrategy().Orders()
}
