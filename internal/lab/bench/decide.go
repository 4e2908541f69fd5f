//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/models"
)

func (b *bench) gateFile() (*models.Bundle, string) {
	bundle, err := models.Open(models.DefaultBundle)
	b.check(err)
	if err != nil {
		return nil, ""
	}
	return bundle, filepath.Join("models", "default", bundle.Gate.File)
}

// gate times the prediction on the same rows as the peer, and then all between a mined commit and its risk.
func (b *bench) gate() {
	bundle, file := b.gateFile()
	if b.err != nil {
		return
	}
	engine, err := infer.NewEngine(bundle)
	b.check(err)
	var history features.History
	var times, predictions []float64
	var rows [][]float64
	for i := 0; i < b.sized(5000) && b.err == nil; i++ {
		commit := &datasets.Commit{Commits: 1}
		for f := range 10 {
			commit.Files = append(commit.Files, &datasets.FileChange{
				Path: fmt.Sprintf("shop/part%02d/item%d.py", i%50, f), Kind: datasets.Source, Edit: datasets.Content, Added: i % 40, New: datasets.Entry{Mode: 1, Blob: fmt.Sprint(i)},
			})
		}
		start := time.Now()
		request := infer.Request{Commit: fmt.Sprint(i), Line: fmt.Sprint(i / 4), Change: features.Fold(commit)}
		infer.Decide(engine.Situation(request, &history), infer.Policy{Gate: infer.AtRecall(infer.CautiousRecall), Guards: infer.Guards(true)})
		times = append(times, time.Since(start).Seconds())
		rows = append(rows, history.GateFeatures(request.Build()).Row())
		history.Observe(features.Run{Line: request.Line, Failed: i%9 == 0, Prediction: features.Prediction{Footprint: features.NewFootprint(request.Tip, request.Change)}})
	}
	var table strings.Builder
	for _, row := range rows {
		start := time.Now()
		bundle.Gate.Model.Predict(row)
		predictions = append(predictions, time.Since(start).Seconds())
		fmt.Fprintln(&table, strings.Trim(fmt.Sprint(row), "[]"))
	}
	b.check(os.WriteFile(b.path("rows.txt"), []byte(table.String()), 0o666))
	peer, _ := b.peer("predict", file, b.path("rows.txt"))
	b.compare("the gate's prediction", 1e6*float64(eval.Median(predictions)), "LightGBM's predict", 1e6*peer, "µs", 1.0/3)
	b.compare("  with its features and guards", 1e6*float64(eval.Median(times)), "a millisecond", 1000, "µs", 1)
}

// decideCommand is for a pull request that edits one module.
func (b *bench) decideCommand(p project, runs, casesPerFile int) []string {
	return []string{b.cisave, "decide", "-C", p.dir, "--history", b.history(p, runs, casesPerFile), "--suite", suiteName, "--pull-request", "1000000", "--format", "json"}
}

// checkPlan keeps a shortcut, such as running everything in doubt, from passing for speed.
func (b *bench) checkPlan(used usage, p project) {
	var plan infer.Plan
	b.check(json.Unmarshal([]byte(used.stdout), &plan))
	if plan.Doubt || plan.Risk == nil || len(plan.Tests) != p.tests || plan.Tests[0].Seconds == nil {
		b.check(fmt.Errorf("decide did not judge the change: %q", plan.Reasons))
	}
}

func (b *bench) decide() {
	p := b.project(b.sized(5000))
	few := b.sized(1000)
	_, model := b.gateFile()
	usual := b.decideCommand(p, few, 1)
	used := b.alternate(usual, b.decideCommand(p, 10*few, 1), b.peerCommand("score_one_row", model), b.peerCommand("score_one_row", model, "sklearn pandas pyarrow matplotlib dask"))
	b.checkPlan(used[0], p)
	b.checkPlan(used[1], p)
	b.compare(fmt.Sprintf("decide, %d files, %d tests, %d runs", p.files, p.tests, few), 1000*used[0].Seconds, "Python with LightGBM", 1000*used[2].Seconds, "ms", 1.0/10)
	b.compare("  the same", 1000*used[0].Seconds, "that, without scikit-learn or pandas", 1000*used[3].Seconds, "ms", none)
	b.compare("  with no cache", 1000*b.measure(append([]string{"env", "CISAVE_CACHE=off"}, usual...)...).Seconds, "Python with LightGBM", 1000*used[2].Seconds, "ms", none)
	b.compare(fmt.Sprintf("  with %d runs", 10*few), 1000*used[1].Seconds, fmt.Sprintf("%d runs", few), 1000*used[0].Seconds, "ms", 1.3)
	if info, err := os.Stat(b.cisave); err == nil {
		b.compare("  the program", float64(info.Size())/1e6, "the limit", 20, "MB", 1)
	}
}
