package simulation

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cisave/cisave/internal/component/planner"
	"github.com/cisave/cisave/internal/tomlfile"
)

// Label says where a kind of input comes from.
type Label string

// Anything that was not observed is Invented.
const (
	Measured Label = "measured"
	Invented Label = "invented"
)

// Inputs labels each kind.
type Inputs struct {
	Graph     Label `toml:"graph" json:"graph"`
	Testers   Label `toml:"testers" json:"testers"`
	Releases  Label `toml:"releases" json:"releases"`
	Times     Label `toml:"times" json:"times"`
	Sizes     Label `toml:"sizes" json:"sizes"`
	Bandwidth Label `toml:"bandwidth" json:"bandwidth"`
}

// History is the content of a simulation's file.
type History struct {
	Inputs Inputs `toml:"inputs"`
	// Testers names the component that each tests.
	Testers []string `toml:"testers"`
	// Releases from Start on are replayed, and earlier ones are there to build on.
	Start              time.Time            `toml:"start"`
	MegabytesPerSecond float64              `toml:"megabytes_per_second"`
	Components         map[string]Component `toml:"components"`

	graph *planner.Graph
}

// Component holds what any version costs, and when each came out.
type Component struct {
	BuildSeconds float64              `toml:"build_seconds"`
	TestSeconds  float64              `toml:"test_seconds"`
	Megabytes    float64              `toml:"megabytes"`
	Released     map[string]time.Time `toml:"released"`
}

// Load reads the history of a graph's components.
func Load(path string, graph *planner.Graph) (*History, error) {
	h := &History{graph: graph}
	if err := tomlfile.Read(path, h); err != nil {
		return nil, err
	}
	if err := h.check(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return h, nil
}

func (h *History) check() error {
	inRange := func(value float64) bool { return value >= 0 && value <= 1e9 }
	labels := []Label{h.Inputs.Graph, h.Inputs.Testers, h.Inputs.Releases, h.Inputs.Times, h.Inputs.Sizes, h.Inputs.Bandwidth}
	switch {
	case slices.ContainsFunc(labels, func(l Label) bool { return l != Measured && l != Invented }):
		return fmt.Errorf("under [inputs], each of graph, testers, releases, times, sizes and bandwidth must be %q or %q", Measured, Invented)
	case len(h.Testers) == 0 || len(h.Testers) > 256 || h.Start.IsZero() || h.MegabytesPerSecond == 0 || !inRange(h.MegabytesPerSecond):
		return errors.New("it needs from 1 to 256 testers, a date to start, and megabytes_per_second above zero")
	}
	for _, name := range slices.Concat(h.Testers, slices.Sorted(maps.Keys(h.Components))) {
		if _, err := h.graph.Find(name); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(h.graph.Components)) {
		c := h.Components[name]
		if c.BuildSeconds+c.TestSeconds == 0 || !inRange(c.BuildSeconds) || !inRange(c.TestSeconds) || !inRange(c.Megabytes) {
			return fmt.Errorf("%s needs build_seconds or test_seconds, and no figure may be negative", name)
		}
		if !slices.Equal(slices.Sorted(maps.Keys(c.Released)), slices.Sorted(slices.Values(h.graph.Components[name].Versions))) {
			return fmt.Errorf("%s needs a date under released for each version in the graph, and no other", name)
		}
	}
	return nil
}

// toReplay returns the releases from the start on, oldest first.
func (h *History) toReplay() (releases []planner.Release) {
	date := func(r planner.Release) time.Time { return h.Components[r.Component].Released[r.Version] }
	for _, name := range slices.Sorted(maps.Keys(h.graph.Components)) {
		for _, version := range h.graph.Components[name].Versions {
			if release := (planner.Release{Component: name, Version: version}); !date(release).Before(h.Start) {
				releases = append(releases, release)
			}
		}
	}
	slices.SortStableFunc(releases, func(a, b planner.Release) int { return date(a).Compare(date(b)) })
	return releases
}
