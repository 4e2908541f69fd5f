package models

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/dmitryikh/leaves"
)

// MaxFileBytes is the size above which a model file is refused.
const MaxFileBytes = 512 << 20

// Model scores rows with an ensemble. It is safe for concurrent use.
type Model struct {
	ensemble *Ensemble
	engine   *leaves.Ensemble
}

// New checks an ensemble and prepares it for scoring. The caller must not change it afterwards.
func New(ensemble *Ensemble) (*Model, error) {
	if err := ensemble.validate(); err != nil {
		return nil, damaged(err)
	}
	// leaves stops at version 3, and at an equals sign in a feature name.
	text := ensemble.text("v3", positionalNames(len(ensemble.Features)))
	engine, err := leaves.LGEnsembleFromReader(bufio.NewReader(bytes.NewReader(text)), false)
	if err != nil {
		return nil, damaged(err)
	}
	return &Model{ensemble: ensemble, engine: engine}, nil
}

// Certain returns a model that always predicts 1. It panics without features.
func Certain(features []string) *Model {
	model, err := New(&Ensemble{Features: features, Average: true, Trees: []Tree{{Leaves: []float64{1}}}})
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

// Parse reads a LightGBM text model or an XGBoost JSON model.
func Parse(content []byte) (*Model, error) {
	content = bytes.TrimSpace(bytes.TrimPrefix(content, []byte("\ufeff")))
	firstLine, _, _ := bytes.Cut(content, []byte("\n"))
	var ensemble *Ensemble
	var err error
	switch {
	case len(content) == 0:
		err = errors.New("the file is empty; save the model again")
	case string(bytes.TrimSpace(firstLine)) == "tree":
		ensemble, err = parseLightGBM(string(content))
	case content[0] == '{' && bytes.IndexByte(content, 0) < 0: // UBJSON starts with a brace too.
		ensemble, err = parseXGBoost(content)
	default:
		err = errors.New("this is neither LightGBM text nor XGBoost JSON (pickles, UBJSON and binary models are not read); " +
			`write one with save_model("model.txt") in LightGBM or save_model("model.json") in XGBoost`)
	}
	if err != nil {
		return nil, err
	}
	return New(ensemble)
}

// Load is Parse for a file.
func Load(path string) (*Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > MaxFileBytes {
		return nil, fmt.Errorf("%s: a model may have at most %d MiB; train fewer or smaller trees", path, MaxFileBytes>>20)
	}
	content, err := io.ReadAll(io.LimitReader(file, MaxFileBytes))
	if err != nil {
		return nil, err
	}
	model, err := Parse(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return model, nil
}

// Features returns the names of a row's values, in order.
func (m *Model) Features() []string { return m.ensemble.Features }

// Named reports whether the features have real names, rather than the
// placeholders that training on a bare array leaves.
func (m *Model) Named() bool {
	return !slices.Equal(m.Features(), positionalNames(len(m.Features())))
}

// Text returns the model as LightGBM text.
func (m *Model) Text() []byte { return m.ensemble.Text() }

// MarshalBinary implements encoding.BinaryMarshaler, as Text.
func (m *Model) MarshalBinary() ([]byte, error) { return m.Text(), nil }

// UnmarshalBinary implements encoding.BinaryUnmarshaler.
func (m *Model) UnmarshalBinary(text []byte) error {
	parsed, err := Parse(text)
	if err == nil {
		*m = *parsed
	}
	return err
}

func positionalNames(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = "Column_" + strconv.Itoa(i)
	}
	return names
}

// lightGBMZero is the magnitude up to which LightGBM reads a value as zero.
const lightGBMZero = float64(float32(1e-35))

// Predict returns the probability of the positive class. NaN is a missing
// value. It panics if the row does not have one value for each feature.
func (m *Model) Predict(row []float64) float64 {
	if len(row) != len(m.Features()) {
		panic("models: the row does not match the features")
	}
	return m.predict(append(make([]float64, 0, len(row)+1), row...))
}

// predict may overwrite values, and needs one spare slot after them.
func (m *Model) predict(values []float64) float64 {
	if !m.ensemble.ExactZero {
		for i, value := range values {
			if math.Abs(value) <= lightGBMZero {
				values[i] = 0
			}
		}
	}
	raw := values[len(values) : len(values)+1]
	if err := m.engine.Predict(values, 0, raw); err != nil {
		panic("models: " + err.Error()) // Only a short row can cause it.
	}
	if m.ensemble.Sigmoid == 0 {
		return min(raw[0], 1) // Averaging can overshoot by a rounding error.
	}
	return 1 / (1 + math.Exp(-m.ensemble.Sigmoid*raw[0]))
}

// Bound is a model that picks its features, by name, out of wider rows.
type Bound struct {
	model   *Model
	columns []int
}

// Bind matches the model's features to the columns of the rows to come.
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
		return Bound{}, fmt.Errorf("the model needs %.200s, which cisave does not compute before a build; train it on feature columns only", strings.Join(unknown, ", "))
	}
	return bound, nil
}

// Uses reports whether the model reads the given column.
func (b Bound) Uses(column int) bool { return slices.Contains(b.columns, column) }

// Predict is Model.Predict for a row with the columns given to Bind.
func (b Bound) Predict(row []float64) float64 {
	room := spareRows.Get().(*[]float64)
	defer spareRows.Put(room)
	*room = slices.Grow((*room)[:0], len(b.columns)+1)
	for _, column := range b.columns {
		*room = append(*room, row[column])
	}
	return b.model.predict(*room)
}

var spareRows = sync.Pool{New: func() any { return new([]float64) }}
