//go:build unix

package main

import (
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/cisave/cisave/internal/table"
	"github.com/cisave/cisave/models"
)

// score times the whole process, from a model and a CSV file to a probability on each line. It then times the Go API.
func (b *bench) score() {
	const trees, peer = 200, "pyarrow and LightGBM"
	training := b.table(b.sized(170_000))
	b.peer("fit_boost", training, strconv.Itoa(trees))
	model := filepath.Join(training, "lightgbm.txt")

	for _, rows := range []int{b.sized(5000), b.sized(500_000)} {
		table := b.rowsFile(rows)
		medians := b.alternate(
			[]string{b.cisave, "score", "--model", model, table},
			b.peerCommand("score_table", model, table),
		)
		b.checkSameScores(medians[0].stdout, medians[1].stdout)
		work := describeFit("score", trees, rows)
		b.compare(figure{work, medians[0].Seconds}, figure{peer, medians[1].Seconds}, seconds, 1.0/2)
	}
	b.predictRows(model, b.sized(100_000))
}

// rowsFile returns a synthetic CSV file whose rows are like those of [bench.table].
func (b *bench) rowsFile(rows int) string {
	return b.generate(fmt.Sprint("rows-", rows, ".csv"), func(path string) {
		b.peer("make_rows", path, strconv.Itoa(rows))
	})
}

func (b *bench) checkSameScores(ours, theirs string) {
	const tolerance = 1e-12
	ourScores := strings.Fields(ours)
	theirScores := strings.Fields(theirs)
	if len(ourScores) != len(theirScores) {
		b.check(fmt.Errorf("score printed %d lines, and its peer %d", len(ourScores), len(theirScores)))
		return
	}
	for row := range ourScores {
		if math.Abs(b.number(ourScores[row])-b.number(theirScores[row])) > tolerance {
			b.check(fmt.Errorf("row %d scores %s, and %s for the peer", row, ourScores[row], theirScores[row]))
		}
	}
}

// predictRows times [models.Model.Predict] beside LightGBM's predict on a whole array. Both use one thread.
func (b *bench) predictRows(modelFile string, count int) {
	table := b.rowsFile(count)
	rows := b.readRows(table)
	model, err := models.Load(modelFile)
	b.check(err)
	if b.err != nil {
		return
	}

	start := time.Now()
	for _, row := range rows {
		model.Predict(row)
	}
	ours := time.Since(start).Seconds()
	theirs, _ := b.peer("predict_array", modelFile, table)
	work := fmt.Sprintf("Go: Model.Predict, %d rows", count)
	b.compare(figure{work, 1000 * ours}, figure{"LightGBM's predict", 1000 * theirs}, milliseconds, 1.0/2)
}

func (b *bench) readRows(path string) [][]float64 {
	reader, err := table.OpenCSV(path)
	b.check(err)
	if b.err != nil {
		return nil
	}
	defer reader.Close()
	var rows [][]float64
	for reader.Scan() {
		row := make([]float64, tableFeatures)
		for column := range row {
			row[column] = reader.Number(column)
		}
		rows = append(rows, row)
	}
	b.check(reader.Err())
	return rows
}
