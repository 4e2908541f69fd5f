// Package enginetest makes engines for the tests of infer and its subpackages.
package enginetest

import (
	"testing"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/models"
)

// Default returns an engine with the embedded bundle.
func Default(t testing.TB) *infer.Engine {
	t.Helper()
	return Of(t, DefaultBundle(t))
}

// Simple returns an engine whose answers can be worked out by hand. It gives a test a risk of 0.4 if that has ever
// failed, and otherwise 0.1. Its Machalica19 runs the tests that failed in the last week.
func Simple(t testing.TB) *infer.Engine {
	t.Helper()
	bundle := DefaultBundle(t)
	bundle.TestRisk = stepModel(t, "test_failures", 0.1, 0.4)
	bundle.TestRisk.Training = &models.Training{}
	bundle.Machalica19 = stepModel(t, "failure_rate_7d", 0, 1)
	return Of(t, bundle)
}

// DefaultBundle returns a copy of the embedded bundle.
func DefaultBundle(t testing.TB) *models.Bundle {
	t.Helper()
	bundle, err := models.Open(models.DefaultBundle)
	if err != nil {
		t.Fatal(err)
	}
	return bundle
}

// Of returns the engine of a bundle.
func Of(t testing.TB, bundle *models.Bundle) *infer.Engine {
	t.Helper()
	engine, err := infer.NewEngine(bundle)
	if err != nil {
		t.Fatal(err)
	}
	return engine
}

// stepModel gives the low risk while a feature is zero or missing, and the high one above that.
func stepModel(t testing.TB, feature string, low, high float64) models.Member {
	t.Helper()
	split := models.Split{Missing: models.MissingNaN, MissingLeft: true, Left: models.Leaf(0), Right: models.Leaf(1)}
	tree := models.Tree{Splits: []models.Split{split}, Leaves: []float64{low, high}}
	model, err := models.New(&models.Ensemble{Features: []string{feature}, Average: true, Trees: []models.Tree{tree}})
	if err != nil {
		t.Fatal(err)
	}
	return models.Member{Model: model, Threshold: (low + high) / 2}
}
