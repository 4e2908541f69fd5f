package study

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/train"
)

// Gains holds the information gain in one project, in bits, of each column of the feature table, the votes among them.
type Gains map[string]float64

// measureGains fills in the measurements' Gains.
func (f *fold) measureGains() error {
	note := func(measured *Measurements, gains Gains) { measured.Gains = gains }
	return measureWithEngine(f, "gains", train.Parts{Stack: true}, gainsIn, note)
}

// gainsIn has every build run, so that no gain depends on a threshold.
func gainsIn(engine *infer.Engine, project *datasets.Project) Gains {
	ownColumns := datasets.OwnColumns([]*datasets.Project{project})
	names := append(engine.Voters().Columns(), ownColumns...)
	columns := make([][]float64, len(names))
	var failed []bool
	replay.Walk(project, func(build int, request infer.Request, history *features.History) {
		if !infer.Judgeable(request.Change) {
			return
		}
		failed = append(failed, project.Builds[build].Failed)
		row := engine.Voters().Examine(request.Change).FeatureRow(request.Build(), history)
		for i, value := range request.Own.AppendTo(row, ownColumns) {
			columns[i] = append(columns[i], value)
		}
	})

	gains := Gains{}
	for i, name := range names {
		gains[name] = informationGain(columns[i], failed)
	}
	return gains
}

// informationGain returns the bits that the best single threshold on a feature tells of a build's outcome.
// Missing values join whichever side gives more. So every feature gets one split, as a vote does.
// The result is NaN if all builds end alike.
func informationGain(values []float64, failed []bool) float64 {
	var all, missing outcomes
	var known []float64
	var knownFailed []bool
	for i, value := range values {
		all.add(failed[i])
		if math.IsNaN(value) {
			missing.add(failed[i])
		} else {
			known = append(known, value)
			knownFailed = append(knownFailed, failed[i])
		}
	}
	if all.passed == 0 || all.failed == 0 {
		return math.NaN()
	}
	bitsAfter := func(side outcomes) float64 {
		return side.bits() + outcomes{passed: all.passed - side.passed, failed: all.failed - side.failed}.bits()
	}

	stat.SortWeightedLabeled(known, knownFailed, nil)
	var below outcomes
	belowAndMissing := missing
	least := all.bits()
	for i, value := range known {
		below.add(knownFailed[i])
		belowAndMissing.add(knownFailed[i])
		if i == len(known)-1 || known[i+1] != value {
			least = min(least, bitsAfter(below), bitsAfter(belowAndMissing))
		}
	}
	return (all.bits() - least) / all.builds()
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
