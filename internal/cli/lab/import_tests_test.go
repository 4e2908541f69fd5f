package lab

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/testenv"
)

func firstProject(t *testing.T, data string) *datasets.Project {
	t.Helper()
	return testenv.Must(store.Dataset(data).Load())(t)[0]
}

func importTestResults(t *testing.T, data string, filesAndFlags ...string) {
	t.Helper()
	lab.OK(t, slices.Concat([]string{"import", "tests", "--out", data}, filesAndFlags)...)
}

const usualResults = `build,started_at,commit,test,seconds,outcome,false_positive
7,2024-01-31 10:00:05,abc,b,1.5,failed,
7,2024-01-31 10:00:00,abc,a,,passed,
7,2024-01-31 10:00:09,abc,b,0.5,passed,
7,2024-01-31 10:00:09,abc,c,0,skipped,
12,2024-02-01 10:00:00,def,a,3,error,true
`

// unusualResults says the same as usualResults, except that its builds have no numbers.
const unusualResults = `Verdict;Name;Ms;Job;When;SHA;Infra
1;a;3000;0af-x;01/02/2024 10:00;def;yes
1;b;1500;f31-y;31/01/2024 10:00;abc;no
0;a;;f31-y;31/01/2024 10:00;abc;no
0;b;500;f31-y;31/01/2024 10:00;abc;no
`

var buildsOfUsualResults = []datasets.Build{
	{
		ID:          7,
		Commit:      "abc",
		StartedAt:   time.Date(2024, 1, 31, 10, 0, 0, 0, time.UTC),
		Failed:      true,
		Seconds:     2,
		FailedTests: []string{"b"},
		FromTests:   true,
		Tests: []datasets.TestResult{
			{Test: "b", Seconds: 2, Failed: true, Flaky: true},
			{Test: "a", Seconds: math.NaN()},
		},
	},
	{
		ID:          12,
		Commit:      "def",
		StartedAt:   time.Date(2024, 2, 1, 10, 0, 0, 0, time.UTC),
		Failed:      true,
		Seconds:     3,
		FailedTests: []string{"a"},
		FromTests:   true,
		Tests:       []datasets.TestResult{{Test: "a", Seconds: 3, Failed: true, FalsePositive: true}},
	},
}

func TestResultsImportInAnyLayout(t *testing.T) {
	for name, args := range map[string][]string{
		"usual": {testenv.WriteFile(t, "acme+shop.csv", usualResults)},
		"unusual": {
			testenv.WriteFile(t, "export.csv", unusualResults),
			"--project", "acme/shop", "--failed", "1", "--passed", "0", "--time-unit", "ms",
			"--column", "build=Job,test=Name,outcome=Verdict,seconds=Ms",
			"--column", "started_at=When,commit=SHA,false_positive=Infra",
		},
	} {
		data := t.TempDir()
		importTestResults(t, data, args...)
		importTestResults(t, data, args...) // The second time changes nothing.

		project := firstProject(t, data)
		if name == "unusual" { // Builds without numbers are put in order of time, and get numbers of their own.
			project.Builds[0].ID = 7
			project.Builds[1].ID = 12
		}
		if project.Name != "acme/shop" {
			t.Errorf("%s: the project is called %s", name, project.Name)
		}
		if diff := cmp.Diff(buildsOfUsualResults, project.Builds, cmpopts.EquateNaNs()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestUnclearResultsAreRefused(t *testing.T) {
	data := filepath.Join(t.TempDir(), "data")
	good := testenv.WriteFile(t, "good.csv", usualResults)
	for want, table := range map[string]string{
		`row 2, column outcome: "1" is no outcome`: "build,test,outcome\n1,a,1\n",

		"--column FIELD=NAME":         "build,name,outcome\n1,a,passed\n",
		"is no duration":              "build,test,outcome,seconds\n1,a,passed,-1\n",
		"every row needs a build":     "build,test,outcome\n,a,passed\n",
		"is no test's name":           "build,test,outcome\n1," + strings.Repeat("a", 4097) + ",passed\n",
		"differs from an earlier row": "build,test,outcome,commit\n1,a,passed,x\n1,b,passed,y\n",
		"needs a started_at":          "build,test,outcome\nnightly,a,passed\n",
		"--date-order":                "build,test,outcome,started_at\n1,a,passed,01/02/2024\n",
		"no test ran":                 "build,test,outcome\n1,a,skipped\n",
	} {
		bad := testenv.WriteFile(t, "p.csv", table)
		lab.Fails(t, cli.ExitFailed, want, "import", "tests", good, bad, "--out", data)
	}
	lab.Fails(t, cli.ExitFailed, "called took", "import", "tests", good, "--column", "seconds=took", "--out", data)
	lab.Fails(t, cli.ExitUsage, "FIELD=COLUMN", "import", "tests", "p.csv", "--column", "time=took", "--out", data)

	// Not even the good file has been imported.
	lab.Fails(t, cli.ExitFailed, "is not a dataset", "eval", data, "--out", t.TempDir())
}

func TestImportsAddToWhatIsKnown(t *testing.T) {
	data, corpus := minedDataset(t, 1, 10)
	before := firstProject(t, data)

	// These tables contradict a mined commit, and add the commit "new".
	folder := filepath.Join(t.TempDir(), "Synthetic+Project-1")
	for name, table := range map[string]string{
		"changes.csv": "commit,path,status\n" + before.Builds[1].Commit + ",other.py,M\nnew,b.py,D\nnew,a.py,A\n",
		"commits.csv": "commit,parents\nnew,first second\n",
	} {
		testenv.Check(t, atomicfile.WriteBytes(filepath.Join(folder, name), []byte(table)))
	}
	importTestResults(t, data, corpus.Tests[0])
	lab.OK(t, "import", "changes", folder, "--out", data)
	lab.OK(t, "import", "travistorrent", corpus.Builds, "--out", data)
	after := firstProject(t, data)

	added := after.Commits["new"]
	if !added.Incomplete || added.FirstParent() != "first" || len(added.Files) != 2 {
		t.Fatalf("the new commit is %+v", added)
	}
	if added.Files[0].Old.Exists() || added.Files[1].New.Exists() {
		t.Errorf("it should add %+v and delete %+v", added.Files[0], added.Files[1])
	}
	if len(after.Builds[0].Tests) != 6 {
		t.Errorf("the first build is %+v", after.Builds[0])
	}

	delete(after.Commits, "new")
	exceptTests := cmpopts.IgnoreFields(datasets.Build{}, "Tests")
	if diff := cmp.Diff(before, after, cmpopts.EquateNaNs(), exceptTests); diff != "" {
		t.Error(diff)
	}
}
