//go:build unix

package ci

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/hub/store"
	"github.com/cisave/cisave/internal/lab/synthetic"
	"github.com/cisave/cisave/internal/testenv"
)

// newGoShop returns a small Go module that has passed on main, and a function that gives cisave a command there.
func newGoShop(t *testing.T, variables ...string) (dir string, do func(line string) (stdout, stderr string)) {
	testenv.Program(t, "go")
	dir = filepath.Join(t.TempDir(), "shop")
	testenv.Check(t, synthetic.WriteGoShop(t.Context(), dir))
	do = func(line string) (string, string) {
		words := strings.Fields(line)
		result := cisave.With(variables...).Run(t, append([]string{words[0], "-C", dir}, words[1:]...)...)
		return result.Stdout, result.Stderr
	}
	do("run -- go test -count=1 ./...")
	return dir, do
}

func expectMatch(t *testing.T, text, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(text) {
		t.Errorf("this does not match %s:\n%s", pattern, text)
	}
}

func TestARunSaysInTwoLinesWhatRanAndWhy(t *testing.T) {
	dir, do := newGoShop(t)
	testenv.Check(t, synthetic.BreakGoShop(t.Context(), dir))
	decided, _ := do("decide -- go test -count=1 ./...")
	expectMatch(t, decided, `^decision: partial\n`)

	_, notes := do("run -- go test -count=1 ./...")
	expectMatch(t, notes, `^cisave: go test \./\.\.\. runs in part: the declaration of Tax changed \("tax.go", line 4\)
cisave: 1 test failed in [\d.]+s, with 3 left out; recorded a partial run that failed\n$`)
	_, notes = do("run --verbose -- go test -count=1 ./...")
	expectMatch(t, notes, `(?s)runs in full: this is a re-run\n.*cisave: risk: .*guard open-failure`)
}

func TestANewSuiteNamesTheNearestKnownOne(t *testing.T) {
	hubtest.OnEach(t, func(t *testing.T, database string) {
		for _, variables := range [][]string{nil, hubtest.Start(t, database).Variables("shop", store.Write)} {
			_, do := newGoShop(t, variables...)
			const nearest = `this suite is new; the nearest known one is "go test \./\.\.\.", `
			decided, _ := do("decide")
			expectMatch(t, decided, nearest+"which belongs to a command")
			decided, _ = do("decide -- go test -count=1 -ldflags=-X=main.sha=1 ./...")
			expectMatch(t, decided, nearest+"which differs in -ldflags;")
			_, notes := do("run -- go test -count=1 -ldflags=-X=main.sha=1 ./...")
			expectMatch(t, notes, nearest+"which differs in -ldflags;")
			_, notes = do("run -- go test -count=1 -ldflags=-X=main.sha=2 ./...")
			expectMatch(t, notes, nearest+"which differs in the value of -ldflags;")
		}
	})
}

func TestPagesShowWhatRanAndKeepNamesAsText(t *testing.T) {
	dir, do := newGoShop(t)
	testenv.Must(synthetic.Git(t.Context(), dir, "",
		"-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "--allow-empty", "-m", "Nothing"))(t)
	out := t.TempDir()
	for _, line := range []string{
		"try --suite <script>x --out " + out + " -- go test -count=1 -v ./...",
		"status --out " + out,
	} {
		do(line)
		page := readFile(t, filepath.Join(out, "report.html"))
		for _, want := range []string{"week by week", "forces full runs", "test time", "Flaky", "&lt;script&gt;x"} {
			if !strings.Contains(page, want) || strings.Contains(page, "<script") || strings.Contains(page, "NaN") {
				t.Errorf("the page of %q lacks %q, or has a script or a NaN", line, want)
			}
		}
	}
}
