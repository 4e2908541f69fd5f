//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"

	"github.com/cisave/cisave/internal/atomicfile"
)

// scale checks that time and memory grow no faster than the input, at ten times its size.
func (b *bench) scale() {
	builds := b.sized(200_000)
	imported := b.alternate(b.importCommand(builds), b.importCommand(10*builds))
	b.compareGrowth(fmt.Sprintf("import, %d builds", 10*builds), imported[0], imported[1])

	small := b.project(b.sized(5000))
	large := b.project(10 * b.sized(5000))
	mineSmall, _ := b.mineCommand(small.dir)
	mineLarge, commits := b.mineCommand(large.dir)
	mined := b.alternate(mineSmall, mineLarge)
	b.checkMined(mined[1], commits)
	b.compareGrowth(fmt.Sprintf("mine, %d files, %d commits", large.files, commits), mined[0], mined[1])

	const casesPerFile = 10
	runs := b.sized(100)
	decided := b.alternate(
		b.decideCommand(small, b.store(small, runs, casesPerFile)),
		b.decideCommand(large, b.store(large, runs, casesPerFile)),
	)
	b.checkPlan(decided[1], large)
	work := fmt.Sprintf("decide, %d files, %d tests", large.files, casesPerFile*large.tests)
	b.compareGrowth(work, decided[0], decided[1])
}

func (b *bench) compareGrowth(work string, small, large usage) {
	const tenth = "a tenth of that"
	b.compare(figure{work, large.Seconds}, figure{tenth, small.Seconds}, seconds, 10)
	b.compare(figure{"  its memory", large.Megabytes}, figure{tenth, small.Megabytes}, megabytes, 10)
}

// importCommand returns a command that imports a synthetic table into an empty dataset each time.
func (b *bench) importCommand(builds int) []string {
	table := b.generate(fmt.Sprint("builds-", builds, ".csv"), func(path string) {
		b.check(atomicfile.Write(path, func(file io.Writer) error { return writeBuilds(file, builds) }))
	})
	const script = `rm -rf "$2" && exec "$0" import travistorrent "$1" --out "$2"`
	return []string{"sh", "-c", script, b.lab, table, b.path(fmt.Sprint("imported-", builds))}
}

// writeBuilds gives each project 2,000 builds, of which one in seven fails.
func writeBuilds(file io.Writer, builds int) error {
	// Multiplying by this spreads consecutive numbers as real commit IDs are spread.
	const scatter = 0x9e3779b97f4a7c15
	out := bufio.NewWriter(file)
	fmt.Fprint(out, buildsHeader)
	for i := range builds {
		status := "passed"
		if i%7 == 6 {
			status = "failed"
		}
		const row = "%d,project-%d,%040x,main,2020-01-02 03:04:05,%s,%d\n"
		fmt.Fprintf(out, row, i+1, i/2000, uint64(i)*scatter, status, 60+i%600)
	}
	return out.Flush()
}
