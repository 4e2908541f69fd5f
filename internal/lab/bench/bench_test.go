//go:build unix

package main

import (
	"os"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/testenv"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == measureFlag {
		main()
	}
	m.Run()
}

// No time is judged here, only that each part still does its work.
func TestBenchmarksRunAtASmallSize(t *testing.T) {
	python := testenv.PythonPath(t)
	t.Chdir(testenv.Root())
	var out strings.Builder
	testenv.Check(t, run(t.Context(), &out, []string{"-python", python, "-shrink", "200", "-repeats", "1"}))
	for _, want := range []string{
		"scikit-learn", "golearn", "LightGBM's predict", "with 100 runs", "git log --all -p", "import, 10000 builds",
		"pyarrow and LightGBM", "git status and git diff", "from a hub", "culprit", "Go: eval.Evaluate",
		"history send", "hub simulate", "lab demo",
	} {
		if !strings.Contains(out.String(), want) || strings.Contains(out.String(), "NaN") {
			t.Errorf("it lacks %q, or a figure:\n%s", want, &out)
		}
	}
}
