//go:build unix

package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/models"
)

// embeddedGate returns the embedded bundle, and the path of its gate in the source tree. After an error it returns nil.
func (b *bench) embeddedGate() (*models.Bundle, string) {
	bundle, err := models.Open(models.DefaultBundle)
	b.check(err)
	if b.err != nil {
		return nil, ""
	}
	return bundle, filepath.Join("models", "default", bundle.Gate.File)
}

// gate times the prediction on the same rows as the peer, and then all that lies between a mined commit and its risk.
func (b *bench) gate() {
	bundle, file := b.embeddedGate()
	if b.err != nil {
		return
	}
	engine, err := infer.NewEngine(bundle)
	if err != nil {
		b.check(err)
		return
	}
	rows, decisionTimes := timeDecisions(engine, b.sized(5000))

	var predictionTimes []float64
	var table strings.Builder
	for _, row := range rows {
		start := time.Now()
		bundle.Gate.Model.Predict(row)
		predictionTimes = append(predictionTimes, time.Since(start).Seconds())
		fmt.Fprintln(&table, strings.Trim(fmt.Sprint(row), "[]"))
	}
	b.writeFile(b.path("rows.txt"), table.String())
	peerSeconds, _ := b.peer("predict", file, b.path("rows.txt"))

	prediction := figure{"the gate's prediction", 1e6 * float64(eval.Median(predictionTimes))}
	b.compare(prediction, figure{"LightGBM's predict", 1e6 * peerSeconds}, microseconds, 1.0/3)
	decision := figure{"  with its features and guards", 1e6 * float64(eval.Median(decisionTimes))}
	b.compare(decision, figure{"a millisecond", 1000}, microseconds, 1)
}

// timeDecisions decides a synthetic history. It returns the features of each build, and the seconds that it took.
func timeDecisions(engine *infer.Engine, builds int) (rows [][]float64, times []float64) {
	policy := infer.Policy{Gate: infer.AtRecall(infer.CautiousRecall), Guards: infer.Guards(true)}
	history := &features.History{}
	for build := range builds {
		commit := syntheticCommit(build)
		start := time.Now()
		line := strconv.Itoa(build / 4)
		request := infer.Request{Commit: strconv.Itoa(build), Line: line, Change: features.Fold(commit)}
		infer.Decide(engine.Situation(request, history), policy)
		times = append(times, time.Since(start).Seconds())

		rows = append(rows, history.GateFeatures(request.Build()).Row())
		run := features.Run{Line: request.Line, Failed: build%9 == 0}
		run.Footprint = features.NewFootprint(request.Tip, request.Change)
		history.Observe(run)
	}
	return rows, times
}

// syntheticCommit changes ten files in one of fifty folders.
func syntheticCommit(number int) *datasets.Commit {
	commit := &datasets.Commit{Commits: 1}
	for file := range 10 {
		commit.Files = append(commit.Files, &datasets.FileChange{
			Path:  fmt.Sprintf("shop/part%02d/item%d.py", number%50, file),
			Kind:  datasets.Source,
			Edit:  datasets.Content,
			Added: number % 40,
			New:   datasets.Entry{Mode: 1, Blob: strconv.Itoa(number)},
		})
	}
	return commit
}
