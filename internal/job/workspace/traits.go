package workspace

// This file tells a user how a new suite differs from a known one, so that evidence is never lost in silence.
//
// Commands and variables may hold secrets. So a trait is stored as a digest that is too short to check a guess
// against, and a message shows of an argument only its position, or the name of its flag.

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/history"
)

// Trait is one of the things that a suite's identity is made from.
type Trait struct {
	// Name continues the words "it differs in".
	Name, Value string
}

// Traits describes a suite.
type Traits struct {
	Setting []Trait
	Command []string
}

// These start the stored forms of the two kinds of trait.
const (
	settingMark  = "s"
	argumentMark = "a"
)

// traitDigits is the length of each digest in a stored trait.
const traitDigits = 3

func shortDigest(text string) string { return Digest(text)[:traitDigits] }

func (t Trait) stored() string { return settingMark + shortDigest(t.Name) + shortDigest(t.Value) }

// storedArgument starts alike for two arguments that differ only in a flag's value, or in a trailing slash.
func storedArgument(argument string) string {
	name, _, _ := strings.Cut(argument, "=")
	return argumentMark + shortDigest(strings.TrimRight(name, "/")) + shortDigest(argument)
}

// String returns the form that a [history.Suite] keeps.
func (t Traits) String() string {
	// A longer command is most likely a list of files, and every run would store a digest of each.
	const maxArguments = 40
	var stored []string
	for _, trait := range t.Setting {
		if trait.Value != "" {
			stored = append(stored, trait.stored())
		}
	}
	for _, argument := range t.Command[:min(len(t.Command), maxArguments)] {
		stored = append(stored, storedArgument(argument))
	}
	return strings.Join(stored, " ")
}

// sameName returns a function that reports whether a stored trait is another value of the given one.
func sameName(stored string) func(string) bool {
	return func(other string) bool { return strings.HasPrefix(other, stored[:len(stored)-traitDigits]) }
}

// Nearest says which of the known suites is most like this one, and how it differs. It returns "" if there is none.
func (t Traits) Nearest(known []history.Suite) string {
	if len(known) == 0 {
		return ""
	}
	own := strings.Fields(t.String())
	distance := func(suite history.Suite) int {
		other := strings.Fields(suite.Traits)
		return countLacking(own, other) + countLacking(other, own)
	}
	nearest := slices.MinFunc(known, func(a, b history.Suite) int { return cmp.Compare(distance(a), distance(b)) })
	return fmt.Sprintf("this suite is new; the nearest known one is %q, %s", nearest.Label, t.contrast(nearest))
}

// countLacking weighs the traits that others lack. One that they have with another value counts for less.
func countLacking(traits, others []string) int {
	const otherValue, absent = 1, 3
	weight := 0
	for _, trait := range without(traits, others) {
		if slices.ContainsFunc(others, sameName(trait)) {
			weight += otherValue
		} else {
			weight += absent
		}
	}
	return weight
}

func without(items, others []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(others, item) })
}

// contrast continues a sentence that names the other suite.
func (t Traits) contrast(suite history.Suite) string {
	const shown = 3
	other := strings.Fields(suite.Traits)
	isArgument := func(stored string) bool { return strings.HasPrefix(stored, argumentMark) }
	if len(other) == 0 {
		return "which an earlier release recorded"
	}
	differences := t.differentSettings(other)
	isNamed := slices.ContainsFunc(slices.Concat(other, strings.Fields(t.String())), sameName(nameTrait("").stored()))
	switch {
	case isNamed:
		return "which differs in " + cmp.Or(strings.Join(differences, " and "), "its name")
	case len(t.Command) == 0 && slices.ContainsFunc(other, isArgument):
		return "which belongs to a command; give that command after --, or give both the same --suite NAME"
	}

	arguments := t.differentArguments(slices.DeleteFunc(other, func(stored string) bool { return !isArgument(stored) }))
	if len(differences)+len(arguments) == 0 {
		arguments = []string{"the order or the later part of its arguments"}
	}
	all := slices.Concat(differences, arguments)
	text := "which differs in " + strings.Join(all[:min(len(all), shown)], ", ")
	if len(all) > shown {
		text += " and more"
	}
	if len(differences) == 0 {
		text += "; if they run the same tests, give both the same --suite NAME"
	}
	return text
}

func (t Traits) differentSettings(other []string) []string {
	var names []string
	for _, trait := range t.Setting {
		stored := trait.stored()
		isAbsentFromBoth := trait.Value == "" && !slices.ContainsFunc(other, sameName(stored))
		if !isAbsentFromBoth && !slices.Contains(other, stored) {
			names = append(names, trait.Name)
		}
	}
	return names
}

// flagName matches a flag to which no value is joined.
var flagName = regexp.MustCompile(`^(--[\w.-]+|-[A-Za-z])$`)

// differentArguments takes the other command's stored arguments.
func (t Traits) differentArguments(other []string) []string {
	own := strings.Fields(Traits{Command: t.Command}.String())
	unmatched := without(other, own)
	var differences []string
	for place, stored := range own {
		if slices.Contains(other, stored) {
			continue
		}
		argument := t.Command[place]
		name := nameOfArgument(argument, place)
		similar := slices.IndexFunc(unmatched, sameName(stored))
		switch {
		case similar < 0:
			differences = append(differences, name)
		case strings.Contains(argument, "="):
			differences = append(differences, "the value of "+name)
		default:
			differences = append(differences, "a trailing slash in "+name)
		}
		if similar >= 0 {
			unmatched = slices.Delete(unmatched, similar, similar+1)
		}
	}
	if len(other) > len(own) {
		differences = append(differences, fmt.Sprintf("having %d arguments, not %d", len(other)-1, len(own)-1))
	}
	return differences
}

func nameOfArgument(argument string, place int) string {
	name, _, hasValue := strings.Cut(argument, "=")
	isFlag := flagName.MatchString(name) || (hasValue && strings.HasPrefix(name, "-"))
	switch {
	case place == 0:
		return "its program"
	case isFlag:
		return name
	default:
		return fmt.Sprint("argument ", place)
	}
}

func nameTrait(name string) Trait { return Trait{Name: "its name", Value: name} }

// VariableTraits returns those of the variables that act as a runner's flags.
func VariableTraits(getenv func(string) string) []Trait {
	var traits []Trait
	for _, name := range runnerOptions {
		traits = append(traits, Trait{Name: name, Value: getenv(name)})
	}
	return traits
}

// Traits returns those of the job's own suite.
func (w *Workspace) Traits() Traits {
	if w.Inner != nil {
		return w.Inner.Traits
	}
	setting := []Trait{nameTrait(w.SuiteName), {Name: "its matrix values", Value: w.Getenv(matrixVariable)}}
	if w.SuiteName != "" {
		return Traits{Setting: setting}
	}
	setting = append(setting,
		Trait{Name: "its CI job", Value: w.CI.Service + w.CI.Job},
		Trait{Name: "its folder", Value: w.Folder},
		Trait{Name: "its platform", Value: platform},
	)
	if len(w.Command) > 0 {
		setting = append(setting, Trait{Name: "its step", Value: w.CI.Step})
		setting = append(setting, VariableTraits(w.Getenv)...)
	}
	return Traits{Setting: setting, Command: w.portable(w.Command)}
}
