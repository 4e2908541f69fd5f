package planner

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pgregory.net/rapid"
)

// A model is a small random graph that is judged by brute force, with none of the planner's logic.
// Its components are called c0, c1 and so on, and each requires only earlier ones. Versions count from 1.
type model []modelComponent

type modelComponent struct {
	versions int
	// required holds the operands of an "and", each of which is the alternatives of an "xor".
	required [][]int
	rules    []rule
}

// A rule is a constraint, both as text and as a function.
type rule struct {
	text string
	// holds takes the version of each component that the rule's owner is built on, and 0 for the others.
	holds func(versions []int) bool
}

func modelName(c int) string {
	return "c" + strconv.Itoa(c)
}

func modelRelease(c, version int) Release {
	return Release{Component: modelName(c), Version: strconv.Itoa(version)}
}

var (
	comparisons = map[string]func(version, bound int) bool{
		"=":  func(version, bound int) bool { return version == bound },
		"!=": func(version, bound int) bool { return version != bound },
		"<":  func(version, bound int) bool { return version < bound },
		"<=": func(version, bound int) bool { return version <= bound },
		">":  func(version, bound int) bool { return version > bound },
		">=": func(version, bound int) bool { return version >= bound },
	}
	connectives = map[string]func(a, b bool) bool{
		"and":     func(a, b bool) bool { return a && b },
		"or":      func(a, b bool) bool { return a || b },
		"xor":     func(a, b bool) bool { return a != b },
		"implies": func(a, b bool) bool { return !a || b },
	}
)

func drawModel(t *rapid.T) model {
	m := make(model, rapid.IntRange(2, 5).Draw(t, "components"))
	for c := range m {
		m[c].versions = rapid.IntRange(1, 3).Draw(t, "versions")
		if c == 0 {
			continue
		}
		alternatives := rapid.SliceOfNDistinct(rapid.IntRange(0, c-1), 1, 2, rapid.ID)
		m[c].required = rapid.SliceOfN(alternatives, 1, 2).Draw(t, "required")
		if rapid.Bool().Draw(t, "has a rule") {
			m[c].rules = []rule{m.drawRule(t, m.reachable(c), 2)}
		}
	}
	return m
}

// reachable returns a component and all that it may be built on. Some may be repeated.
func (m model) reachable(c int) []int {
	found := []int{c}
	for _, provider := range slices.Concat(m[c].required...) {
		found = append(found, m.reachable(provider)...)
	}
	return found
}

// drawRule returns a rule about some of the components, with operators nested no deeper than depth.
func (m model) drawRule(t *rapid.T, components []int, depth int) rule {
	if depth == 0 || rapid.Bool().Draw(t, "is an atom") {
		return m.drawAtom(t, components)
	}

	operator := rapid.SampledFrom([]string{"not", "and", "or", "xor", "implies"}).Draw(t, "operator")
	left := m.drawRule(t, components, depth-1)
	if operator == "not" {
		return rule{
			text:  "not " + left.text,
			holds: func(versions []int) bool { return !left.holds(versions) },
		}
	}
	right := m.drawRule(t, components, depth-1)
	return rule{
		text:  fmt.Sprintf("(%s %s %s)", left.text, operator, right.text),
		holds: func(versions []int) bool { return connectives[operator](left.holds(versions), right.holds(versions)) },
	}
}

func (m model) drawAtom(t *rapid.T, components []int) rule {
	c := rapid.SampledFrom(components).Draw(t, "component")
	comparison := rapid.SampledFrom([]string{"", "=", "!=", "<", "<=", ">", ">="}).Draw(t, "comparison")
	if comparison == "" {
		return rule{
			text:  modelName(c),
			holds: func(versions []int) bool { return versions[c] > 0 },
		}
	}

	bound := rapid.IntRange(1, m[c].versions).Draw(t, "bound")
	return rule{
		text:  fmt.Sprintf("%s %s %d", modelName(c), comparison, bound),
		holds: func(versions []int) bool { return versions[c] > 0 && comparisons[comparison](versions[c], bound) },
	}
}

// String returns the model as a components file.
func (m model) String() string {
	var file strings.Builder
	for c, component := range m {
		var operands, rules []string
		for _, alternatives := range component.required {
			operands = append(operands, "("+strings.Join(modelNames(alternatives), " xor ")+")")
		}
		for _, r := range component.rules {
			rules = append(rules, strconv.Quote(r.text))
		}
		versions := []string{`"1"`, `"2"`, `"3"`}[:component.versions]

		fmt.Fprintf(&file, "[components.%s]\n", modelName(c))
		fmt.Fprintf(&file, "versions = [%s]\n", strings.Join(versions, ", "))
		fmt.Fprintf(&file, "requires = %q\n", strings.Join(operands, " and "))
		fmt.Fprintf(&file, "constraints = [%s]\n", strings.Join(rules, ", "))
	}
	return file.String()
}

func modelNames(components []int) []string {
	var names []string
	for _, c := range components {
		names = append(names, modelName(c))
	}
	return names
}

// A selection gives a version and direct providers to each component of a model, whether it is needed or not.
type selection []selected

type selected struct {
	version   int
	providers []int
}

// selections returns every selection for the first components of the model.
func (m model) selections(count int) []selection {
	if count == 0 {
		return []selection{nil}
	}
	last := m[count-1]

	var all []selection
	for _, earlier := range m.selections(count - 1) {
		for version := 1; version <= last.versions; version++ {
			for _, providers := range oneOfEach(last.required) {
				all = append(all, append(slices.Clip(earlier), selected{version: version, providers: providers}))
			}
		}
	}
	return all
}

// oneOfEach returns every way to take one element of each list.
func oneOfEach(lists [][]int) [][]int {
	if len(lists) == 0 {
		return [][]int{nil}
	}
	var all [][]int
	for _, rest := range oneOfEach(lists[1:]) {
		for _, first := range lists[0] {
			all = append(all, append([]int{first}, rest...))
		}
	}
	return all
}

// versionsSeenBy returns the version of a component and of each that it is built on, and 0 for the others.
func (s selection) versionsSeenBy(owner int) []int {
	versions := make([]int, len(s))
	pending := []int{owner}
	for len(pending) > 0 {
		c := pending[0]
		versions[c] = s[c].version
		pending = append(pending[1:], s[c].providers...)
	}
	return versions
}

// validConfigurations returns every configuration of a subject that obeys the rules and lacks the unreleased version.
func (m model) validConfigurations(subject int, unreleased Release) []Configuration {
	var all []Configuration
	for _, s := range m.selections(subject + 1) {
		if configuration, valid := m.configurationOf(s, subject, unreleased); valid {
			all = append(all, configuration)
		}
	}
	return all
}

func (m model) configurationOf(s selection, subject int, unreleased Release) (configuration Configuration, valid bool) {
	for c, version := range s.versionsSeenBy(subject) {
		if version == 0 {
			continue
		}
		release := modelRelease(c, version)
		isBroken := func(r rule) bool { return !r.holds(s.versionsSeenBy(c)) }
		if release == unreleased || slices.ContainsFunc(m[c].rules, isBroken) {
			return nil, false
		}
		configuration = append(configuration, Instance{Release: release, Providers: modelNames(s[c].providers)})
	}
	return configuration, true
}
