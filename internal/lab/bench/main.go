//go:build unix

// Bench times cisave beside its peers, on the same data and threads, and prints the ratios.
// Run it from the top of the source tree: go run ./internal/lab/bench -help.
//
// Each part is a method of bench that measures some commands, and prints rows with compare.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"text/tabwriter"
)

const allParts = "score,forest,boost,gate,decide,fresh,hub,mine,scale,commands,library,eval"

var parts = map[string]func(*bench){
	"score":    (*bench).score,
	"fresh":    (*bench).fresh,
	"hub":      (*bench).hub,
	"commands": (*bench).commands,
	"library":  (*bench).library,
	"forest":   (*bench).forest,
	"boost":    (*bench).boost,
	"gate":     (*bench).gate,
	"decide":   (*bench).decide,
	"mine":     (*bench).mine,
	"eval":     (*bench).eval,
	"scale":    (*bench).scale,
}

// options holds the flags.
type options struct {
	only, python, corpus, against, keep string
	repositories                        []string
	shrink, repeats                     int
}

func main() {
	if len(os.Args) > 2 && os.Args[1] == measureFlag {
		if err := measureChild(os.Args[2], os.Args[3:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	if err := run(context.Background(), os.Stdout, os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parseOptions(args []string) (options, error) {
	var o options
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.StringVar(&o.only, "only", allParts, "the parts to run")
	flags.StringVar(&o.python, "python", cmp.Or(os.Getenv("CISAVE_PYTHON"), "python3"),
		"a Python with scikit-learn, lightgbm, pandas and pyarrow")
	flags.StringVar(&o.corpus, "data", "",
		"a mined dataset of at least 20 projects, for eval and study (default: leave them out)")
	flags.StringVar(&o.against, "against", "6159804", "the revision beside which eval and study are timed")
	flags.Func("repo", "a repository, for fresh and mine; may be repeated", func(path string) error {
		absolute, err := filepath.Abs(path)
		o.repositories = append(o.repositories, absolute)
		return err
	})
	flags.IntVar(&o.shrink, "shrink", 1, "divide every size by this, to try the benchmarks out")
	flags.IntVar(&o.repeats, "repeats", 7, "how often to time each of the quicker commands; the median counts")
	flags.StringVar(&o.keep, "keep", "", "a folder in which to keep the generated data, and find it next time")
	_ = flags.Parse(args) // It exits on an error.

	if o.shrink < 1 || o.repeats < 1 {
		return o, errors.New("-shrink and -repeats must be at least 1")
	}
	for name := range strings.SplitSeq(o.only, ",") {
		if parts[name] == nil {
			return o, fmt.Errorf("-only names %q; choose from %s", name, allParts)
		}
	}
	return o, nil
}

// workFolder returns the folder for the programs and the generated data.
func (o options) workFolder() (string, error) {
	if o.keep == "" {
		return os.MkdirTemp("", "cisave-bench-")
	}
	dir, err := filepath.Abs(filepath.Join(o.keep, fmt.Sprint("shrink-", o.shrink)))
	if err != nil {
		return "", err
	}
	return dir, os.MkdirAll(dir, 0o777)
}

func run(ctx context.Context, out io.Writer, args []string) error {
	options, err := parseOptions(args)
	if err != nil {
		return err
	}
	dir, err := options.workFolder()
	if err != nil {
		return err
	}
	if options.keep == "" {
		defer os.RemoveAll(dir)
	}
	b := &bench{
		options: options,
		ctx:     ctx,
		dir:     dir,
		cisave:  filepath.Join(dir, "cisave"),
		lab:     filepath.Join(dir, "cisave-lab"),
		results: tabwriter.NewWriter(out, 0, 0, 2, ' ', 0),
	}

	// The programs are built as they are for a release.
	b.measure("env", "CGO_ENABLED=0", "go", "build", "-ldflags=-s -w", "-o", dir, "./cmd/...")
	fmt.Fprintf(b.results, "work, on %d threads\tcisave\tbeside\tits figure\tratio\ttarget\n", runtime.GOMAXPROCS(0))
	for name := range strings.SplitSeq(options.only, ",") {
		if b.err == nil {
			parts[name](b)
		}
	}
	return errors.Join(b.err, b.results.Flush())
}
