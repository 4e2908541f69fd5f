package lab

import (
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/testenv"
)

func load(t *testing.T, data string) *datasets.Project {
	t.Helper()
	return testenv.Must(store.Dataset(data).Load())(t)[0]
}

const usualResults = `build,started_at,commit,test,seconds,outcome,false_positive
7,2024-01-31 10:00:05,abc,b,1.5,failed,
7,2024-01-31 10:00:00,abc,a,,passed,
7,2024-01-31 10:00:09,abc,b,0.5,passed,
7,2024-01-31 10:00:09,abc,c,0,skipped,
12,2024-02-01 10:00:00,def,a,3,error,true
`

func TestResultsImportInAnyLayout(t *testing.T) {
	want := []datasets.Build{
		{ID: 7, Commit: "abc", StartedAt: time.Date(2024, 1, 31, 10, 0, 0, 0, time.UTC), Failed: true, Seconds: 2, FailedTests: []string{"b"}, FromTests: true,
			Tests: []datasets.TestResult{{Test: "b", Seconds: 2, Failed: true, Flaky: true}, {Test: "a", Seconds: math.NaN()}}},
		{ID: 12, Commit: "def", StartedAt: time.Date(2024, 2, 1, 10, 0, 0, 0, time.UTC), Failed: true, Seconds: 3, FailedTests: []string{"a"}, FromTests: true,
			Tests: []datasets.TestResult{{Test: "a", Seconds: 3, Failed: true, FalsePositive: true}}},
	}
	const other = "Verdict;Name;Ms;Job;When;SHA;Infra\n1;a;3000;0af-x;01/02/2024 10:00;def;yes\n1;b;1500;f31-y;31/01/2024 10:00;abc;no\n0;a;;f31-y;31/01/2024 10:00;abc;no\n0;b;500;f31-y;31/01/2024 10:00;abc;no\n"
	for name, args := range map[string][]string{
		"usual": {testenv.WriteFile(t, "acme+shop.csv", usualResults)},
		"mapped": {testenv.WriteFile(t, "export.csv", other), "--project", "acme/shop", "--failed", "1", "--passed", "0", "--time-unit", "ms",
			"--column", "build=Job,test=Name,outcome=Verdict,seconds=Ms", "--column", "started_at=When,commit=SHA,false_positive=Infra"},
	} {
		data := t.TempDir()
		for range 2 { // The second time changes nothing.
			lab.OK(t, append([]string{"import", "tests", "--out", data}, args...)...)
		}
		got := load(t, data)
		if name == "mapped" { // Builds without numbers are put in order of time.
			got.Builds[0].ID, got.Builds[1].ID = 7, 12
		}
		if diff := cmp.Diff(want, got.Builds, cmpopts.EquateNaNs()); diff != "" || got.Name != "acme/shop" {
			t.Errorf("%s, of %s: %s", name, got.Name, diff)
		}
	}
}

func TestUnclearResultsAreRefused(t *testing.T) {
	data := filepath.Join(t.TempDir(), "data")
	for want, table := range map[string]string{
		`row 2, column outcome: "1" is no outcome`: "build,test,outcome\n1,a,1\n",
		"--column FIELD=NAME":                      "build,name,outcome\n1,a,passed\n",
		"is no duration":                           "build,test,outcome,seconds\n1,a,passed,-1\n",
		"every row needs a build":                  "build,test,outcome\n,a,passed\n",
		"is no test's name":                        "build,test,outcome\n1," + strings.Repeat("a", 4097) + ",passed\n",
		"differs from an earlier row":              "build,test,outcome,commit\n1,a,passed,x\n1,b,passed,y\n",
		"needs a started_at":                       "build,test,outcome\nnightly,a,passed\n",
		"--date-order":                             "build,test,outcome,started_at\n1,a,passed,01/02/2024\n",
		"no test ran":                              "build,test,outcome\n1,a,skipped\n",
	} {
		lab.Fails(t, cli.ExitFailed, want, "import", "tests", testenv.WriteFile(t, "good.csv", usualResults), testenv.WriteFile(t, "p.csv", table), "--out", data)
	}
	lab.Fails(t, cli.ExitFailed, "called took", "import", "tests", testenv.WriteFile(t, "p.csv", usualResults), "--column", "seconds=took", "--out", data)
	lab.Fails(t, cli.ExitUsage, "FIELD=COLUMN", "import", "tests", "p.csv", "--column", "time=took", "--out", data)
	lab.Fails(t, cli.ExitFailed, "is not a dataset", "eval", data, "--out", t.TempDir())
}

func TestImportsAddToWhatIsKnown(t *testing.T) {
	data, corpus := minedDataset(t, 1, 10)
	before := load(t, data)
	folder := filepath.Join(t.TempDir(), "Synthetic+Project-1")
	changes := "commit,path,status\n" + before.Builds[1].Commit + ",other.py,M\nnew,b.py,D\nnew,a.py,A\n"
	testenv.Check(t, atomicfile.WriteBytes(filepath.Join(folder, "changes.csv"), []byte(changes)))
	testenv.Check(t, atomicfile.WriteBytes(filepath.Join(folder, "commits.csv"), []byte("commit,parents\nnew,first second\n")))
	lab.OK(t, "import", "tests", corpus.Tests[0], "--out", data)
	lab.OK(t, "import", "changes", folder, "--out", data)
	lab.OK(t, "import", "travistorrent", corpus.Builds, "--out", data)

	after := load(t, data)
	added := after.Commits["new"]
	if !added.Incomplete || added.FirstParent() != "first" || len(added.Files) != 2 || added.Files[0].Old.Exists() || added.Files[1].New.Exists() || len(after.Builds[0].Tests) != 6 {
		t.Errorf("got %+v and %+v", added, after.Builds[0])
	}
	delete(after.Commits, "new")
	if diff := cmp.Diff(before, after, cmpopts.EquateNaNs(), cmpopts.IgnoreFields(datasets.Build{}, "Tests")); diff != "" {
		t.Error(diff)
	}
}

func TestEvalOfTests(t *testing.T) {
	data, corpus := minedDataset(t, 3, 50)
	lab.OK(t, append([]string{"import", "tests", "--out", data}, corpus.Tests...)...)
	evaluate := func(flags ...string) (metrics eval.Metrics, orders string, strategies []string) {
		out := t.TempDir()
		lab.OK(t, append([]string{"eval", data, "--out", out, "--no-guards", "--folds", "3"}, flags...)...)
		orders = readFile(t, out, "orders.csv")
		for _, line := range strings.Fields(orders)[1:] {
			if strategy := strings.Split(line, ",")[2]; !slices.Contains(strategies, strategy) {
				strategies = append(strategies, strategy)
			}
		}
		return clitest.Decode[eval.Metrics](t, readFile(t, out, "metrics.json")), orders, strategies
	}
	all, orders, strategies := evaluate("--threshold", "0.1")
	if len(strategies) != len(infer.Strategies())+1 || len(all.InSample) > 0 || all.Settings[len(eval.Sweep(infer.GateCISave))].Partial == nil || len(all.Tests.Queues) != 4 {
		t.Errorf("got %v, with %v in sample", strategies, all.InSample)
	}
	if testing.Short() { // The rest repeats the same concurrent work.
		return
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if _, again, _ := evaluate("--threshold", "0.1"); again != orders {
		t.Error("one thread gives other orders")
	}

	cuts, _, strategies := evaluate("--technique", "cisave", "--recall", "0.5", "--time", "1m", "--percent", "25")
	if want := []string{"cisave@0.5", "cisave@25%", "cisave@60s"}; !slices.Equal(strategies, want) || len(cuts.Settings) != 1 || cuts.Settings[0].Setting != want[0] || cuts.Tests.Settings[1].SavedTime < 0.6 {
		t.Errorf("got %v and %+v", strategies, cuts.Tests.Settings[1].TestFigures)
	}
	hidden, _, _ := evaluate("--technique", "freqselect")
	if revealed, _, _ := evaluate("--technique", "freqselect", "--reveal-skipped"); !revealed.Tests.SkippedResultsRevealed || revealed.Tests.Settings[0].TestRecall <= hidden.Tests.Settings[0].TestRecall {
		t.Error("FreqSelect must go blind unless it is shown what it skipped")
	}

	for want, flags := range map[string][]string{
		"--percent is 0": {"--percent", "0"}, "no length of time": {"--time", "soon"}, "--batch": {"--batch", "0"}, "leaves out": {"--technique", "prio", "--recall", "0.9"},
	} {
		lab.Fails(t, cli.ExitUsage, want, append([]string{"eval", data, "--out", t.TempDir()}, flags...)...)
	}
}

func TestOnlyTheModelOfTestsIsReplaced(t *testing.T) {
	data, corpus := importedDataset(t, 1, 60)
	bundle := filepath.Join(t.TempDir(), "bundle")
	lab.OK(t, "import", "tests", corpus.Tests[0], "--out", data)
	lab.OK(t, "train", data, "--only-tests", "--out", bundle)
	embedded := contents(t, filepath.Join(testenv.Root(), "models", "default"))
	for name, content := range contents(t, bundle) {
		if replaced := strings.HasPrefix(name, "test_risk") || name == "manifest.json"; replaced == (embedded[name] == content) {
			t.Errorf("%s: replaced should be %t", name, replaced)
		}
	}
	if said := lab.OK(t, "eval", data, "--model", bundle, "--technique", "cisave", "--out", t.TempDir()).Stderr; !strings.Contains(said, "flatter") {
		t.Errorf("it says %q", said)
	}
}
