package models

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Bound is a model that picks its features, by name, out of wider rows. It is safe for concurrent use.
type Bound struct {
	model *Model
	// columns holds, for each of the model's features, its index in a row.
	columns []int
	scaling Scaling
}

// Bind is like [Model.Bind], but the result also applies the member's scaling.
func (m *Member) Bind(columns []string) (Bound, error) {
	bound, err := m.Model.Bind(columns)
	bound.scaling = m.Scaling
	return bound, err
}

// Bind matches the model's features to the columns of the rows to come. It is an error if a feature is not among them.
func (m *Model) Bind(columns []string) (Bound, error) {
	if !m.Named() {
		return Bound{}, errors.New("the model has no feature names; train it on a DataFrame, not on a bare array")
	}

	bound := Bound{model: m}
	var unknown []string
	for _, name := range m.Features() {
		column := slices.Index(columns, name)
		if column < 0 {
			unknown = append(unknown, name)
		}
		bound.columns = append(bound.columns, column)
	}
	if len(unknown) > 0 {
		const remedy = "train it on feature columns only"
		return Bound{}, fmt.Errorf("the model needs %.200s, which cisave does not compute before a build; %s",
			strings.Join(unknown, ", "), remedy)
	}
	return bound, nil
}

// Uses reports whether the model reads the given column.
func (b Bound) Uses(column int) bool { return slices.Contains(b.columns, column) }

// Predict is like [Model.Predict], for a row with the columns that were given to Bind.
func (b Bound) Predict(row []float64) float64 {
	work := b.model.scratches.Get().(*scratch)
	defer b.model.scratches.Put(work)
	for feature, column := range b.columns {
		work.row[feature] = row[column]
	}
	return b.scaling.Apply(b.model.predict(work))
}

// Explanation says how a model has come to a risk.
type Explanation struct {
	// Features has one entry for each that the model reads, in the model's order.
	Features []Contribution `json:"features"`
	// Expected and the features' contributions add up to the sum of the trees. It is nil if they are unknown.
	Expected *float64 `json:"expected_value"`
	// Unscaled is the model's own probability, before any [Scaling].
	Unscaled float64 `json:"model_risk"`
}

// Contribution is one feature's part in a risk. [Model.Contributions] describes it.
type Contribution struct {
	Name string `json:"name"`
	// Value is nil if it is missing.
	Value        *float64 `json:"value"`
	Contribution *float64 `json:"contribution"`
}

// Explain takes a row as Predict does.
func (b Bound) Explain(row []float64) *Explanation {
	values := make([]float64, len(b.columns))
	for i, column := range b.columns {
		values[i] = row[column]
	}
	explanation := &Explanation{Unscaled: b.model.Predict(values)}
	contributions := b.model.Contributions(values)
	for i, name := range b.model.Features() {
		feature := Contribution{Name: name}
		if !math.IsNaN(values[i]) {
			feature.Value = &values[i]
		}
		if contributions != nil {
			feature.Contribution = &contributions[i]
			explanation.Expected = &contributions[len(values)]
		}
		explanation.Features = append(explanation.Features, feature)
	}
	return explanation
}
