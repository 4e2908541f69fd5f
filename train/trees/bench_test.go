package trees

import (
	"testing"

	"github.com/cisave/cisave/internal/testenv"
)

const (
	benchRows     = 170_000
	benchFeatures = 40
	benchTrees    = 10
)

func BenchmarkForest(b *testing.B) {
	data := noisyData(benchRows, benchFeatures)
	settings := DefaultForest()
	settings.Trees = benchTrees
	for b.Loop() {
		testenv.Must(settings.Fit(data))(b)
	}
}

func BenchmarkBoost(b *testing.B) {
	data := noisyData(benchRows, benchFeatures)
	settings := DefaultBoost()
	settings.Trees = benchTrees
	for b.Loop() {
		testenv.Must(settings.Fit(data))(b)
	}
}
