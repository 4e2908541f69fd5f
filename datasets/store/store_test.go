package store

import (
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/parquet-go/parquet-go"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/internal/lab/synthetic/synthetictest"
	"github.com/cisave/cisave/internal/testenv"
)

func TestEverythingComesBack(t *testing.T) {
	projects, _ := synthetictest.Projects(t, 2, 40)
	projects[0].Name = "../_odd name"
	projects[1].Builds = append(projects[1].Builds, datasets.Build{ID: 1000, Seconds: math.NaN()})
	projects[1].Commits["odd"] = &datasets.Commit{
		ID: "odd", Time: projects[1].Builds[0].StartedAt, Incomplete: true,
		Files: []*datasets.FileChange{{Path: "caf\xe9.md", Edit: datasets.Version}}, Resolved: map[string]*datasets.TestFile{"lost": nil},
	}
	dataset := Dataset(t.TempDir())
	testenv.Must(dataset.AddBuilds(projects))(t)
	for _, project := range projects {
		testenv.Check(t, dataset.WriteCommits(project, 7))
	}
	if diff := cmp.Diff(projects, testenv.Must(dataset.Load())(t), cmpopts.EquateNaNs(), cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
	if version := testenv.Must(dataset.MinerVersion(projects[0].Name))(t); version != 7 {
		t.Errorf("the miner version is %d", version)
	}
}

func TestImportsAddUp(t *testing.T) {
	dataset := Dataset(t.TempDir())
	add := func(name string, builds ...datasets.Build) {
		testenv.Must(dataset.AddBuilds([]*datasets.Project{{Name: name, Builds: builds}}))(t)
	}
	add("b", datasets.Build{ID: 2}, datasets.Build{ID: 3})
	testenv.Check(t, dataset.AddFailedTests([]FailedTest{{"b", 2, "x"}, {"b", 3, "on a pass"}, {"gone", 1, "y"}}))
	add("a", datasets.Build{ID: 2})
	add("b", datasets.Build{ID: 1}, datasets.Build{ID: 2, Failed: true, FailedTests: []string{"z"}})
	want := []*datasets.Project{
		{Name: "a", Builds: []datasets.Build{{ID: 2}}},
		{Name: "b", Builds: []datasets.Build{{ID: 1}, {ID: 2, Failed: true, FailedTests: []string{"x", "z"}}, {ID: 3}}},
	}
	if diff := cmp.Diff(want, testenv.Must(dataset.Projects())(t), cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func TestUnreadableFilesAreRefusedAndKept(t *testing.T) {
	type narrowRow struct {
		Project string `parquet:"project"`
	}
	stamped := func(version string) func(io.Writer) error {
		return func(w io.Writer) error {
			return parquet.Write(w, []narrowRow{{"a"}}, parquet.KeyValueMetadata(versionKey, version))
		}
	}
	for want, write := range map[string]func(io.Writer) error{
		"upgrade cisave":            stamped("2"),
		"not written by cisave-lab": stamped(""),
		"column build is missing":   stamped("1"),
		"not a Parquet file":        func(w io.Writer) error { _, err := io.WriteString(w, "PAR1 cut short"); return err },
	} {
		dataset := Dataset(t.TempDir())
		testenv.Check(t, atomicfile.Write(dataset.file(buildsFile), write))
		before := testenv.Must(os.ReadFile(dataset.file(buildsFile)))(t)
		_, readErr := dataset.Load()
		_, addErr := dataset.AddBuilds([]*datasets.Project{{Name: "a", Builds: []datasets.Build{{}}}})
		for _, err := range []error{readErr, addErr} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
		if !slices.Equal(before, testenv.Must(os.ReadFile(dataset.file(buildsFile)))(t)) {
			t.Errorf("%s: the file was overwritten", want)
		}
	}
}
