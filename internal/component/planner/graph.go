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

// These limits keep planning from taking hours.
const (
	MaxComponents   = 256
	maxDependencies = 100_000
)

// Graph is the content of a components file. Only [Load] makes one that can be planned.
type Graph struct {
	Platform   Platform              `toml:"platform"`
	Components map[string]*Component `toml:"components"`

	// usersFirst holds every component, each before all of its providers.
	usersFirst []*Component
}

// Platform says how to describe the machine, and which environment variables the components' commands get.
type Platform struct {
	// Hardware, System and Compiler are shell commands, whose output describes that part of the machine.
	Hardware string `toml:"hardware"`
	System   string `toml:"system"`
	Compiler string `toml:"compiler"`
	// Variables names the variables that commands get, and whose values must be equal for a result to be reused.
	Variables []string `toml:"variables"`
	// PassThrough names the variables that commands get, but whose values have no bearing on reuse.
	PassThrough []string `toml:"pass"`
	// Relocatable means that what is built works in whichever folder it is installed.
	Relocatable bool `toml:"relocatable"`
}

// Component is a node of the graph, such as a library or a program.
type Component struct {
	Name string `toml:"-"`
	// Versions has the oldest first. Comparisons in constraints follow this order.
	Versions []string `toml:"versions"`
	// Requires names the direct providers, as in "zlib and (openssl xor gnutls)".
	Requires string `toml:"requires"`
	// Constraints must hold in every configuration that has this component, as in "openssl >= 3 implies zlib >= 1.3".
	Constraints []string `toml:"constraints"`
	// Source is the folder of a git repository. It is empty if the commands fetch what they need.
	Source string `toml:"source"`
	// Revision is what git calls a version, with {version} in the version's place.
	Revision string `toml:"revision"`
	// Build and Test are shell commands, and Options is text that they get in a variable.
	Build   string `toml:"build"`
	Test    string `toml:"test"`
	Options string `toml:"options"`

	// index is the component's position in Graph.usersFirst.
	index int
	// providerChoices holds each set of direct providers that Requires allows.
	providerChoices [][]*Component
	// reachable holds the component itself, and all that it may be built on, directly or not.
	reachable         componentSet
	parsedConstraints []*constraint
}

// Release is a version of a component.
type Release struct {
	Component string `json:"component"`
	Version   string `json:"version"`
}

// String returns NAME@VERSION.
func (r Release) String() string {
	return r.Component + "@" + r.Version
}

// Load reads a components file, and checks that every version in it can be built.
// A source that is a relative path starts at the file's folder.
func Load(path string) (*Graph, error) {
	g := &Graph{}
	if err := tomlfile.Read(path, g); err != nil {
		return nil, err
	}
	for name, c := range g.Components {
		c.Name = name
		if c.Source != "" && !filepath.IsAbs(c.Source) {
			c.Source = filepath.Join(filepath.Dir(path), c.Source)
		}
	}

	if err := g.resolve(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if err := g.checkSatisfiable(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return g, nil
}

// Names returns the names of all components, sorted.
func (g *Graph) Names() []string {
	return slices.Sorted(maps.Keys(g.Components))
}

// Find returns the component with a name, or an error that lists the names that there are.
func (g *Graph) Find(name string) (*Component, error) {
	c := g.Components[name]
	if c == nil {
		return nil, fmt.Errorf("there is no component %q; choose from %.300s", name, strings.Join(g.Names(), ", "))
	}
	return c, nil
}

// ParseRelease reads NAME@VERSION, which must be in the graph.
func (g *Graph) ParseRelease(text string) (Release, error) {
	name, version, _ := strings.Cut(text, "@")
	c, err := g.Find(name)
	if err != nil {
		return Release{}, err
	}
	if !slices.Contains(c.Versions, version) {
		known := strings.Join(c.Versions, ", ")
		return Release{}, fmt.Errorf("%q is not %s@VERSION with one of %.300s", text, name, known)
	}
	return Release{Component: name, Version: version}, nil
}

// RevisionOf returns what git calls a version. By default that is the version itself.
func (c *Component) RevisionOf(version string) string {
	const placeholder = "{version}"
	template := cmp.Or(c.Revision, placeholder)
	return strings.ReplaceAll(template, placeholder, version)
}

// release returns the version at an index of Versions.
func (c *Component) release(version int) Release {
	return Release{Component: c.Name, Version: c.Versions[version]}
}

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._+-]{0,99}$`)

// IsName reports whether text can name a component or a version.
func IsName(text string) bool {
	return namePattern.MatchString(text) && !slices.Contains(keywords, strings.ToLower(text))
}
