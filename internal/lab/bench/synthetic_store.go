//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/job/workspace"
	"github.com/cisave/cisave/internal/runner/reports"
)

const suiteName = "bench"

// store returns the folder of a store with full runs of all of a project's tests. The last passed on HEAD's parent.
func (b *bench) store(project project, runs, casesPerFile int) string {
	return b.generate(fmt.Sprint("history-", project.files, "-", runs, "-", casesPerFile), func(dir string) {
		store, err := sqlite.Create(b.ctx, dir)
		if err != nil {
			b.check(err)
			return
		}
		defer store.Close()

		// Runs are added in batches, since all of them together would fill the memory.
		const batchSize = 50
		maker := newRunMaker(project, casesPerFile)
		var batch []history.Record
		for age := runs - 1; age >= 0 && b.err == nil; age-- {
			record := maker.record(age)
			if age == 0 {
				record.Commit = b.git(project.dir, "", "rev-parse", "HEAD~")
				record.Tree = b.git(project.dir, "", "rev-parse", "HEAD~^{tree}")
			}
			batch = append(batch, record)
			if age%batchSize == 0 {
				_, err := store.AddAll(b.ctx, batch)
				b.check(err)
				batch = nil
			}
		}
	})
}

// runMaker makes synthetic runs of a project.
type runMaker struct {
	project project
	random  *rand.Rand
	passes  []reports.Test
}

func newRunMaker(project project, casesPerFile int) *runMaker {
	maker := &runMaker{project: project, random: rand.New(rand.NewPCG(1, 0))}
	for i := range project.tests * casesPerFile {
		file := testPath(i % project.tests)
		maker.passes = append(maker.passes, reports.Test{
			ID:       fmt.Sprint(file, "::", i),
			File:     file,
			Attempts: []reports.Outcome{reports.Passed},
			Seconds:  float64(1+i%97) / 100,
		})
	}
	return maker
}

// record returns the run that has age runs after it. Three in four are of pull requests, and one in nine fails.
func (m *runMaker) record(age int) history.Record {
	record := history.Record{Details: history.Details{Tests: slices.Clone(m.passes)}}
	record.Subject = history.Subject{
		Suite:   workspace.NamedSuite(suiteName),
		Line:    "main",
		Commit:  m.objectID(),
		Tree:    m.objectID(),
		Parents: []string{m.objectID()},
	}
	record.StartedAt = time.Now().Add(-time.Duration(age+1) * 20 * time.Minute)
	record.Status = history.Passed
	record.Action = infer.Run
	record.Plan = &history.PlanSummary{Action: infer.Run}
	m.addChange(&record, age)

	if age%4 > 0 {
		record.PullRequest = int64(1 + age/4)
		record.Line = datasets.PullRequestLine(record.PullRequest)
	}
	if age%9 == 5 {
		failed := &record.Details.Tests[m.random.IntN(len(m.passes))]
		failed.Attempts = []reports.Outcome{reports.Failed}
		record.Status = history.Failed
		record.Results.Failing = []string{failed.File}
	}
	return record
}

// addChange gives a run three changed modules, by one of seven authors.
func (m *runMaker) addChange(record *history.Record, age int) {
	// A mark of zero would stand for none.
	markOf := func(number int) features.Mark { return features.Mark(number + 1) }
	footprint := features.Footprint{
		Commit: m.randomMark(),
		Tree:   m.randomMark(),
		Author: markOf(age % 7),
		Time:   record.StartedAt.Unix(),
	}
	for range 3 {
		module := m.random.IntN(m.project.modules())
		record.Details.Changed = append(record.Details.Changed, modulePath(module))
		footprint.Files = append(footprint.Files, features.FileMark{
			Path:    markOf(module),
			Folder:  markOf(module / modulesPerFolder),
			Content: m.randomMark(),
		})
	}
	record.Plan.Footprint = footprint
}

func (m *runMaker) randomMark() features.Mark { return features.Mark(m.random.Uint32()) }

func (m *runMaker) objectID() string {
	return fmt.Sprintf("%016x%016x%08x", m.random.Uint64(), m.random.Uint64(), m.random.Uint32())
}
