package study

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/hybrid"
	"github.com/cisave/cisave/train"
	"github.com/cisave/cisave/train/classic"
)

// learner is a way to weigh the six votes, which RQ4 tries in place of HybridCISave's random forest.
type learner struct {
	name infer.Gate
	// fit is nil for the majority vote, which learns nothing.
	fit classic.Learner
}

var learners = []learner{
	{name: "adaboost", fit: classic.AdaBoost},
	{name: "perceptron", fit: classic.Perceptron},
	{name: "logistic", fit: classic.Logistic},
	{name: "majority_vote"},
}

const (
	// papersHighestThreshold ends the paper's sweep, which goes up from zero in thousandths.
	papersHighestThreshold = 0.1
	// highestLearnerThreshold ends a learner's sweep. It goes beyond the paper's, since all of AdaBoost's outputs do.
	highestLearnerThreshold = 0.6
)

// thresholds returns the paper's, and coarser ones beyond them.
func (l learner) thresholds() []float64 {
	if l.fit == nil {
		return []float64{0.5} // The build runs on a tie.
	}
	var thresholds []float64
	for thousandths := 0; thousandths <= 1000*highestLearnerThreshold; thousandths++ {
		if thousandths <= 1000*papersHighestThreshold || thousandths%5 == 0 {
			thresholds = append(thresholds, float64(thousandths)/1000)
		}
	}
	return thresholds
}

// rival fits the learner on the votes of the training builds, and returns it as a gate.
func (l learner) rival(counts train.VoteCounts, seed uint64) infer.Rival {
	// There are only 64 patterns of votes, so each one's risk is worked out in advance.
	model := l.model(counts, seed)
	var risks [hybrid.VotePatterns]float64
	for pattern := range risks {
		votes := hybrid.VotesOf(pattern)
		risks[pattern] = model(votes[:])
	}

	risk := func(situation *infer.Situation) float64 {
		pattern, known := situation.Votes().Pattern()
		if !known {
			return math.NaN()
		}
		return risks[pattern]
	}
	return infer.Rival{Risk: risk}
}

// model returns a function from votes to a risk. If no training build passed, or none failed, the risk is always 1.
func (l learner) model(counts train.VoteCounts, seed uint64) func(votes []float64) float64 {
	if l.fit == nil {
		return func(votes []float64) float64 { return stat.Mean(votes, nil) }
	}
	var table classic.Table
	for pattern, count := range counts {
		votes := hybrid.VotesOf(pattern)
		table.Add(votes[:], false, count.Passed)
		table.Add(votes[:], true, count.Failed)
	}
	if !slices.Contains(table.Labels, true) || !slices.Contains(table.Labels, false) {
		return func([]float64) float64 { return 1 }
	}
	return l.fit(table, seed)
}
