//go:build unix

package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/lab/synthetic"
	"github.com/cisave/cisave/internal/runner/reports"
)

// project is a synthetic Python repository, in which a fifth of the files are tests of ten cases each.
type project struct {
	dir          string
	files, tests int
}

const suiteName, perFolder = "bench", 50

func modulePath(i int) string { return fmt.Sprintf("shop/part%d/item%d.py", i/perFolder, i) }
func testPath(i int) string   { return fmt.Sprintf("tests/part%d/test_item%d.py", 4*i/perFolder, 4*i) }

func importOf(i int) string {
	return fmt.Sprintf("from shop.part%d import item%d\n", i/perFolder, i)
}

// module imports two earlier ones of its folder, and one of the first few, which everything uses.
func module(i, version int) string {
	text := ""
	first := i / perFolder * perFolder
	for _, other := range []int{first + (i-first)/2, i - 1, i % 5} {
		if other < i && (other >= first || other < 5) {
			text += importOf(other)
		}
	}
	for f := range 12 {
		text += fmt.Sprintf("\n\ndef price_%d(order):\n    # Rounded to cents.\n    total = sum(line.price * line.count for line in order.lines)\n    return round(total * %d + %d, 2)\n", f, i, version*(f/11))
	}
	return text
}

func (b *bench) project(files int) project {
	p := project{files: files, tests: files / 5}
	p.dir = b.generate(fmt.Sprint("project-", files), func(dir string) error {
		var script strings.Builder
		add := func(path, text string) { fmt.Fprintf(&script, "M 644 inline %s\ndata %d\n%s\n", path, len(text), text) }
		modules := files - p.tests
		random := rand.New(rand.NewPCG(1, 0))
		for c := range files/5 + 1 {
			fmt.Fprintf(&script, "commit refs/heads/main\ncommitter A <a%d@example.com> %d +0000\ndata 6\nChange\n", c%7, 1_700_000_000+3600*c)
			for i := 0; c == 0 && i < modules; i++ {
				add(modulePath(i), module(i, 0))
			}
			for i := 0; c == 0 && i < p.tests; i++ {
				add(testPath(i), importOf(4*i)+strings.Repeat(fmt.Sprintf("\n\ndef test_price(order):\n    assert item%d.price_0(order) > 0\n", 4*i), 10))
			}
			for range min(c, 3) {
				i := random.IntN(modules)
				add(modulePath(i), module(i, c))
			}
		}
		b.check(os.MkdirAll(dir, 0o777))
		b.git(dir, "", "init", "--quiet", "--initial-branch=main")
		b.git(dir, script.String(), "fast-import", "--quiet")
		b.git(dir, "", "repack", "-adfq")
		b.git(dir, "", "reset", "--quiet", "--hard")
		time.Sleep(time.Second) // git reads again any file that is as new as its index.
		b.git(dir, "", "update-index", "--refresh", "--force-write-index")
		return nil
	})
	return p
}

func (b *bench) git(dir, input string, args ...string) string {
	out, err := synthetic.Git(b.ctx, dir, input, args...)
	b.check(err)
	return out
}

// history returns a store of full runs of all the tests, one in nine of them failed. The last passed on HEAD's parent.
func (b *bench) history(p project, runs, casesPerFile int) string {
	return b.generate(fmt.Sprint("history-", p.files, "-", runs, "-", casesPerFile), func(dir string) error {
		store, err := sqlite.Create(b.ctx, dir)
		if err != nil {
			return err
		}
		defer store.Close()
		random := rand.New(rand.NewPCG(1, 0))
		suite := job.NamedSuite(suiteName)
		id := func() string { return fmt.Sprintf("%016x%016x%08x", random.Uint64(), random.Uint64(), random.Uint32()) }
		var tests []reports.Test
		for i := range p.tests * casesPerFile {
			tests = append(tests, reports.Test{ID: fmt.Sprint(testPath(i%p.tests), "::", i), File: testPath(i % p.tests), Attempts: []reports.Outcome{reports.Passed}, Seconds: float64(1+i%97) / 100})
		}
		var batch []history.Record
		for left := runs - 1; left >= 0 && err == nil; left-- {
			record := history.Record{Details: history.Details{Tests: slices.Clone(tests)}, Run: history.Run{
				Subject:   history.Subject{Suite: suite, Line: "main", Commit: id(), Tree: id(), Parents: []string{id()}},
				StartedAt: time.Now().Add(-time.Duration(left+1) * 20 * time.Minute), Status: history.Passed, Action: infer.Run, Plan: &history.PlanSummary{Action: infer.Run},
			}}
			mark := func(n int) features.Mark { return features.Mark(n + 1) }
			record.Plan.Footprint = features.Footprint{Commit: features.Mark(random.Uint32()), Tree: features.Mark(random.Uint32()), Author: mark(left % 7), Time: record.StartedAt.Unix()}
			for range 3 {
				i := random.IntN(p.files - p.tests)
				record.Details.Changed = append(record.Details.Changed, modulePath(i))
				record.Plan.Footprint.Files = append(record.Plan.Footprint.Files, features.FileMark{Path: mark(i), Folder: mark(i / perFolder), Content: features.Mark(random.Uint32())})
			}
			if left%4 > 0 {
				record.PullRequest = int64(1 + left/4)
				record.Line = fmt.Sprint("pull request ", 1+left/4)
			}
			if failed := &record.Details.Tests[random.IntN(len(tests))]; left%9 == 5 {
				failed.Attempts = []reports.Outcome{reports.Failed}
				record.Status = history.Failed
				record.Results.Failing = []string{failed.File}
			}
			if left == 0 {
				record.Commit = b.git(p.dir, "", "rev-parse", "HEAD~")
				record.Tree = b.git(p.dir, "", "rev-parse", "HEAD~^{tree}")
			}
			batch = append(batch, record)
			if left%50 == 0 {
				_, err = store.AddAll(b.ctx, batch)
				batch = nil
			}
		}
		return cmp.Or(err, b.err)
	})
}
