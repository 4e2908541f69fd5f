//go:build unix

package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/sjwhitworth/golearn/base"
	"github.com/sjwhitworth/golearn/meta"
	golearntrees "github.com/sjwhitworth/golearn/trees"

	"github.com/cisave/cisave/train/trees"
)

// golearn times that library's forest beside ours, in this process. The table is small, since it is slow.
func (b *bench) golearn() {
	const treeCount = 20
	rows := b.sized(10_000)
	data, grid := b.tableInBothForms(rows)

	start := time.Now()
	_, err := trees.ForestSettings{Trees: treeCount, MinLeafRows: 1}.Fit(data)
	b.check(err)
	ours := time.Since(start).Seconds()

	// The forest is built from its parts, since golearn's package ensemble needs cgo.
	start = time.Now()
	forest := &meta.BaggedModel{RandomFeatures: int(math.Floor(math.Sqrt(tableFeatures)))}
	for range treeCount {
		forest.AddModel(golearntrees.NewID3DecisionTree(0))
	}
	forest.Fit(grid)
	theirs := time.Since(start).Seconds()

	b.compare(figure{describeFit("forest", treeCount, rows), ours}, figure{"golearn", theirs}, seconds, noTarget)
}

// tableInBothForms returns the same synthetic rows for our learners and for golearn.
func (b *bench) tableInBothForms(rows int) (*trees.Data, *base.DenseInstances) {
	grid := base.NewDenseInstances()
	var names []string
	var columns []base.AttributeSpec
	for feature := range tableFeatures {
		name := fmt.Sprint("x", feature)
		names = append(names, name)
		columns = append(columns, grid.AddAttribute(base.NewFloatAttribute(name)))
	}
	class := base.NewCategoricalAttribute()
	labels := grid.AddAttribute(class)
	b.check(grid.AddClassAttribute(class))
	b.check(grid.Extend(rows))

	data := trees.NewData(names)
	random := rand.New(rand.NewPCG(1, 0))
	values := make([]float64, tableFeatures)
	for row := range rows {
		for feature := range values {
			values[feature] = random.NormFloat64()
			grid.Set(columns[feature], row, base.PackFloatToBytes(values[feature]))
		}
		label := values[0]+values[1]*values[2]+random.NormFloat64() > 0
		grid.Set(labels, row, class.GetSysValFromString(strconv.FormatBool(label)))
		data.Add(values, label, 1)
	}
	return data, grid
}
