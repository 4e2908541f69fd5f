package planner

import (
	"fmt"
	"slices"
	"strings"
)

// resolve checks the components as the file gives them, and fills in their unexported fields and the graph's.
func (g *Graph) resolve() error {
	if count := len(g.Components); count == 0 || count > MaxComponents {
		return fmt.Errorf("it has %d components, and needs from 1 to %d, each a table such as [components.zlib]",
			count, MaxComponents)
	}
	if err := g.resolveProviders(); err != nil {
		return err
	}
	if err := g.sortUsersFirst(); err != nil {
		return err
	}
	g.findReachable()
	return g.resolveConstraints()
}

func (g *Graph) resolveProviders() error {
	dependencies := 0.0
	for _, name := range g.Names() {
		c := g.Components[name]
		if err := c.checkNameAndVersions(); err != nil {
			return err
		}
		choices, err := parseRequires(c.Requires, g)
		if err != nil {
			return fmt.Errorf("%s requires %.200q: %w", name, c.Requires, err)
		}
		c.providerChoices = choices
		for _, providers := range choices {
			dependencies += c.countDependencies(providers)
		}
	}

	if dependencies > maxDependencies {
		return fmt.Errorf("its components can be built in %.0f ways on their direct providers, "+
			"and the limit is %d; list fewer versions", dependencies, maxDependencies)
	}
	return nil
}

func (c *Component) checkNameAndVersions() error {
	for _, text := range append([]string{c.Name}, c.Versions...) {
		if !IsName(text) {
			return fmt.Errorf("%q is no name for a component or a version; use letters, digits and . _ + -", text)
		}
	}

	sorted := slices.Sorted(slices.Values(c.Versions))
	distinct := slices.Compact(sorted)
	if len(c.Versions) == 0 || len(distinct) < len(c.Versions) {
		return fmt.Errorf("%s needs a list of different versions, oldest first", c.Name)
	}
	return nil
}

// countDependencies returns the number of direct dependencies on one choice of providers.
// It is a float, since an integer could overflow.
func (c *Component) countDependencies(providers []*Component) float64 {
	count := float64(len(c.Versions))
	for _, provider := range providers {
		count *= float64(len(provider.Versions))
	}
	return count
}

// possibleProviders returns the direct providers of every choice. Some may be repeated.
func (c *Component) possibleProviders() []*Component {
	return slices.Concat(c.providerChoices...)
}

// sortUsersFirst sorts the components topologically, or names a cycle.
func (g *Graph) sortUsersFirst() error {
	var order []*Component
	for _, name := range slices.Backward(g.Names()) {
		var err error
		order, err = appendAfterProviders(order, g.Components[name], nil)
		if err != nil {
			return err
		}
	}
	slices.Reverse(order)

	for index, c := range order {
		c.index = index
	}
	g.usersFirst = order
	return nil
}

// appendAfterProviders appends whichever of a component's providers the order lacks, and then the component.
// The path holds the names of the users through which the component was reached.
func appendAfterProviders(order []*Component, c *Component, path []string) ([]*Component, error) {
	if start := slices.Index(path, c.Name); start >= 0 {
		cycle := strings.Join(path[start:], " requires ")
		return nil, fmt.Errorf("there is a cycle: %s requires %s; remove one of those", cycle, c.Name)
	}
	if slices.Contains(order, c) {
		return order, nil
	}

	for _, provider := range c.possibleProviders() {
		var err error
		order, err = appendAfterProviders(order, provider, append(path, c.Name))
		if err != nil {
			return nil, err
		}
	}
	return append(order, c), nil
}

func (g *Graph) findReachable() {
	for _, c := range slices.Backward(g.usersFirst) {
		c.reachable = c.reachable.with(c)
		for _, provider := range c.possibleProviders() {
			c.reachable = c.reachable.union(provider.reachable)
		}
	}
}

func (g *Graph) resolveConstraints() error {
	for _, c := range slices.Backward(g.usersFirst) {
		for _, text := range c.Constraints {
			parsed, err := parseConstraint(text, c, g)
			if err != nil {
				return fmt.Errorf("%s's constraint %.200q: %w", c.Name, text, err)
			}
			c.parsedConstraints = append(c.parsedConstraints, parsed)
		}
	}
	return nil
}
