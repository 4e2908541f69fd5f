//go:build unix

package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
)

// tableFeatures is the number of features in every synthetic table.
const tableFeatures = 40

// table returns the folder of a synthetic table, with train.parquet and test.csv.
func (b *bench) table(rows int) string {
	return b.generate(fmt.Sprint("table-", rows), func(folder string) {
		b.peer("make_table", folder, strconv.Itoa(rows))
	})
}

// heldOutAUC scores a table's test rows with a model's file.
func (b *bench) heldOutAUC(table, model string) float64 {
	scored := b.measure(b.cisave, "score", "--model", model, filepath.Join(table, "test.csv"))
	b.writeFile(b.path("scores.txt"), scored.stdout)
	auc, _ := b.peer("auc", table, b.path("scores.txt"))
	return auc
}

// fitted is how one of cisave's learners did.
type fitted struct {
	// seconds is the time spent on binning and fitting alone.
	seconds, auc float64
	process      usage
}

func (b *bench) fit(table, learner string, trees int) fitted {
	model := b.path("model.txt")
	process := b.measure(b.lab, "fit", filepath.Join(table, "train.parquet"), "--validation", "0",
		"--label", "y", "--learner", learner, "--trees", strconv.Itoa(trees), "--out", model)
	result := fitted{process: process, auc: b.heldOutAUC(table, model)}
	_, took, _ := strings.Cut(process.stderr, " features in ")
	_, err := fmt.Sscan(took, &result.seconds)
	b.check(err)
	return result
}

func (b *bench) compareAUC(ours float64, theirs figure) {
	const tolerance = 0.002
	outcome := fmt.Sprintf("within %v: %s", tolerance, verdict(ours > theirs.value-tolerance))
	b.printRow("  held-out AUC", fmt.Sprintf("%.4f", ours), theirs.name, fmt.Sprintf("%.4f", theirs.value), "", outcome)
}

func describeFit(learner string, trees, rows int) string {
	return fmt.Sprintf("%s, %d trees, %d x %d", learner, trees, rows, tableFeatures)
}

func (b *bench) forest() {
	const trees, peer = 100, "scikit-learn"
	rows := b.sized(170_000)
	table := b.table(rows)
	ours := b.fit(table, "forest", trees)
	peerSeconds, _ := b.peer("fit_forest", table, strconv.Itoa(trees))
	peerAUC, _ := b.peer("auc", table, filepath.Join(table, "forest-scores.txt"))

	b.compare(figure{describeFit("forest", trees, rows), ours.seconds}, figure{peer, peerSeconds}, seconds, 1.0/5)
	b.compareAUC(ours.auc, figure{peer, peerAUC})
	b.golearn()
}

func (b *bench) boost() {
	b.boostTable(b.sized(20_000))
	b.boostTable(b.sized(1_000_000))
}

func (b *bench) boostTable(rows int) {
	const trees, peer = 200, "LightGBM"
	table := b.table(rows)
	ours := b.fit(table, "boost", trees)
	peerSeconds, peerProcess := b.peer("fit_boost", table, strconv.Itoa(trees))

	b.compare(figure{describeFit("boosting", trees, rows), ours.seconds}, figure{peer, peerSeconds}, seconds, 1.0/2)
	b.compare(figure{"  the whole process", ours.process.Seconds}, figure{peer, peerProcess.Seconds}, seconds, noTarget)
	b.compare(figure{"  its memory", ours.process.Megabytes}, figure{peer, peerProcess.Megabytes}, megabytes, 1)
	b.compareAUC(ours.auc, figure{peer, b.heldOutAUC(table, filepath.Join(table, "lightgbm.txt"))})
}
