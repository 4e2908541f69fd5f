package store

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/parquet-go/parquet-go"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/lab/synthetic/synthetictest"
	"github.com/cisave/cisave/internal/testenv"
)

func TestEverythingComesBack(t *testing.T) {
	const minerVersion = 7
	projects, _ := synthetictest.Projects(t, 2, 40)
	projects[0].Name = "../_odd name"
	projects[1].Builds = append(projects[1].Builds, datasets.Build{ID: 1000, Seconds: math.NaN()})
	projects[1].Commits["odd"] = &datasets.Commit{
		ID:         "odd",
		Time:       projects[1].Builds[0].StartedAt,
		Incomplete: true,
		Files:      []*datasets.FileChange{{Path: "caf\xe9.md", Edit: datasets.Version}},
		Resolved:   map[string]*datasets.TestFile{"lost": nil},
	}

	dataset := Dataset(t.TempDir())
	testenv.Must(dataset.AddBuilds(projects))(t)
	for _, project := range projects {
		testenv.Check(t, dataset.WriteCommits(project, minerVersion))
	}

	loaded := testenv.Must(dataset.Load())(t)
	if diff := cmp.Diff(projects, loaded, cmpopts.EquateNaNs(), cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
	if version := testenv.Must(dataset.MinerVersion(projects[0].Name))(t); version != minerVersion {
		t.Errorf("the miner version is %d", version)
	}
}

func addBuilds(t *testing.T, dataset Dataset, project string, builds ...datasets.Build) {
	t.Helper()
	testenv.Must(dataset.AddBuilds([]*datasets.Project{{Name: project, Builds: builds}}))(t)
}

func TestImportsAddUp(t *testing.T) {
	dataset := Dataset(t.TempDir())
	addBuilds(t, dataset, "b", datasets.Build{ID: 2}, datasets.Build{ID: 3})
	testenv.Check(t, dataset.AddFailedTests([]FailedTest{
		{Project: "b", Build: 2, Test: "x"},
		{Project: "b", Build: 3, Test: "on a pass"},
		{Project: "gone", Build: 1, Test: "y"},
	}))
	addBuilds(t, dataset, "a", datasets.Build{ID: 2})
	addBuilds(t, dataset, "b", datasets.Build{ID: 1}, datasets.Build{ID: 2, Failed: true, FailedTests: []string{"z"}})

	want := []*datasets.Project{
		{Name: "a", Builds: []datasets.Build{{ID: 2}}},
		{Name: "b", Builds: []datasets.Build{{ID: 1}, {ID: 2, Failed: true, FailedTests: []string{"x", "z"}}, {ID: 3}}},
	}
	if diff := cmp.Diff(want, testenv.Must(dataset.Projects())(t), cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func TestABuildKnownOnlyFromItsTestsAddsOnlyThose(t *testing.T) {
	results := []datasets.TestResult{{Test: "x", Seconds: 1}}
	dataset := Dataset(t.TempDir())
	addBuilds(t, dataset, "a", datasets.Build{ID: 1, Seconds: 60})
	addBuilds(t, dataset, "a", datasets.Build{ID: 1, Seconds: 1, Tests: results, FromTests: true})

	want := []datasets.Build{{ID: 1, Seconds: 60, Tests: results}}
	got := testenv.Must(dataset.Load())(t)[0].Builds
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func TestFileNamesOfProjects(t *testing.T) {
	for project, want := range map[string]string{
		"acme/shop": "acme+shop",
		"acme+shop": "acme%2Bshop",
		"acme shop": "acme%2520shop",
		"../shop":   "%2E.+shop",
		"_shop":     "%5Fshop",
	} {
		if got := escapeProject(project); got != want {
			t.Errorf("%s is stored as %s, want %s", project, got, want)
		}
	}
}

func TestMissingFeaturesAreNull(t *testing.T) {
	type row struct {
		Project string   `parquet:"project"`
		Build   int64    `parquet:"build"`
		Failed  bool     `parquet:"failed"`
		Lines   *float64 `parquet:"lines,optional"`
		Age     *float64 `parquet:"age,optional"`
	}
	path := filepath.Join(t.TempDir(), "features.parquet")
	written := []FeatureRow{{Project: "a", Build: 2, Failed: true, Values: []float64{0, math.NaN()}}}
	testenv.Check(t, FeatureTable{Columns: []string{"lines", "age"}, Rows: written}.Write(path))

	want := []row{{Project: "a", Build: 2, Failed: true, Lines: new(0.0)}}
	if diff := cmp.Diff(want, testenv.Must(parquet.ReadFile[row](path))(t)); diff != "" {
		t.Error(diff)
	}
}

func TestUnreadableFilesAreRefusedAndKept(t *testing.T) {
	// withVersion returns a Parquet file that has a format version, but only one of the columns.
	withVersion := func(version string) []byte {
		type narrowRow struct {
			Project string `parquet:"project"`
		}
		var file bytes.Buffer
		rows := []narrowRow{{Project: "a"}}
		testenv.Check(t, parquet.Write(&file, rows, parquet.KeyValueMetadata(versionKey, version)))
		return file.Bytes()
	}

	for want, content := range map[string][]byte{
		"upgrade cisave":            withVersion("2"),
		"not written by cisave-lab": withVersion(""),
		"column build is missing":   withVersion("1"),
		"not a Parquet file":        []byte("PAR1 cut short"),
	} {
		dataset := Dataset(t.TempDir())
		path := dataset.file(buildsFile)
		testenv.Check(t, os.WriteFile(path, content, 0o600))

		_, readErr := dataset.Load()
		_, addErr := dataset.AddBuilds([]*datasets.Project{{Name: "a", Builds: []datasets.Build{{}}}})
		for _, err := range []error{readErr, addErr} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
		if !bytes.Equal(content, testenv.Must(os.ReadFile(path))(t)) {
			t.Errorf("%s: the file was overwritten", want)
		}
	}
}
