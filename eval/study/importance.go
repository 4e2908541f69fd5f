package study

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

// voteGains holds the information gain of each vote.
type voteGains [len(infer.Baselines)]float64

// outcomes counts the builds that passed, and that failed.
type outcomes [2]float64

func (o outcomes) builds() float64 { return o[0] + o[1] }

// bits is the entropy of all the builds together.
func (o outcomes) bits() float64 {
	if o.builds() == 0 {
		return 0
	}
	return o.builds() * stat.Entropy([]float64{o[0] / o.builds(), o[1] / o.builds()}) / math.Ln2
}

// informationGain is the bits of a build's outcome that a vote gives away. It is undefined if all builds end alike.
func informationGain(skip, run outcomes) float64 {
	all := outcomes{skip[0] + run[0], skip[1] + run[1]}
	if all[0] == 0 || all[1] == 0 {
		return math.NaN()
	}
	return max(0, all.bits()-skip.bits()-run.bits()) / all.builds()
}

// gainsOfVotes has every build run, so that no vote's gain depends on a threshold.
func gainsOfVotes(engine *infer.Engine, project *datasets.Project) (gains voteGains) {
	var counts [len(gains)][2]outcomes
	replay.Walk(project, func(build int, request infer.Request, history *features.History) {
		if !infer.Judgeable(request.Change) {
			return
		}
		for v, vote := range engine.Voters().Examine(request.Change).Votes(request.Build(), history) {
			counts[v][int(features.Bit(vote != 0))][int(features.Bit(project.Builds[build].Failed))]++
		}
	})
	for v := range gains {
		gains[v] = informationGain(counts[v][0], counts[v][1])
	}
	return gains
}

// shuffled lists the gate's groups, and then each column alone.
func shuffled() []features.Group {
	groups := features.GateGroups()
	for _, column := range gateColumns() {
		groups = append(groups, features.Group{Name: column, Columns: []string{column}})
	}
	return groups
}

// permutationImportance returns the AUC that the gate loses on one project's samples when each of shuffled is.
func permutationImportance(gate *models.Model, samples []train.Sample, seed uint64) (losses []float64) {
	labels := make([]bool, len(samples))
	weights := make([]float64, len(samples))
	risks := make([]float64, len(samples))
	for i, sample := range samples {
		labels[i] = sample.Failed
		weights[i] = sample.Weight
	}
	random := rand.New(rand.NewPCG(seed, 0))
	auc := func(group features.Group) float64 {
		var columns []int
		for _, name := range group.Columns {
			columns = append(columns, slices.Index(gate.Features(), name))
		}
		for i, other := range random.Perm(len(samples)) {
			row := slices.Clone(samples[i].Row)
			for _, column := range columns {
				row[column] = samples[other].Row[column]
			}
			risks[i] = gate.Predict(row)
		}
		return train.AUC(risks, labels, weights)
	}
	whole := auc(features.Group{})
	for _, group := range shuffled() {
		losses = append(losses, whole-auc(group))
	}
	return losses
}

func (e evidence) rq6() report.Section {
	var gains, losses []projectColumn
	for v, technique := range infer.Baselines {
		gains = append(gains, projectColumn{string(technique), report.Small, each(e.measured, func(m Measurements) float64 { return m.Gains[v] })})
	}
	for g, group := range shuffled() {
		losses = append(losses, projectColumn{group.Name, report.Small, each(e.measured, func(m Measurements) float64 { return m.Importance[g] })})
	}
	groupCount := len(features.GateGroups())
	votes := e.rank(gains)
	groups := e.rank(losses[:groupCount])
	columns := e.rank(losses[groupCount:])
	const named = 3
	return report.Section{
		Title:   "Which features matter most for whole builds?",
		Finding: fmt.Sprintf("The votes by median information gain: %s. cisave's groups by the AUC lost in shuffling them: %s.", votes, groups[:named]),
		Notes: []string{
			"The paper finds Subsequent Failures far ahead (0.159), then Gligoric15 (0.0060), Jin20_Safe (0.0040), Abdalkareem20 (0.0038), Abdalkareem19 (0.0034) and Machalica19 (0.0028).",
			"Gains are measured with every build run. cisave's features are shuffled within each held-out project, so those that only tell projects apart lose nothing, and ones that are alike cover for each other.",
		},
		Charts: []report.Chart{votes.chart("rq6-gains", "Information gain of each vote", "Bits, in the median project"), groups.chart("rq6-permutation", "Permutation importance for cisave", "AUC lost, in the median project")},
		Tables: []report.Table{
			votes.table("rq6_gains", "HybridBuildSkip's votes.", "Information gain"), e.byProject("rq6_projects", "Each project's information gains.", gains),
			groups.table("rq6_permutation_groups", "cisave's groups of features, each shuffled as one.", "AUC lost"), columns.table("rq6_permutation", "cisave's single features.", "AUC lost"),
			e.byProject("rq6_permutation_projects", "", losses),
		},
	}
}
