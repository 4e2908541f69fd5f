//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"text/tabwriter"

	"github.com/cisave/cisave/eval/report"
)

// bench is one run of the benchmarks.
//
// Like a bufio.Writer it keeps its first error. After one it measures and prints nothing more,
// so the parts need not check each step.
type bench struct {
	options
	ctx context.Context
	dir string
	// cisave and lab are the paths of the programs.
	cisave, lab string
	results     *tabwriter.Writer
	err         error
}

// check keeps the error, if it is the first.
func (b *bench) check(err error) {
	if b.err == nil {
		b.err = err
	}
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b *bench) writeFile(path, content string) { b.check(os.WriteFile(path, []byte(content), 0o666)) }

// sized applies -shrink to a size.
func (b *bench) sized(size int) int { return max(size/b.shrink, 10) }

// generate returns the path of a file or folder. It calls create to make it, unless an earlier run has kept it.
func (b *bench) generate(name string, create func(path string)) string {
	path := b.path(name)
	marker := path + ".done"
	if _, err := os.Stat(marker); err == nil || b.err != nil {
		return path
	}
	b.check(os.RemoveAll(path))
	create(path)
	if b.err == nil {
		b.writeFile(marker, "")
	}
	return path
}

// unit is what a row's figures are measured in.
type unit string

const (
	seconds      unit = "s"
	milliseconds unit = "ms"
	microseconds unit = "µs"
	megabytes    unit = "MB"
)

// figure is one side of a comparison.
type figure struct {
	name  string
	value float64
}

// noTarget is the target of a row that has none.
const noTarget = 0

// compare prints a row. The ratio is cisave's figure over the other, and it meets the target if it is at most that.
func (b *bench) compare(ours, theirs figure, unit unit, target float64) {
	ratio := ours.value / theirs.value
	outcome := ""
	if target != noTarget {
		outcome = fmt.Sprintf("at most %s: %s", report.Significant(target), verdict(ratio <= target))
	}
	withUnit := func(value float64) string { return report.Significant(value) + " " + string(unit) }
	b.printRow(ours.name, withUnit(ours.value), theirs.name, withUnit(theirs.value), report.Significant(ratio), outcome)
}

func (b *bench) printRow(work, ours, peer, theirs, ratio, outcome string) {
	if b.err == nil {
		fmt.Fprintf(b.results, "%s\t%s\t%s\t%s\t%s\t%s\n", work, ours, peer, theirs, ratio, outcome)
	}
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "MISSED"
}
