package planner

import "slices"

// A dependency is a direct dependency: one version of a user, built on one version of each of one choice of providers.
// It is the unit that a plan covers.
type dependency struct {
	user      pin
	providers []pin
	// name lists the releases, as in "shop@1 openssl@3 zlib@1.3". It is the same in any graph that has them.
	name string
}

// A pin is a component at one version, which is an index into the component's Versions.
type pin struct {
	component *Component
	version   int
}

func (p pin) release() Release {
	return p.component.release(p.version)
}

// dependencies returns those in which a component is the user, newest versions first.
// It leaves out any that needs an unreleased version.
func (c *Component) dependencies(unreleased []Release) []*dependency {
	var all []*dependency
	for _, user := range c.releasedVersions(unreleased) {
		for _, providers := range c.providerChoices {
			partial := []*dependency{{user: user, name: user.release().String()}}
			for _, provider := range providers {
				partial = extendEach(partial, provider.releasedVersions(unreleased))
			}
			all = append(all, partial...)
		}
	}
	return all
}

// releasedVersions has the newest first.
func (c *Component) releasedVersions(unreleased []Release) []pin {
	var pins []pin
	for version := range slices.Backward(c.Versions) {
		if !slices.Contains(unreleased, c.release(version)) {
			pins = append(pins, pin{component: c, version: version})
		}
	}
	return pins
}

// extendEach returns a copy of each dependency for each version of one more provider.
func extendEach(dependencies []*dependency, versions []pin) []*dependency {
	var extended []*dependency
	for _, d := range dependencies {
		for _, provider := range versions {
			extended = append(extended, &dependency{
				user:      d.user,
				providers: append(slices.Clip(d.providers), provider),
				name:      d.name + " " + provider.release().String(),
			})
		}
	}
	return extended
}
