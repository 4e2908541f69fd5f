package study

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/hybrid"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/cache"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

// rq6 ranks HybridCISave's votes by their information gain, and cisave's features by their permutation importance.
func (a *analysis) rq6() report.Section {
	var gains, losses []projectColumn
	for voter, gate := range infer.Baselines {
		values := eval.Values(a.measured, func(measured Measurements) float64 { return measured.VoteGains[voter] })
		gains = append(gains, projectColumn{name: string(gate), format: report.Small, values: values})
	}
	for i, group := range shuffledGroups() {
		values := eval.Values(a.measured, func(measured Measurements) float64 { return measured.Importance[i] })
		losses = append(losses, projectColumn{name: group.Name, format: report.Small, values: values})
	}
	groupCount := len(features.GateGroups())
	votes := a.rank(gains)
	groups := a.rank(losses[:groupCount])
	singleFeatures := a.rank(losses[groupCount:])

	const groupsInFinding = 3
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
			groups.chart("rq6-permutation", "Permutation importance for cisave", "AUC lost, in the median project"),
		},
		Tables: []report.Table{
			votes.table("rq6_gains", "HybridBuildSkip's votes.", "Information gain"),
			a.projectTable("rq6_projects", "Each project's information gains.", gains),
			groups.table("rq6_permutation_groups", "cisave's groups of features, each shuffled as one.", "AUC lost"),
			singleFeatures.table("rq6_permutation", "cisave's single features.", "AUC lost"),
			a.projectTable("rq6_permutation_projects", fileOnly, losses),
		},
	}
}

// VoteGains holds the information gain of each of HybridCISave's votes in one project, in bits.
type VoteGains [hybrid.VoterCount]float64

// measureVoteGains fills in the measurements' VoteGains.
func (f *fold) measureVoteGains() error {
	note := func(measured *Measurements, gains VoteGains) { measured.VoteGains = gains }
	return measureWithEngine(f, "gains", train.Parts{Stack: true}, voteGainsIn, note)
}

// voteGainsIn has every build run, so that no vote's gain depends on a threshold.
func voteGainsIn(engine *infer.Engine, project *datasets.Project) VoteGains {
	var votedToSkip, votedToRun [hybrid.VoterCount]outcomes
	replay.Walk(project, func(build int, request infer.Request, history *features.History) {
		if !infer.Judgeable(request.Change) {
			return
		}
		failed := project.Builds[build].Failed
		for voter, vote := range engine.Voters().Examine(request.Change).Votes(request.Build(), history) {
			if vote == 0 {
				votedToSkip[voter].add(failed)
			} else {
				votedToRun[voter].add(failed)
			}
		}
	})

	var gains VoteGains
	for voter := range gains {
		gains[voter] = informationGain(votedToSkip[voter], votedToRun[voter])
	}
	return gains
}

// outcomes counts builds.
type outcomes struct{ passed, failed float64 }

func (o *outcomes) add(failed bool) {
	if failed {
		o.failed++
	} else {
		o.passed++
	}
}

func (o outcomes) builds() float64 { return o.passed + o.failed }

// bits returns the entropy of one build's outcome, times the number of builds.
func (o outcomes) bits() float64 {
	builds := o.builds()
	if builds == 0 {
		return 0
	}
	return builds * stat.Entropy([]float64{o.passed / builds, o.failed / builds}) / math.Ln2
}

// informationGain returns the bits that a vote tells of a build's outcome. It is NaN if all builds end alike.
func informationGain(votedToSkip, votedToRun outcomes) float64 {
	all := outcomes{passed: votedToSkip.passed + votedToRun.passed, failed: votedToSkip.failed + votedToRun.failed}
	if all.passed == 0 || all.failed == 0 {
		return math.NaN()
	}
	return max(0, all.bits()-votedToSkip.bits()-votedToRun.bits()) / all.builds()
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
		return permutationImportance(gate.Member.Model, f.judged.GateSamples(f.heldOut[i]), f.options.Seed)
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
