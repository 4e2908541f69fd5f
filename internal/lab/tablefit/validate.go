package tablefit

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
	"github.com/cisave/cisave/train/trees"
)

// Validation is the score of a second model, fitted without the rows that it is scored on.
type Validation struct {
	Rows int
	// Projects counts those that the rows are all of. It is zero if the rows were drawn one by one.
	Projects     int
	AUC, LogLoss float64
}

// validate returns nil if either part of the table lacks a class.
func (t *labelledRows) validate(learner trees.Learner, share float64, seed uint64) (*Validation, error) {
	isHeldOut, projects := t.holdOut(share, rand.New(rand.NewPCG(seed, 0)))
	row := make([]float64, len(t.features))
	rowAt := func(i int) []float64 {
		for feature, column := range t.columns {
			row[feature] = column[i]
		}
		return row
	}
	data := trees.NewData(t.features)
	data.Grow(len(t.labels))
	for i, label := range t.labels {
		if !isHeldOut[i] {
			data.Add(rowAt(i), label, t.weights[i])
		}
	}
	if !data.HasBothClasses() {
		return nil, nil
	}
	ensemble, err := learner.Fit(data)
	if err != nil {
		return nil, err
	}
	model, err := models.New(ensemble)
	if err != nil {
		return nil, err
	}

	var risks, weights []float64
	var labels []bool
	var loss, totalWeight float64
	for i, label := range t.labels {
		if isHeldOut[i] && t.weights[i] > 0 {
			risk := model.Predict(rowAt(i))
			risks = append(risks, risk)
			labels = append(labels, label)
			weights = append(weights, t.weights[i])
			loss += t.weights[i] * train.LogLoss(risk, label)
			totalWeight += t.weights[i]
		}
	}
	auc := train.AUC(risks, labels, weights)
	if math.IsNaN(auc) {
		return nil, nil
	}
	return &Validation{Rows: len(risks), Projects: projects, AUC: auc, LogLoss: loss / totalWeight}, nil
}

// holdOut draws whole projects if there are several, since the rows of one project give each other away.
func (t *labelledRows) holdOut(share float64, random *rand.Rand) (isHeldOut []bool, projects int) {
	isHeldOut = make([]bool, len(t.labels))
	names := slices.Compact(slices.Sorted(slices.Values(t.projects)))
	if len(names) < 2 {
		for i := range isHeldOut {
			isHeldOut[i] = random.Float64() < share
		}
		return isHeldOut, 0
	}

	projects = max(1, int(share*float64(len(names))))
	isDrawn := map[string]bool{}
	for _, place := range random.Perm(len(names))[:projects] {
		isDrawn[names[place]] = true
	}
	for i, project := range t.projects {
		isHeldOut[i] = isDrawn[project]
	}
	return isHeldOut, projects
}
