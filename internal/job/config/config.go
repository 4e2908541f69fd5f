// Package config reads .cisave.toml, lays the command line's flags over it, and turns the result into a policy.
//
// Start reading at [Config]. [Config.With] gives the [Settings] of one decision, and [Settings.Load] gives the engine
// and the policy with which package infer decides.
package config

import (
	"errors"
	"fmt"
	"io/fs"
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

// The selections. Dependencies leaves out the tests that the change cannot reach, and All leaves out none.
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
	Model  string
	Select Selection
	// Observe runs everything, and records what would have been left out.
	Observe bool
	// Reorder puts tests in order even in full runs, and where they share a process.
	Reorder  bool
	Costs    Costs
	Guards   Guards
	Branches Branches
	// Scope is for any suite that does not have its own.
	Scope
	Suites map[string]Scope
	Declared
}

// Costs is the table [costs], for the techniques that weigh them.
type Costs struct {
	Engineers  float64
	DelayHours float64 `toml:"delay_hours"`
}

// Branches is the table [branches].
type Branches struct{ Reduce infer.Branches }

// Guards is the table [guards].
type Guards struct {
	Off []infer.GuardName
	Limits
}

// Limits has the fields of [infer.GuardLimits], under their names in the file.
type Limits struct {
	AuditOneIn        int `toml:"audit_one_in"`
	MaxReducedRuns    int `toml:"max_reduced_runs"`
	CatchUpCommits    int `toml:"catch_up_commits"`
	CatchUpHours      int `toml:"catch_up_hours"`
	MaxBaseDays       int `toml:"max_base_days"`
	RecentFailureDays int `toml:"recent_failure_days"`
	CheapSeconds      int `toml:"cheap_seconds"`
}

// Setting returns the guards as configured.
func (g Guards) Setting() infer.GuardSetting {
	return infer.GuardSetting{Enabled: true, Off: g.Off, GuardLimits: infer.GuardLimits(g.Limits)}
}

// ScopeOf returns a suite's scope. Its own inputs replace the general ones, and its files to ignore add to those.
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
	guards := Guards{Limits: Limits(infer.Guards(true).GuardLimits)}
	return Config{Technique: infer.DefaultTechnique, Select: Dependencies, Guards: guards}
}

// Load reads and checks the file in a repository's root. Without one, it returns the defaults.
func Load(root string) (Config, error) {
	file, err := os.Open(filepath.Join(root, FileName))
	if errors.Is(err, fs.ErrNotExist) {
		return Default(), nil
	}
	if err != nil {
		return Config{}, err
	}
	defer file.Close()

	config := Default()
	if err := tomlfile.Decode(file, &config); err != nil {
		return Config{}, fmt.Errorf("%s: %w", FileName, err)
	}
	if err := config.check(); err != nil {
		return Config{}, fmt.Errorf("%s: %w", FileName, err)
	}
	return config, nil
}
