package planner

import (
	"slices"
	"strings"
)

// Instance is a component as one configuration builds it.
type Instance struct {
	Release
	// Providers names the components that it is directly built on. It is never nil.
	Providers []string `json:"providers"`
}

// Configuration has one version of its subject, and of each component that the subject is built on.
// Providers come before their users, so the subject is last.
type Configuration []Instance

// newConfiguration takes the dependencies that a search chose, users first.
func newConfiguration(dependencies []*dependency) Configuration {
	var configuration Configuration
	for _, d := range slices.Backward(dependencies) {
		instance := Instance{Release: d.user.release(), Providers: []string{}}
		for _, provider := range d.providers {
			instance.Providers = append(instance.Providers, provider.component.Name)
		}
		configuration = append(configuration, instance)
	}
	return configuration
}

// String names the subject and then what it is built on, as in "shop@1 on tax@1, money@2".
func (c Configuration) String() string {
	var names []string
	for _, instance := range slices.Backward(c) {
		names = append(names, instance.String())
	}
	if len(names) == 1 {
		return names[0]
	}
	return names[0] + " on " + strings.Join(names[1:], ", ")
}

// Subconfiguration returns the instance at an index, as the subject of a configuration of all that it is built on.
func (c Configuration) Subconfiguration(index int) Configuration {
	var part Configuration
	needed := []string{c[index].Component}
	for _, instance := range slices.Backward(c[:index+1]) {
		if slices.Contains(needed, instance.Component) {
			part = append(part, instance)
			needed = append(needed, instance.Providers...)
		}
	}
	slices.Reverse(part)
	return part
}
