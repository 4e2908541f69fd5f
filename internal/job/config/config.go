// Package config reads .cisave.toml.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/tomlfile"
)

// FileName is the file's name at the repository's root.
const FileName = ".cisave.toml"

// Selection says how a build that runs is narrowed.
type Selection string

// The selections.
const (
	Dependencies Selection = "dependencies"
	All          Selection = "all"
)

// Config is the file's content, with defaults filled in.
type Config struct {
	Technique infer.Technique
	// At most one of these is set. With none, cisave's own models skip no build and cut no test.
	Recall, Percent *float64
	Time            *Seconds
	// Model is a bundle's folder, from the repository's root, or empty.
	Model   string
	Select  Selection
	Observe bool
	// Reorder puts tests in order even in full runs, and where they share a process.
	Reorder bool
	Costs   Costs
	Guards  Guards
	// Scope is for any suite that does not have its own.
	Scope
	Suites map[string]Scope
}

// Costs is the table [costs], for the techniques that weigh them.
type Costs struct {
	Engineers  float64
	DelayHours float64 `toml:"delay_hours"`
}

// Guards is the table [guards].
type Guards struct {
	Off               []infer.GuardName
	AuditOneIn        int `toml:"audit_one_in"`
	MaxReducedRuns    int `toml:"max_reduced_runs"`
	MaxBaseDays       int `toml:"max_base_days"`
	RecentFailureDays int `toml:"recent_failure_days"`
}

// Guarding returns the guards as configured.
func (g Guards) Guarding() infer.GuardSetting {
	return infer.GuardSetting{Enabled: true, Off: g.Off, GuardLimits: infer.GuardLimits{
		AuditOneIn:        g.AuditOneIn,
		MaxReducedRuns:    g.MaxReducedRuns,
		MaxBaseDays:       g.MaxBaseDays,
		RecentFailureDays: g.RecentFailureDays,
	}}
}

// ScopeOf returns a suite's own inputs, if it has any, and both lists of files to ignore.
func (c Config) ScopeOf(suite string) Scope {
	scope := c.Suites[suite]
	if len(scope.Inputs) == 0 {
		scope.Inputs = c.Inputs
	}
	scope.Ignore = slices.Concat(c.Ignore, scope.Ignore)
	return scope
}

// Default returns what holds without a file.
func Default() Config {
	g := infer.Guards(true)
	return Config{Technique: infer.DefaultTechnique, Select: Dependencies, Guards: Guards{
		AuditOneIn: g.AuditOneIn, MaxReducedRuns: g.MaxReducedRuns, MaxBaseDays: g.MaxBaseDays, RecentFailureDays: g.RecentFailureDays,
	}}
}

// Load reads the file in a repository's root, if there is one.
func Load(root string) (Config, error) {
	config := Default()
	file, err := os.Open(filepath.Join(root, FileName))
	if errors.Is(err, fs.ErrNotExist) {
		return config, nil
	}
	if err != nil {
		return config, err
	}
	defer file.Close()
	err = tomlfile.Decode(file, &config)
	if err == nil {
		err = config.Check()
	}
	if err != nil {
		return config, fmt.Errorf("%s: %w", FileName, err)
	}
	return config, nil
}

// Check reports a setting that is out of range, or does not go with another.
func (c Config) Check() error {
	if err := c.checkTechnique(); err != nil {
		return err
	}
	if c.Select != Dependencies && c.Select != All {
		return fmt.Errorf("select is %q; choose %q or %q", c.Select, Dependencies, All)
	}
	for _, name := range c.Guards.Off {
		if !slices.Contains(infer.OptionalGuards(), name) {
			return fmt.Errorf("guards.off has %q; choose from %v", name, infer.OptionalGuards())
		}
	}
	const maxLimit = 100000
	limits := []int{c.Guards.AuditOneIn, c.Guards.MaxReducedRuns, c.Guards.MaxBaseDays, c.Guards.RecentFailureDays}
	if slices.Min(limits) < 1 || slices.Max(limits) > maxLimit {
		return fmt.Errorf("a limit under [guards] must be from 1 to %d; to turn a guard off, list it in guards.off", maxLimit)
	}
	for _, scope := range append(slices.Collect(maps.Values(c.Suites)), c.Scope) {
		if err := scope.check(); err != nil {
			return err
		}
	}
	return nil
}
