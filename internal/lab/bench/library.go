//go:build unix

package main

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/lab/synthetic"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

// dataset returns a mined dataset of four synthetic projects, each with about that many builds.
func (b *bench) dataset(builds int) store.Dataset {
	const projects, seed = 4, 2
	folder := b.generate(fmt.Sprint("corpus-", builds), func(dir string) {
		corpus, err := synthetic.Generate(b.ctx, dir, projects, builds, seed)
		b.check(err)
		data := filepath.Join(dir, "data")
		b.measure(b.lab, "import", "travistorrent", corpus.Builds, "--out", data)
		b.measure(b.lab, "mine", data, "--repos", corpus.Repos)
	})
	return store.Dataset(filepath.Join(folder, "data"))
}

// libraryCall is one use of the Go API on a dataset, whose projects have been loaded.
type libraryCall struct {
	name string
	call func(ctx context.Context, data store.Dataset, projects []*datasets.Project) error
}

var libraryCalls = []libraryCall{
	{"Go: Dataset.Load", func(_ context.Context, data store.Dataset, _ []*datasets.Project) error {
		_, err := data.Load()
		return err
	}},
	{"Go: Corpus.Fit", func(_ context.Context, _ store.Dataset, projects []*datasets.Project) error {
		corpus, err := eval.NewCorpus(projects, 1)
		if err != nil {
			return err
		}
		_, err = corpus.Fit(train.Whole)
		return err
	}},
	{"Go: eval.Evaluate", func(ctx context.Context, _ store.Dataset, projects []*datasets.Project) error {
		bundle, err := models.Open(models.DefaultBundle)
		if err != nil {
			return err
		}
		experiment := eval.Experiment{Projects: projects, Settings: eval.Sweep(infer.GateCISave)}
		_, err = eval.Evaluate(ctx, experiment, bundle, nil)
		return err
	}},
}

// library times the Go API in this process, on a dataset and on ten times as many builds.
func (b *bench) library() {
	small := b.dataset(b.sized(150))
	large := b.dataset(10 * b.sized(150))
	for _, use := range libraryCalls {
		tenth := figure{"a tenth of that", b.timeCall(use, small)}
		b.compare(figure{use.name, b.timeCall(use, large)}, tenth, milliseconds, 10)
	}
}

// timeCall returns the median milliseconds.
func (b *bench) timeCall(use libraryCall, data store.Dataset) float64 {
	projects, err := data.Load()
	b.check(err)
	var times []float64
	for b.err == nil && len(times) < b.repeats {
		start := time.Now()
		b.check(use.call(b.ctx, data, projects))
		times = append(times, 1000*time.Since(start).Seconds())
	}
	return float64(eval.Median(times))
}
