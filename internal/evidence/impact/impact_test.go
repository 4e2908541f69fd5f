package impact_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/cli/ci"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/job/plans"
	"github.com/cisave/cisave/internal/repo/gittest"
)

type files = gittest.Files

var cisave = clitest.Runner{Program: ci.Command}

// selection says which of a project's two tests run.
type selection string

const (
	neither selection = ""
	onlyA   selection = "a"
	onlyB   selection = "b"
	both    selection = "ab"
)

// selectionCase is one way in which a test can use a file, or seem to.
// Each project has a test of a, and a test of b, which does not use a unless a case makes it.
type selectionCase struct {
	name string
	// with adds files to the project, or replaces some.
	with files
	// change is the path that is then edited.
	change string
	want   selection
}

func checkSelections(t *testing.T, project files, cases []selectionCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			base := merged(project, c.with)
			plan := planAfter(t, base, files{c.change: base[c.change] + "\nchanged\n"})
			if got := selectionOf(plan); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func merged(project, more files) files {
	all := maps.Clone(project)
	maps.Copy(all, more)
	return all
}

var testOfB = regexp.MustCompile(`b_|b\.|BTest`)

func selectionOf(plan plans.Plan) selection {
	var running []string
	for _, test := range plan.Tests {
		switch {
		case !test.Run:
		case testOfB.MatchString(test.File):
			running = append(running, "b")
		default:
			running = append(running, "a")
		}
	}
	slices.Sort(running)
	return selection(strings.Join(running, ""))
}

// planAfter lifts the guards, which would otherwise hide a gap in the selection.
func planAfter(t *testing.T, project, change files) plans.Plan {
	t.Helper()
	r := gittest.New(t)
	r.Commit("Start", project)
	r.Write(change)
	result := cisave.OK(t, "decide", "-C", r.Dir, "--base=HEAD", "--no-guards", "--threshold=0", "--format=json")
	plan := clitest.Decode[plans.Plan](t, result.Stdout)
	if len(plan.Tests) != 2 || plan.Doubt {
		t.Fatalf("got %+v", plan)
	}
	return plan
}
