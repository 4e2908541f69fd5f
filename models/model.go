package models

import (
	"math"
	"slices"
	"strconv"
	"sync"
)

// Model scores rows with an ensemble. It is safe for concurrent use.
type Model struct {
	ensemble *Ensemble
	scorer   *scorer
	// scratches saves allocating for each row. A replay scores millions.
	scratches *sync.Pool
}

// New checks an ensemble and prepares it for scoring. The caller must not change the ensemble afterwards.
func New(ensemble *Ensemble) (*Model, error) {
	if err := ensemble.validate(); err != nil {
		return nil, damagedModel(err)
	}
	scorer := newScorer(ensemble)
	scratches := &sync.Pool{New: func() any { return scorer.newScratch(len(ensemble.Features)) }}
	return &Model{ensemble: ensemble, scorer: scorer, scratches: scratches}, nil
}

// Certain returns a model that predicts 1 for every row. It panics if there are no features.
func Certain(features []string) *Model {
	oneLeaf := Tree{Leaves: []float64{1}}
	model, err := New(&Ensemble{Features: features, Trees: []Tree{oneLeaf}, Average: true})
	if err != nil {
		panic("models: " + err.Error())
	}
	return model
}

// FirstTrees returns the model that boosting had reached after at most count trees.
func (m *Model) FirstTrees(count int) (*Model, error) {
	shorter := *m.ensemble
	shorter.Trees = shorter.Trees[:min(count, len(shorter.Trees))]
	return New(&shorter)
}

// Features returns the names of a row's values, in order.
func (m *Model) Features() []string { return m.ensemble.Features }

// Named reports whether the features have real names, and not the placeholders that training on a bare array leaves.
func (m *Model) Named() bool {
	return !slices.Equal(m.Features(), placeholderNames(len(m.Features())))
}

// placeholderNames returns the names that LightGBM gives to the columns of a bare array.
func placeholderNames(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = "Column_" + strconv.Itoa(i)
	}
	return names
}

// Text returns the model as LightGBM text.
func (m *Model) Text() []byte { return m.ensemble.Text() }

// MarshalBinary implements encoding.BinaryMarshaler. It returns the same as Text.
func (m *Model) MarshalBinary() ([]byte, error) { return m.Text(), nil }

// UnmarshalBinary implements encoding.BinaryUnmarshaler.
func (m *Model) UnmarshalBinary(text []byte) error {
	parsed, err := Parse(text)
	if err != nil {
		return err
	}
	*m = *parsed
	return nil
}

// Predict returns the probability of the positive class. NaN stands for a missing value.
// It panics if the row does not have one value for each feature.
func (m *Model) Predict(row []float64) float64 {
	if len(row) != len(m.Features()) {
		panic("models: the row does not match the features")
	}
	work := m.scratches.Get().(*scratch)
	defer m.scratches.Put(work)
	copy(work.row, row)
	return m.predict(work)
}

// lightGBMZero is the magnitude up to which LightGBM reads a value as zero.
const lightGBMZero = float64(float32(1e-35))

func (m *Model) roundToZero(values []float64) {
	if m.ensemble.ExactZero {
		return
	}
	for i, value := range values {
		if math.Abs(value) <= lightGBMZero {
			values[i] = 0
		}
	}
}

// predict scores work.row, and may change it.
func (m *Model) predict(work *scratch) float64 {
	m.roundToZero(work.row)
	raw := m.scorer.sum(work)
	if m.ensemble.Sigmoid == 0 {
		// An average of probabilities can overshoot by a rounding error.
		return min(raw, 1)
	}
	return 1 / (1 + math.Exp(-m.ensemble.Sigmoid*raw))
}
