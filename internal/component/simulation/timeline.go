package simulation

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cisave/cisave/internal/component/planner"
	"github.com/cisave/cisave/internal/tomlfile"
)

const (
	maxTesters = 256
	// maxFigure bounds every time, size and speed in the file, so that no sum of them is infinite.
	maxFigure = 1e9
)

// Timeline is the content of a simulation's file: when each version came out, what it costs, and who tests it.
type Timeline struct {
	Inputs Inputs `toml:"inputs"`
	// Testers has, for each team, the name of the component that it tests.
	Testers []string `toml:"testers"`
	// Start is when the simulation begins. Earlier releases are not replayed, but are there to be built on.
	Start time.Time `toml:"start"`
	// MegabytesPerSecond is the speed at which layers move to and from the hub.
	MegabytesPerSecond float64              `toml:"megabytes_per_second"`
	Components         map[string]Component `toml:"components"`

	graph *planner.Graph
}

// Component holds a component's costs, which stand for every version, and the date of each version.
type Component struct {
	BuildSeconds float64 `toml:"build_seconds"`
	TestSeconds  float64 `toml:"test_seconds"`
	// Megabytes is the size of the layer that installs the component.
	Megabytes float64              `toml:"megabytes"`
	Released  map[string]time.Time `toml:"released"`
}

// Inputs gives the provenance of each kind of input. It is printed with the results, so that a reader can weigh them.
type Inputs struct {
	Graph     Provenance `toml:"graph" json:"graph"`
	Testers   Provenance `toml:"testers" json:"testers"`
	Releases  Provenance `toml:"releases" json:"releases"`
	Times     Provenance `toml:"times" json:"times"`
	Sizes     Provenance `toml:"sizes" json:"sizes"`
	Bandwidth Provenance `toml:"bandwidth" json:"bandwidth"`
}

// Provenance says where a kind of input comes from.
type Provenance string

// An input is Measured if it was observed, and otherwise Invented.
const (
	Measured Provenance = "measured"
	Invented Provenance = "invented"
)

// Load reads the timeline of a graph's components. It must describe every version in the graph, and no other.
func Load(path string, graph *planner.Graph) (*Timeline, error) {
	t := &Timeline{graph: graph}
	if err := tomlfile.Read(path, t); err != nil {
		return nil, err
	}
	if err := t.check(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

func (t *Timeline) check() error {
	if err := t.Inputs.check(); err != nil {
		return err
	}
	hasTesters := len(t.Testers) > 0 && len(t.Testers) <= maxTesters
	hasBandwidth := t.MegabytesPerSecond > 0 && inRange(t.MegabytesPerSecond)
	if !hasTesters || !hasBandwidth || t.Start.IsZero() {
		return fmt.Errorf("it needs from 1 to %d testers, a date to start, and megabytes_per_second above zero",
			maxTesters)
	}

	described := slices.Sorted(maps.Keys(t.Components))
	for _, name := range slices.Concat(t.Testers, described) {
		if _, err := t.graph.Find(name); err != nil {
			return err
		}
	}
	for _, name := range t.graph.Names() {
		if err := t.Components[name].check(t.graph.Components[name]); err != nil {
			return err
		}
	}
	return nil
}

func (i Inputs) check() error {
	for _, provenance := range []Provenance{i.Graph, i.Testers, i.Releases, i.Times, i.Sizes, i.Bandwidth} {
		if provenance != Measured && provenance != Invented {
			return fmt.Errorf("under [inputs], each of graph, testers, releases, times, sizes and bandwidth "+
				"must be %q or %q", Measured, Invented)
		}
	}
	return nil
}

func (c Component) check(inGraph *planner.Component) error {
	takesTime := c.BuildSeconds+c.TestSeconds != 0
	if !takesTime || !inRange(c.BuildSeconds) || !inRange(c.TestSeconds) || !inRange(c.Megabytes) {
		return fmt.Errorf("%s needs build_seconds or test_seconds, and no figure may be negative", inGraph.Name)
	}

	dated := slices.Sorted(maps.Keys(c.Released))
	versions := slices.Sorted(slices.Values(inGraph.Versions))
	if !slices.Equal(dated, versions) {
		return fmt.Errorf("%s needs a date under released for each version in the graph, and no other", inGraph.Name)
	}
	return nil
}

// inRange is false for NaN too.
func inRange(figure float64) bool {
	return figure >= 0 && figure <= maxFigure
}

// releasesToReplay returns the releases from the start on, oldest first. Those of one date are in order of name.
func (t *Timeline) releasesToReplay() []planner.Release {
	var releases []planner.Release
	for _, name := range t.graph.Names() {
		for _, version := range t.graph.Components[name].Versions {
			release := planner.Release{Component: name, Version: version}
			if !t.dateOf(release).Before(t.Start) {
				releases = append(releases, release)
			}
		}
	}
	slices.SortStableFunc(releases, func(a, b planner.Release) int { return t.dateOf(a).Compare(t.dateOf(b)) })
	return releases
}

func (t *Timeline) dateOf(release planner.Release) time.Time {
	return t.Components[release.Component].Released[release.Version]
}
