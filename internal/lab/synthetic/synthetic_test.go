package synthetic

import (
	"encoding/csv"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/testenv"
)

// readTable returns the rows of a CSV file, without its header.
func readTable(t *testing.T, path string) [][]string {
	t.Helper()
	file := testenv.Must(os.Open(path))(t)
	defer file.Close()
	return testenv.Must(csv.NewReader(file).ReadAll())(t)[1:]
}

func TestTablesDescribeTheRepositories(t *testing.T) {
	const (
		projectColumn = 1
		commitColumn  = 2
	)
	corpus := testenv.Must(Generate(t.Context(), t.TempDir(), 2, 20, 1))(t)
	builds := readTable(t, corpus.Builds)

	for i, project := range []string{"synthetic/project-1", "synthetic/project-2"} {
		var built []string
		for _, row := range builds {
			if row[projectColumn] == project {
				built = append(built, row[commitColumn])
			}
		}
		if len(built) < 20 || len(built) > 23 {
			t.Errorf("%s has %d builds", project, len(built))
		}

		git := func(args ...string) string {
			return testenv.Must(Git(t.Context(), corpus.Checkouts[i], "", args...))(t)
		}
		if commits := strings.Fields(git("rev-list", "--all", "--reverse")); !slices.Equal(built, commits) {
			t.Errorf("%s has builds of %v, but the commits %v", project, built, commits)
		}
		if status := git("status", "--short", "--branch"); status != "## main" {
			t.Errorf("the checkout of %s has the status %q", project, status)
		}
		if results := readTable(t, corpus.Tests[i]); len(results) != modules*len(built) {
			t.Errorf("%s has %d results for %d builds", project, len(results), len(built))
		}
	}
}

func TestTheSeedDecidesTheHistory(t *testing.T) {
	script := func(seed uint64) string {
		return newHistory(rand.New(rand.NewPCG(seed, 0)), 30).script.String()
	}
	first := script(1)
	if script(1) != first {
		t.Error("one seed gives two histories")
	}
	if script(2) == first {
		t.Error("two seeds give the same history")
	}
}

func TestProseAndCommentsBreakNothing(t *testing.T) {
	h := &history{random: rand.New(rand.NewPCG(1, 0))}
	harmlessChanges := 0
	for range 200 {
		change := h.drawChange(0, false)
		harmless := change.path == "README.md" || strings.HasPrefix(change.line, "#")
		if harmless {
			harmlessChanges++
		}
		if harmless != (change.breakChance == 0) || change.mends {
			t.Fatalf("on a branch that passes, it draws %+v", change)
		}
	}
	if harmlessChanges == 0 {
		t.Error("no change was harmless")
	}
}

func TestEachTestTakesTwiceAsLongAsTheLast(t *testing.T) {
	const want = `build,test,seconds,outcome
7,tests/test_part0.py,5.000,passed
7,tests/test_part1.py,10.000,failed
7,tests/test_part2.py,20.000,passed
7,tests/test_part3.py,40.000,passed
7,tests/test_part4.py,80.000,passed
7,tests/test_part5.py,160.000,passed
`
	got := testResultsTable([]build{{number: 7, failed: true, failedTest: "tests/test_part1.py", seconds: 320}})
	if got != want {
		t.Errorf("got:\n%s", got)
	}
}
