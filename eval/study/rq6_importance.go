package study

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/hybrid"
	"github.com/cisave/cisave/internal/cache"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

// rq6 ranks the votes and all features by information gain, and cisave's features by permutation importance.
func (a *analysis) rq6() report.Section {
	var gains, losses []projectColumn
	for voter, gate := range infer.Baselines {
		column := a.gainsOf(hybrid.VoteColumns()[voter])
		column.name = string(gate)
		gains = append(gains, column)
	}
	for i, group := range shuffledGroups() {
		values := eval.Values(a.measured, func(measured Measurements) float64 { return measured.Importance[i] })
		losses = append(losses, projectColumn{name: group.Name, format: report.Small, values: values})
	}
	groupCount := len(features.GateGroups())
	votes := a.rank(gains)
	allFeatures := a.rank(a.allGains())
	groups := a.rank(losses[:groupCount])
	singleFeatures := a.rank(losses[groupCount:])

	const groupsInFinding, featuresInChart = 3, 15
	const finding = "The votes by median information gain: %s. cisave's groups by the AUC lost in shuffling them: %s."
	return report.Section{
		Title:   "Which features matter most for whole builds?",
		Finding: fmt.Sprintf(finding, votes, groups[:groupsInFinding]),
		Notes: []string{
			"The paper finds Subsequent Failures far ahead (0.159), then Gligoric15 (0.0060), Jin20_Safe (0.0040), " +
				"Abdalkareem20 (0.0038), Abdalkareem19 (0.0034) and Machalica19 (0.0028).",
			"Gains are measured with every build run. cisave's features are shuffled within each held-out project, " +
				"so those that only tell projects apart lose nothing, and ones that are alike cover for each other.",
		},
		Charts: []report.Chart{
			votes.chart("rq6-gains", "Information gain of each vote", "Bits, in the median project"),
			allFeatures[:featuresInChart].chart("rq6-features", "The features that gain most",
				"Bits, in the median project"),
			groups.chart("rq6-permutation", "Permutation importance for cisave", "AUC lost, in the median project"),
		},
		Tables: []report.Table{
			votes.table("rq6_gains", "HybridBuildSkip's votes.", "Information gain"),
			a.projectTable("rq6_projects", "Each project's information gains.", gains),
			allFeatures.table("rq6_feature_gains", "Every feature, at its best single threshold.", "Information gain"),
			groups.table("rq6_permutation_groups", "cisave's groups of features, each shuffled as one.", "AUC lost"),
			singleFeatures.table("rq6_permutation", "cisave's single features.", "AUC lost"),
			a.projectTable("rq6_permutation_projects", fileOnly, losses),
		},
	}
}

func (a *analysis) gainsOf(feature string) projectColumn {
	values := eval.Values(a.measured, func(measured Measurements) float64 {
		if gain, isKnown := measured.Gains[feature]; isKnown {
			return gain
		}
		return math.NaN()
	})
	return projectColumn{name: feature, format: report.Small, values: values}
}

func (a *analysis) allGains() []projectColumn {
	names := Gains{}
	for _, measured := range a.measured {
		maps.Copy(names, measured.Gains)
	}
	var columns []projectColumn
	for _, name := range slices.Sorted(maps.Keys(names)) {
		columns = append(columns, a.gainsOf(name))
	}
	return columns
}

// measureImportance fills in the measurements' Importance.
func (f *fold) measureImportance() error {
	losses, err := cache.LoadOrCompute(f.cache, f.cacheKey("importance"), f.permutationImportances)
	if err != nil {
		return err
	}
	for i := range losses {
		f.measured[i].Importance = losses[i]
	}
	return nil
}

func (f *fold) permutationImportances() ([][]float64, error) {
	gate, err := f.gate(noAblation)
	if err != nil {
		return nil, err
	}
	measure := func(i int) []float64 {
		return permutationImportance(gate.Model, f.judged.GateSamples(f.heldOut[i]), f.options.Seed)
	}
	return eachHeldOut(f, measure), nil
}

// shuffledGroups lists the groups of the features of cisave's gate, and then each feature as a group of its own.
func shuffledGroups() []features.Group {
	groups := features.GateGroups()
	for _, column := range gateColumns() {
		groups = append(groups, features.Group{Name: column, Columns: []string{column}})
	}
	return groups
}

// permutationImportance returns, for each of shuffledGroups, the AUC that the gate loses on one project's samples
// when the group's values are shuffled among them.
func permutationImportance(gate *models.Model, samples []train.Sample, seed uint64) []float64 {
	random := rand.New(rand.NewPCG(seed, 0))
	intact := shuffledAUC(gate, samples, nil, random)
	var losses []float64
	for _, group := range shuffledGroups() {
		losses = append(losses, intact-shuffledAUC(gate, samples, group.Columns, random))
	}
	return losses
}

// shuffledAUC gives each sample another's values of the named features, and returns the gate's AUC on the result.
func shuffledAUC(gate *models.Model, samples []train.Sample, names []string, random *rand.Rand) float64 {
	var columns []int
	for _, name := range names {
		columns = append(columns, slices.Index(gate.Features(), name))
	}

	risks := make([]float64, len(samples))
	labels := make([]bool, len(samples))
	weights := make([]float64, len(samples))
	for i, other := range random.Perm(len(samples)) {
		row := slices.Clone(samples[i].Row)
		for _, column := range columns {
			row[column] = samples[other].Row[column]
		}
		risks[i] = gate.Predict(row)
		labels[i] = samples[i].Failed
		weights[i] = samples[i].Weight
	}
	return train.AUC(risks, labels, weights)
}
