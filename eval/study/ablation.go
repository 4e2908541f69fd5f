package study

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cisave/cisave/eval/rivals"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/hybrid"
)

// Ablation is a set of features to do without. Every technique that learns from any of them is fitted again, and is
// compared with itself. [ParseAblation] makes one.
type Ablation struct {
	// Name is a part of the names of the ablated techniques. It must not be empty.
	Name    string
	Columns []string
	// Rules are those that HybridTestSkip does without.
	Rules hybrid.TestRules
}

// noAblation drops nothing.
var noAblation = Ablation{}

// testSelectionGroup holds the votes of the techniques that select tests.
const testSelectionGroup = "test_selection"

// papersAblation turns HybridBuildSkip into what the paper calls HybridBuildSkip-Base.
func papersAblation() Ablation { return ablationOf(testSelectionGroup) }

// featureGroups returns the sets of features that can be dropped by one name.
func featureGroups() []features.Group {
	// The voters that select builds come before those that select tests.
	votes := hybrid.VoteColumns()
	voteGroups := []features.Group{
		{Name: "build_selection", Columns: votes[:hybrid.Gligoric15]},
		{Name: testSelectionGroup, Columns: votes[hybrid.Gligoric15:]},
	}
	return slices.Concat(voteGroups, features.StackGroups(), features.GateGroups())
}

// Groups lists the names that stand for several features.
func Groups() []string {
	var names []string
	for _, group := range featureGroups() {
		names = append(names, group.Name)
	}
	return names
}

// gateColumns returns the features of cisave's own gate.
func gateColumns() []string {
	columns, _ := features.GateColumns()
	return columns
}

// voterColumns returns the features of those of HybridCISave's voters that a study trains.
func voterColumns() []string {
	return slices.Concat(features.Jin20Columns(), features.Machalica19Columns())
}

// ParseAblation reads a list, parted by commas, of features, [Groups], voters and rules of HybridTestSkip.
// It ignores case and spaces. A name that no trained technique reads is an error.
func ParseAblation(list string) (Ablation, error) {
	normalised := strings.ToLower(strings.ReplaceAll(list, " ", ""))
	names := strings.Split(normalised, ",")

	var ablation Ablation
	for _, name := range names {
		part := ablationOf(name)
		if len(part.changedGates()) == 0 {
			return Ablation{}, unknownFeatureError(name)
		}
		ablation.Columns = append(ablation.Columns, part.Columns...)
		ablation.Rules |= part.Rules
	}
	slices.Sort(names)
	ablation.Name = strings.Join(slices.Compact(names), "+")
	return ablation, nil
}

// ablationOf returns the ablation that drops whatever has the name. If nothing has, it changes no gate.
func ablationOf(name string) Ablation {
	ablation := Ablation{Name: name, Columns: []string{name, "vote_" + name}}
	for _, group := range featureGroups() {
		if group.Name == name {
			ablation.Columns = group.Columns
		}
	}
	for bit, rule := range hybrid.TestRuleNames {
		if rule == name {
			ablation.Rules = 1 << bit
		}
	}
	return ablation
}

func unknownFeatureError(name string) error {
	if slices.Contains(features.Abdalkareem20Columns(nil), name) {
		const format = "only the embedded models of [ci skip] commits read %q, and a study does not train those; " +
			"drop %s as a whole"
		return fmt.Errorf(format, name, infer.GateAbdalkareem20)
	}
	const format = "there is no feature %q; name a column of `cisave-lab features`, one of %v, %s, or a group: %v"
	return fmt.Errorf(format, name, infer.Baselines, infer.StrategyHerzig15, Groups())
}

func (a Ablation) dropsAny(columns []string) bool {
	return slices.ContainsFunc(columns, func(column string) bool { return slices.Contains(a.Columns, column) })
}

// changesStack reports whether the ablation changes any of HybridCISave's models.
func (a Ablation) changesStack() bool {
	return a.dropsAny(hybrid.VoteColumns()) || a.dropsAny(voterColumns())
}

// changedGates lists the techniques that the ablation changes.
func (a Ablation) changedGates() []infer.Gate {
	var changed []infer.Gate
	if a.dropsAny(gateColumns()) {
		changed = append(changed, infer.GateCISave)
	}
	if a.Rules != 0 || a.changesStack() {
		changed = append(changed, infer.GateHybridCISave)
	}
	for _, name := range rivals.Names() {
		rival, _ := rivals.Named(name)
		if a.dropsAny(rival.Columns) {
			changed = append(changed, name)
		}
	}
	return changed
}
