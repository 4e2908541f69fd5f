// Package planner reads a component dependency graph, and plans the
// configurations that cover its direct dependencies, as Conch and Rachet do.
package planner

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/tomlfile"
)

// Graph is the content of a components file.
type Graph struct {
	Platform   Platform              `toml:"platform"`
	Components map[string]*Component `toml:"components"`

	// order has users before their providers.
	order []*Component
}

// Platform says how to describe the machine, and what commands get of the environment.
type Platform struct {
	// These are commands, whose output describes it.
	Hardware string `toml:"hardware"`
	System   string `toml:"system"`
	Compiler string `toml:"compiler"`
	// Variables are passed on and fingerprinted, and Passed only passed on.
	Variables []string `toml:"variables"`
	Passed    []string `toml:"pass"`
	// Relocatable means that what is built works under any prefix.
	Relocatable bool `toml:"relocatable"`
}

// Component is a node of the graph.
type Component struct {
	Name string `toml:"-"`
	// Versions has the oldest first.
	Versions    []string `toml:"versions"`
	Requires    string   `toml:"requires"`
	Constraints []string `toml:"constraints"`
	// Source is a git repository, and Revision names a version's commit in it.
	Source   string `toml:"source"`
	Revision string `toml:"revision"`
	Options  string `toml:"options"`
	Build    string `toml:"build"`
	Test     string `toml:"test"`

	place int
	// choices holds each set of direct providers that Requires allows.
	choices     [][]*Component
	below       set
	constraints []*constraint
}

// The limits keep planning from taking hours.
const (
	MaxComponents = 256
	maxRelations  = 100_000
)

// set holds components by their places.
type set [MaxComponents / 64]uint64

func (s set) has(c *Component) bool { return s[c.place/64]&(1<<(c.place%64)) != 0 }

func (s set) with(c *Component) set {
	s[c.place/64] |= 1 << (c.place % 64)
	return s
}

func (s set) union(other set) set {
	for i := range s {
		s[i] |= other[i]
	}
	return s
}

var word = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._+-]{0,99}$`)

// IsName reports whether text can name a component or a version.
func IsName(text string) bool {
	return word.MatchString(text) && !slices.Contains(keywords, strings.ToLower(text))
}

// Load reads a file and checks it whole. A relative source starts at the file's folder.
func Load(path string) (*Graph, error) {
	g := &Graph{}
	if err := tomlfile.Read(path, g); err != nil {
		return nil, err
	}
	for _, c := range g.Components {
		if c.Source != "" && !filepath.IsAbs(c.Source) {
			c.Source = filepath.Join(filepath.Dir(path), c.Source)
		}
	}
	err := g.link()
	if err == nil {
		err = g.checkSatisfiable()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return g, nil
}

func (g *Graph) link() (err error) {
	if len(g.Components) == 0 || len(g.Components) > MaxComponents {
		return fmt.Errorf("it has %d components, and needs from 1 to %d, each a table such as [components.zlib]", len(g.Components), MaxComponents)
	}
	names := slices.Sorted(maps.Keys(g.Components))
	relations := 0.0
	for _, name := range names {
		g.Components[name].Name = name
	}
	for _, name := range names {
		c := g.Components[name]
		if bad := slices.IndexFunc(append([]string{name}, c.Versions...), func(text string) bool { return !IsName(text) }); bad >= 0 {
			return fmt.Errorf("%q is no name for a component or a version; use letters, digits and . _ + -", append([]string{name}, c.Versions...)[bad])
		}
		if len(c.Versions) == 0 || len(slices.Compact(slices.Sorted(slices.Values(c.Versions)))) < len(c.Versions) {
			return fmt.Errorf("%s needs a list of different versions, oldest first", name)
		}
		c.choices, err = parseRequires(c.Requires, g)
		if err != nil {
			return fmt.Errorf("%s requires %.200q: %w", name, c.Requires, err)
		}
		for _, providers := range c.choices {
			ways := float64(len(c.Versions))
			for _, provider := range providers {
				ways *= float64(len(provider.Versions))
			}
			relations += ways
		}
	}
	if relations > maxRelations {
		return fmt.Errorf("its components can be built in %.0f ways on their direct providers, and the limit is %d; list fewer versions", relations, maxRelations)
	}
	for _, name := range slices.Backward(names) {
		if err := g.visit(g.Components[name], nil); err != nil {
			return err
		}
	}
	slices.Reverse(g.order)
	for place, c := range g.order {
		c.place = place
	}
	for _, c := range slices.Backward(g.order) {
		c.below = c.below.with(c)
		for _, provider := range slices.Concat(c.choices...) {
			c.below = c.below.union(provider.below)
		}
		for _, text := range c.Constraints {
			parsed, err := parseConstraint(text, c, g)
			if err != nil {
				return fmt.Errorf("%s's constraint %.200q: %w", c.Name, text, err)
			}
			c.constraints = append(c.constraints, parsed)
		}
	}
	return nil
}

func (g *Graph) visit(c *Component, path []string) error {
	if start := slices.Index(path, c.Name); start >= 0 {
		return fmt.Errorf("there is a cycle: %s requires %s; remove one of those", strings.Join(path[start:], " requires "), c.Name)
	}
	if slices.Contains(g.order, c) {
		return nil
	}
	for _, provider := range slices.Concat(c.choices...) {
		if err := g.visit(provider, append(path, c.Name)); err != nil {
			return err
		}
	}
	g.order = append(g.order, c)
	return nil
}

// Find returns a component, or says which there are.
func (g *Graph) Find(name string) (*Component, error) {
	if c := g.Components[name]; c != nil {
		return c, nil
	}
	return nil, fmt.Errorf("there is no component %q; choose from %.300s", name, strings.Join(slices.Sorted(maps.Keys(g.Components)), ", "))
}

// Release is a version of a component.
type Release struct {
	Component string `json:"component"`
	Version   string `json:"version"`
}

func (r Release) String() string { return r.Component + "@" + r.Version }

// ParseRelease reads NAME@VERSION.
func (g *Graph) ParseRelease(text string) (Release, error) {
	name, version, _ := strings.Cut(text, "@")
	c, err := g.Find(name)
	if err == nil && !slices.Contains(c.Versions, version) {
		err = fmt.Errorf("%q is not %s@VERSION with one of %.300s", text, name, strings.Join(c.Versions, ", "))
	}
	return Release{name, version}, err
}

// RevisionOf returns what git calls a version.
func (c *Component) RevisionOf(version string) string {
	return strings.ReplaceAll(cmp.Or(c.Revision, "{version}"), "{version}", version)
}
