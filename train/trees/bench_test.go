package trees

import (
	"testing"

	"github.com/cisave/cisave/internal/testenv"
)

const benchRows, benchFeatures, benchTrees = 170_000, 40, 10

func BenchmarkForest(b *testing.B) {
	data := noisy(benchRows, benchFeatures)
	for b.Loop() {
		testenv.Must(ForestSettings{Trees: benchTrees, MinLeafRows: 1}.Fit(data))(b)
	}
}

func BenchmarkBoost(b *testing.B) {
	data := noisy(benchRows, benchFeatures)
	settings := DefaultBoost()
	settings.Trees = benchTrees
	for b.Loop() {
		testenv.Must(settings.Fit(data))(b)
	}
}
