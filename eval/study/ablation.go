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

// Ablation is some features, which every technique that learns from any of them is fitted without.
type Ablation struct {
	Name    string
	Columns []string
	// Rules are those that HybridTestSkip goes without.
	Rules hybrid.TestRules
}

// base makes the paper's HybridBuildSkip-Base.
const base = "test_selection"

func groups() []features.Group {
	const buildSelectors = 4
	votes := hybrid.VoteColumns()
	return slices.Concat([]features.Group{{Name: "build_selection", Columns: votes[:buildSelectors]}, {Name: base, Columns: votes[buildSelectors:]}}, features.StackGroups(), features.GateGroups())
}

// Groups lists the names that stand for several features.
func Groups() (names []string) {
	for _, group := range groups() {
		names = append(names, group.Name)
	}
	return names
}

func gateColumns() []string {
	columns, _ := features.GateColumns()
	return columns
}

func voterColumns() []string {
	return append(features.Jin20Columns(), features.Machalica19Columns()...)
}

// ParseAblation reads the names of features, groups and voting techniques, parted by commas.
func ParseAblation(list string) (Ablation, error) {
	var a Ablation
	names := strings.Split(strings.ToLower(strings.ReplaceAll(list, " ", "")), ",")
	for _, name := range names {
		one := Ablation{Columns: []string{name, "vote_" + name}}
		for _, group := range groups() {
			if group.Name == name {
				one.Columns = group.Columns
			}
		}
		if bit := slices.Index(hybrid.TestRuleNames[:], name); bit >= 0 {
			one.Rules = 1 << bit
		}
		if len(one.techniques()) == 0 && slices.Contains(features.Abdalkareem20Columns(nil), name) {
			return a, fmt.Errorf("only the embedded models of [ci skip] commits read %q, and a study does not train those; drop %s as a whole", name, infer.GateAbdalkareem20)
		} else if len(one.techniques()) == 0 {
			return a, fmt.Errorf("there is no feature %q; name a column of `cisave-lab features`, one of %v, %s, or a group: %v", name, infer.Baselines, infer.StrategyHerzig15, Groups())
		}
		a.Columns = append(a.Columns, one.Columns...)
		a.Rules = a.Rules | one.Rules
	}
	slices.Sort(names)
	a.Name = strings.Join(slices.Compact(names), "+")
	return a, nil
}

func (a Ablation) drops(columns []string) bool {
	return slices.ContainsFunc(columns, func(column string) bool { return slices.Contains(a.Columns, column) })
}

// techniques lists those that the ablation changes.
func (a Ablation) techniques() (changed []infer.Gate) {
	if a.drops(gateColumns()) {
		changed = append(changed, infer.GateCISave)
	}
	if a.Rules != 0 || a.drops(hybrid.VoteColumns()) || a.drops(voterColumns()) {
		changed = append(changed, infer.GateHybridCISave)
	}
	for _, name := range rivals.Names() {
		if rival, _ := rivals.Named(name); a.drops(rival.Columns) {
			changed = append(changed, name)
		}
	}
	return changed
}
