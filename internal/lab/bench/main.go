//go:build unix

// Bench times cisave beside its peers, on the same data and threads, and prints the ratios.
// Run it from the top of the source tree: go run ./internal/lab/bench -help.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/cisave/cisave/eval/report"
)

// bench is one run of the benchmarks.
type bench struct {
	ctx             context.Context
	dir, python     string
	cisave, lab     string
	corpus          string
	repositories    []string
	shrink, repeats int
	results         *tabwriter.Writer
	// The first error stops all later work.
	err error
}

func main() {
	if len(os.Args) > 2 && os.Args[1] == measureFlag {
		os.Exit(measureChild(os.Args[2], os.Args[3:]))
	}
	if err := run(context.Background(), os.Stdout, os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, args []string) (err error) {
	b := &bench{ctx: ctx, results: tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)}
	parts := map[string]func(){"forest": b.forest, "boost": b.boost, "gate": b.gate, "decide": b.decide, "mine": b.mine, "eval": b.eval, "scale": b.scale}
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	only := flags.String("only", "forest,boost,gate,decide,mine,eval,scale", "the parts to run")
	flags.StringVar(&b.python, "python", cmp.Or(os.Getenv("CISAVE_PYTHON"), "python3"), "a Python with scikit-learn, lightgbm, pandas and pyarrow")
	flags.StringVar(&b.corpus, "data", "", "a mined dataset of at least 20 projects, for eval (default: leave eval out)")
	flags.Func("repo", "a repository, for mine; may be repeated (default: a synthetic one)", func(path string) error {
		path, err := filepath.Abs(path)
		b.repositories = append(b.repositories, path)
		return err
	})
	flags.IntVar(&b.shrink, "shrink", 1, "divide every size by this, to try the benchmarks out")
	flags.IntVar(&b.repeats, "repeats", 7, "how often to time decide, import and mine; the median counts")
	keep := flags.String("keep", "", "a folder in which to keep the generated data, and find it next time")
	_ = flags.Parse(args) // It exits on an error.
	names := strings.Split(*only, ",")
	if min(b.shrink, b.repeats) < 1 || slices.ContainsFunc(names, func(name string) bool { return parts[name] == nil }) {
		return fmt.Errorf("-shrink and -repeats must be at least 1, and -only some of %s", flags.Lookup("only").DefValue)
	}
	b.dir, err = filepath.Abs(filepath.Join(*keep, fmt.Sprint("shrink-", b.shrink)))
	if *keep == "" {
		b.dir, err = os.MkdirTemp("", "cisave-bench-")
		defer os.RemoveAll(b.dir)
	}
	if err != nil {
		return err
	}

	b.cisave, b.lab = b.path("cisave"), b.path("cisave-lab")
	b.check(os.MkdirAll(b.dir, 0o777))
	b.measure("env", "CGO_ENABLED=0", "go", "build", "-ldflags=-s -w", "-o", b.dir, "./cmd/...") // as a release is built
	fmt.Fprintf(b.results, "work, on %d threads\tcisave\tbeside\tits figure\tratio\ttarget\n", runtime.GOMAXPROCS(0))
	for _, name := range names {
		if b.err == nil {
			parts[name]()
		}
	}
	return cmp.Or(b.results.Flush(), b.err)
}

func (b *bench) path(elem ...string) string { return filepath.Join(b.dir, filepath.Join(elem...)) }

func (b *bench) check(err error) { b.err = cmp.Or(b.err, err) }

func (b *bench) sized(size int) int { return max(size/b.shrink, 10) }

// generate makes a file or folder, unless an earlier run has kept it.
func (b *bench) generate(name string, create func(path string) error) string {
	path := b.path(name)
	if _, err := os.Stat(path + ".done"); err != nil && b.err == nil {
		b.check(cmp.Or(os.RemoveAll(path), create(path)))
		if b.err == nil {
			b.check(os.WriteFile(path+".done", nil, 0o666))
		}
	}
	return path
}

// none stands for the target of a row that has none.
const none = 0

// compare prints a row. The ratio is cisave's figure over the other, and meets the target if it is at most that.
func (b *bench) compare(work string, ours float64, beside string, theirs float64, unit string, target float64) {
	verdict := ""
	if target != none {
		verdict = fmt.Sprintf("at most %s: %s", report.Significant(target), map[bool]string{true: "met", false: "MISSED"}[ours/theirs <= target])
	}
	if b.err == nil {
		fmt.Fprintf(b.results, "%s\t%s %s\t%s\t%s %[3]s\t%[6]s\t%s\n", work, report.Significant(ours), unit, beside, report.Significant(theirs), report.Significant(ours/theirs), verdict)
	}
}
