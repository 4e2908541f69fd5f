//go:build unix

package main

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/internal/repo/mine"
)

// eval times the evaluation and the study of a corpus, beside those of an earlier revision.
func (b *bench) eval() {
	if b.corpus == "" {
		b.printRow("eval and study: left out, without -data", "", "", "", "", "")
		return
	}
	earlier := b.earlierLab()
	for _, command := range [][]string{{"eval", "--no-guards"}, {"study"}} {
		ours := b.runOnCorpus(b.lab, b.corpus, command)
		theirs := b.runOnCorpus(earlier, b.corpus, command)
		name := command[0] + " of the corpus"
		b.compare(figure{name, ours.Seconds}, figure{b.against, theirs.Seconds}, seconds, 1.0/3)
		b.compare(figure{"  its memory", ours.Megabytes}, figure{b.against, theirs.Megabytes}, megabytes, 1.0/2)
		if command[0] == "eval" {
			b.compareWithTenths(ours, command)
		}
	}
}

// earlierLab builds cisave-lab as it was at the revision that -against names.
func (b *bench) earlierLab() string {
	folder := b.generate("source-"+url.PathEscape(b.against), func(dir string) {
		b.git(".", "", "clone", "--quiet", "--shared", ".", dir)
		b.git(dir, "", "checkout", "--quiet", "--detach", b.against)
		b.measure("env", "CGO_ENABLED=0", "go", "build", "-C", dir, "-ldflags=-s -w", "./cmd/cisave-lab")
	})
	return filepath.Join(folder, "cisave-lab")
}

// runOnCorpus starts without results, since a study would reuse its earlier work.
func (b *bench) runOnCorpus(program, data string, command []string) usage {
	results := b.path("results")
	b.check(os.RemoveAll(results))
	return b.measure(slices.Concat([]string{program}, command, []string{data, "--out", results})...)
}

// compareWithTenths takes the mean, since projects differ so much in size that no one tenth stands for the rest.
func (b *bench) compareWithTenths(whole usage, command []string) {
	corpus := store.Dataset(b.corpus)
	projects, err := corpus.Projects()
	b.check(err)
	var mean usage
	for first := range 10 {
		tenth := b.runOnCorpus(b.lab, string(b.tenthOf(corpus, projects, first)), command)
		mean.Seconds += tenth.Seconds / 10
		mean.Megabytes += tenth.Megabytes / 10
	}
	b.compareGrowth("  its time", mean, whole)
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
