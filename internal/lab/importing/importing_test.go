package importing

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/datasets/travistorrent"
	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
)

// The golden tests of internal/cli/lab hold each import to its counts and messages.
// These check what it leaves on disk.

func newImporter(t *testing.T) Importer {
	t.Helper()
	return Importer{
		Dataset:  store.Dataset(filepath.Join(t.TempDir(), "data")),
		Notef:    t.Logf,
		Progress: func(int) func() { return func() {} },
	}
}

// importerWithShop returns an importer whose dataset has the project Acme/Shop, with one failed build of commit aaa.
func importerWithShop(t *testing.T) Importer {
	t.Helper()
	importer := newImporter(t)
	shop := &datasets.Project{Name: "Acme/Shop", Builds: []datasets.Build{{ID: 1, Commit: "aaa", Failed: true}}}
	testenv.Must(importer.Dataset.AddBuilds([]*datasets.Project{shop}))(t)
	return importer
}

// loadShop loads a dataset that must have no project but Acme/Shop.
func loadShop(t *testing.T, importer Importer) *datasets.Project {
	t.Helper()
	projects := testenv.Must(importer.Dataset.Load())(t)
	if len(projects) != 1 || projects[0].Name != "Acme/Shop" {
		t.Fatalf("the dataset holds %+v", projects)
	}
	return projects[0]
}

func TestNothingIsWrittenIfEveryBuildIsDropped(t *testing.T) {
	importer := newImporter(t)
	file := testenv.WriteFile(t, "jobs.csv", "tr_build_id,gh_project_name,tr_status,tr_duration\n1,shop,passed,60\n")
	options := TravisTorrentOptions{Filters: travistorrent.Filters{MinBuilds: 2}}

	report, err := importer.TravisTorrent([]string{file}, options)
	if !errors.Is(err, ErrNoBuilds) || len(report.DroppedProjects) != 1 {
		t.Errorf("got %+v and %v", report, err)
	}
	if _, err := os.Stat(string(importer.Dataset)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the dataset was created: %v", err)
	}
}

func TestBothKindsOfTestsJoinAProjectInAnyLetterCase(t *testing.T) {
	importer := importerWithShop(t)
	names := testenv.WriteFile(t, "acme+shop.csv", "tr_build_id,test\n1,CartTest\n")
	results := testenv.WriteFile(t, "ACME+SHOP.csv", "build,test,outcome,seconds\n1,OrderTest,passed,2\n")
	testenv.Must(importer.Tests([]string{names, results}, TestsOptions{}))(t)

	want := []datasets.Build{{
		ID:          1,
		Commit:      "aaa",
		Failed:      true,
		FailedTests: []string{"CartTest"},
		Tests:       []datasets.TestResult{{Test: "OrderTest", Seconds: 2}},
	}}
	if diff := cmp.Diff(want, loadShop(t, importer).Builds); diff != "" {
		t.Error(diff)
	}
}

func TestOneBadTableOfTestsKeepsTheOthersOut(t *testing.T) {
	importer := importerWithShop(t)
	files := []string{
		testenv.WriteFile(t, "acme+shop.csv", "tr_build_id,test\n1,CartTest\n"),
		testenv.WriteFile(t, "blog.csv", "build,test,outcome\n1,PostTest,passed\n"),
		testenv.WriteFile(t, "wiki.csv", "build,test,outcome\n1,PageTest,perhaps\n"),
	}
	if _, err := importer.Tests(files, TestsOptions{}); err == nil {
		t.Fatal("the import succeeded")
	}
	if got := loadShop(t, importer).Builds[0].FailedTests; len(got) > 0 {
		t.Errorf("the failed tests %q were imported", got)
	}
}

func TestChangesReplaceNoMinedCommit(t *testing.T) {
	const olderMiner = 1
	importer := importerWithShop(t)
	shop := loadShop(t, importer)
	shop.Commits = map[string]*datasets.Commit{"aaa": {ID: "aaa"}, "bbb": {ID: "bbb", Incomplete: true}}
	testenv.Check(t, importer.Dataset.WriteCommits(shop, olderMiner))

	folder := filepath.Dir(testenv.WriteFile(t, "changes.csv", "commit,path\naaa,a.py\nbbb,README.md\n"))
	report := testenv.Must(importer.Changes([]string{folder}, ChangesOptions{Project: "acme/shop"}))(t)

	want := ChangesReport{Commits: 2, AlreadyMined: 1, Builds: 1, Described: 1}
	if report != want {
		t.Errorf("got %+v, want %+v", report, want)
	}
	commits := loadShop(t, importer).Commits
	if mined := commits["aaa"]; mined.Incomplete || len(mined.Files) > 0 {
		t.Errorf("the mined commit is now %+v", mined)
	}
	if files := commits["bbb"].Files; len(files) != 1 || files[0].Kind != datasets.Doc {
		t.Errorf("the incomplete commit now has %+v", files)
	}
	if version := testenv.Must(importer.Dataset.MinerVersion(shop.Name))(t); version != olderMiner {
		t.Errorf("the miner version is now %d", version)
	}
}

func TestThresholdOfAnImportedModel(t *testing.T) {
	bundle := &models.Bundle{Gate: models.Member{Threshold: 0.1}, Jin20: models.Member{Threshold: 0.2}}
	for name, test := range map[string]struct {
		options ModelOptions
		want    float64
	}{
		"a gate follows a recall": {options: ModelOptions{Role: models.Gate}, want: 0},
		"another keeps its own":   {options: ModelOptions{Role: models.Jin20}, want: 0.2},
		"zero can be given":       {options: ModelOptions{Role: models.Jin20, Threshold: new(0.0)}, want: 0},
	} {
		if got := test.options.thresholdIn(bundle); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
