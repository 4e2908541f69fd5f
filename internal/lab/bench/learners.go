//go:build unix

package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/sjwhitworth/golearn/base"
	"github.com/sjwhitworth/golearn/meta"
	golearntrees "github.com/sjwhitworth/golearn/trees"

	"github.com/cisave/cisave/train/trees"
)

func (b *bench) peerCommand(args ...string) []string {
	return append([]string{b.python, filepath.Join("internal", "lab", "bench", "peers.py")}, args...)
}

// peer returns the number that a function of peers.py prints.
func (b *bench) peer(args ...string) (float64, usage) {
	used := b.measure(b.peerCommand(args...)...)
	number, err := strconv.ParseFloat(strings.TrimSpace(used.stdout), 64)
	b.check(err)
	return number, used
}

func (b *bench) table(rows int) string {
	return b.generate(fmt.Sprint("table-", rows), func(folder string) error {
		b.peer("make_table", folder, fmt.Sprint(rows))
		return nil
	})
}

func (b *bench) aucOf(folder, model string) float64 {
	b.check(os.WriteFile(b.path("scores.txt"), []byte(b.measure(b.cisave, "score", "--model", model, filepath.Join(folder, "test.csv")).stdout), 0o666))
	auc, _ := b.peer("auc", folder, b.path("scores.txt"))
	return auc
}

// fit returns the seconds spent on binning and fitting alone, and the held-out AUC.
func (b *bench) fit(folder, learner string, count int) (seconds, auc float64, used usage) {
	model := b.path("model.txt")
	used = b.measure(b.lab, "fit", filepath.Join(folder, "train.parquet"), "--label", "y", "--learner", learner, "--trees", fmt.Sprint(count), "--out", model)
	_, took, _ := strings.Cut(used.stderr, " features in ")
	_, err := fmt.Sscan(took, &seconds)
	b.check(err)
	return seconds, b.aucOf(folder, model), used
}

func (b *bench) compareAUC(ours float64, beside string, theirs float64) {
	const tolerance = 0.002
	if b.err == nil {
		fmt.Fprintf(b.results, "  held-out AUC\t%.4f\t%s\t%.4f\t\twithin %v: %s\n", ours, beside, theirs, tolerance, map[bool]string{true: "met", false: "MISSED"}[ours > theirs-tolerance])
	}
}

func (b *bench) forest() {
	const count = 100
	rows := b.sized(170_000)
	folder := b.table(rows)
	seconds, auc, _ := b.fit(folder, "forest", count)
	peerSeconds, _ := b.peer("fit_forest", folder, fmt.Sprint(count))
	peerAUC, _ := b.peer("auc", folder, filepath.Join(folder, "forest-scores.txt"))
	b.compare(fmt.Sprintf("forest, %d trees, %d x 40", count, rows), seconds, "scikit-learn", peerSeconds, "s", 1.0/5)
	b.compareAUC(auc, "scikit-learn", peerAUC)
	b.golearn(b.sized(10_000), 20)
}

// golearn builds that library's forest from its parts, since its ensemble package needs cgo.
func (b *bench) golearn(rows, count int) {
	const features = 40
	grid := base.NewDenseInstances()
	class := base.NewCategoricalAttribute()
	random := rand.New(rand.NewPCG(1, 0))
	var columns []base.AttributeSpec
	var names []string
	for f := range features {
		names = append(names, fmt.Sprint("x", f))
		columns = append(columns, grid.AddAttribute(base.NewFloatAttribute(names[f])))
	}
	labels := grid.AddAttribute(class)
	data := trees.NewData(names)
	row := make([]float64, features)
	b.check(grid.AddClassAttribute(class))
	b.check(grid.Extend(rows))
	for r := range rows {
		for f := range row {
			row[f] = random.NormFloat64()
			grid.Set(columns[f], r, base.PackFloatToBytes(row[f]))
		}
		label := row[0]+row[1]*row[2]+random.NormFloat64() > 0
		grid.Set(labels, r, class.GetSysValFromString(fmt.Sprint(label)))
		data.Add(row, label, 1)
	}
	start := time.Now()
	_, err := trees.ForestSettings{Trees: count, MinLeafRows: 1}.Fit(data)
	b.check(err)
	ours := time.Since(start)
	forest := &meta.BaggedModel{RandomFeatures: int(math.Sqrt(features))}
	for range count {
		forest.AddModel(golearntrees.NewID3DecisionTree(0))
	}
	forest.Fit(grid)
	b.compare(fmt.Sprintf("forest, %d trees, %d x 40", count, rows), ours.Seconds(), "golearn", (time.Since(start) - ours).Seconds(), "s", none)
}

func (b *bench) boost() {
	const count = 200
	rows := b.sized(1_000_000)
	folder := b.table(rows)
	seconds, auc, used := b.fit(folder, "boost", count)
	peerSeconds, peerUsed := b.peer("fit_boost", folder, fmt.Sprint(count))
	b.compare(fmt.Sprintf("boosting, %d trees, %d x 40", count, rows), seconds, "LightGBM", peerSeconds, "s", 1)
	b.compare("  the whole process", used.Seconds, "LightGBM", peerUsed.Seconds, "s", none)
	b.compare("  its memory", used.Megabytes, "LightGBM", peerUsed.Megabytes, "MB", 1)
	b.compareAUC(auc, "LightGBM", b.aucOf(folder, filepath.Join(folder, "lightgbm.txt")))
}
