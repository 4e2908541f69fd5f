package trees

import (
	"testing"

	"github.com/sjwhitworth/golearn/base"
	"github.com/sjwhitworth/golearn/meta"
	golearntrees "github.com/sjwhitworth/golearn/trees"

	"github.com/cisave/cisave/internal/testenv"
)

// The table is small because golearn could not finish a large one.
const benchRows, benchFeatures, benchTrees = 2000, 16, 20

func BenchmarkForest(b *testing.B) {
	data := noisy(benchRows, benchFeatures)
	for b.Loop() {
		testenv.Must(ForestSettings{Trees: benchTrees, MinLeafRows: 1}.Fit(data))(b)
	}
}

func BenchmarkBoost(b *testing.B) {
	data, settings := noisy(benchRows, benchFeatures), DefaultBoost()
	settings.Trees = benchTrees
	for b.Loop() {
		testenv.Must(settings.Fit(data))(b)
	}
}

// BenchmarkGolearnForest builds golearn's forest from its parts: its ensemble package needs cgo.
func BenchmarkGolearnForest(b *testing.B) {
	grid := golearnGrid(b, noisy(benchRows, benchFeatures))
	for b.Loop() {
		forest := &meta.BaggedModel{RandomFeatures: 4}
		for range benchTrees {
			forest.AddModel(golearntrees.NewID3DecisionTree(0))
		}
		forest.Fit(grid)
	}
}

func golearnGrid(b *testing.B, data *Data) *base.DenseInstances {
	b.Helper()
	grid, class := base.NewDenseInstances(), base.NewCategoricalAttribute()
	var columns []base.AttributeSpec
	for _, name := range data.Features {
		columns = append(columns, grid.AddAttribute(base.NewFloatAttribute(name)))
	}
	labels := grid.AddAttribute(class)
	testenv.Check(b, grid.AddClassAttribute(class))
	testenv.Check(b, grid.Extend(data.Rows()))
	for row, label := range data.labels {
		for f, column := range columns {
			grid.Set(column, row, base.PackFloatToBytes(data.columns[f][row]))
		}
		grid.Set(labels, row, class.GetSysValFromString(map[bool]string{true: "fail", false: "pass"}[label]))
	}
	return grid
}
