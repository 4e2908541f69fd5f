//go:build unix

package main

import (
	"fmt"
	"os"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/internal/repo/mine"
)

// eval times the evaluation of a corpus beside that of a tenth of it.
func (b *bench) eval() {
	if b.corpus == "" {
		b.printRow("eval: left out, without -data", "", "", "", "", "")
		return
	}
	corpus := store.Dataset(b.corpus)
	projects, err := corpus.Projects()
	b.check(err)
	evaluate := func(data store.Dataset) usage {
		return b.measure(b.lab, "eval", string(data), "--no-guards", "--out", b.path("results"))
	}
	// Projects differ so much in size that no one tenth stands for the rest.
	var tenths []float64
	for first := range 10 {
		tenths = append(tenths, evaluate(b.tenthOf(corpus, projects, first)).Seconds)
	}
	whole := evaluate(corpus)

	work := fmt.Sprintf("eval, %d projects", len(projects))
	same := figure{"  the same", whole.Seconds}
	b.compare(figure{work, whole.Seconds}, figure{"a tenth of them, on average", stat.Mean(tenths, nil)}, seconds, 12)
	b.compare(same, figure{"the quickest tenth", slices.Min(tenths)}, seconds, noTarget)
	b.compare(same, figure{"the slowest", slices.Max(tenths)}, seconds, noTarget)
	b.compare(figure{"  its memory", whole.Megabytes}, figure{"the limit", 4000}, megabytes, 1)
}

// tenthOf writes a dataset with every tenth project, from the given one on.
func (b *bench) tenthOf(corpus store.Dataset, projects []*datasets.Project, first int) store.Dataset {
	tenth := store.Dataset(b.path("tenth"))
	b.check(os.RemoveAll(string(tenth)))
	var chosen []*datasets.Project
	for i := first; i < len(projects); i += 10 {
		project := new(*projects[i])
		b.check(corpus.LoadDetails(project))
		b.check(tenth.WriteCommits(project, mine.Version))
		chosen = append(chosen, project)
	}
	_, err := tenth.AddBuilds(chosen)
	b.check(err)
	return tenth
}
