package testresults

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/layout"
	"github.com/cisave/cisave/internal/testenv"
)

// importTables reads the tables of one project.
func importTables(t *testing.T, tableLayout layout.Layout, tables ...string) ([]datasets.Build, *Summary, error) {
	t.Helper()
	importer := Importer{Layout: tableLayout, Summary: &Summary{}}
	for _, content := range tables {
		if err := importer.Read(testenv.WriteFile(t, "results.csv", content)); err != nil {
			return nil, nil, err
		}
	}
	builds, err := importer.Builds(nil)
	return builds, importer.Summary, err
}

func TestRowsBecomeBuilds(t *testing.T) {
	const first = `build,started_at,commit,branch,pull_request,test,seconds,outcome,false_positive
12,,,,,a,,error,true
7,2024-01-31 10:00:05,abc,,4,b,1.5,FAILED,
7,2024-01-31 10:00:00,,fix,4,a,,passed,true
7,2024-01-31 09:00:00,abc,fix,4,c,9,skipped,
`
	const second = "build,test,seconds,outcome\n7,b,0.5,ok\n"
	builds, summary, err := importTables(t, layout.Layout{}, first, second)
	testenv.Check(t, err)

	want := []datasets.Build{
		{
			ID:          7,
			Commit:      "abc",
			Branch:      "fix",
			PullRequest: 4,
			StartedAt:   time.Date(2024, 1, 31, 10, 0, 0, 0, time.UTC),
			Failed:      true,
			Seconds:     2,
			FailedTests: []string{"b"},
			Tests: []datasets.TestResult{
				{Test: "b", Seconds: 2, Failed: true, Flaky: true},
				{Test: "a", Seconds: math.NaN()},
			},
			FromTests: true,
		},
		{
			ID:          12,
			Failed:      true,
			Seconds:     math.NaN(),
			FailedTests: []string{"a"},
			Tests:       []datasets.TestResult{{Test: "a", Seconds: math.NaN(), Failed: true, FalsePositive: true}},
			FromTests:   true,
		},
	}
	if diff := cmp.Diff(want, summary.Keep(builds, nil), cmpopts.EquateNaNs()); diff != "" {
		t.Error(diff)
	}
	wantSummary := &Summary{Rows: 5, Repeats: 1, Skipped: 1, Builds: 2, Results: 3, Failed: 2, Untimed: 2}
	if diff := cmp.Diff(wantSummary, summary); diff != "" {
		t.Error(diff)
	}
}

func TestOneNamedBuildPutsAllInOrderOfTime(t *testing.T) {
	// 1234e56 is a commit's ID, although it also reads as a number.
	const content = `build,started_at,test,outcome
5,2024-01-02,later,passed
1234e56,2024-01-01,earlier,passed
`
	builds, _, err := importTables(t, layout.Layout{}, content)
	testenv.Check(t, err)

	// An ID is the Unix time, and then the last six digits of the CRC-32 of "01234e56" or of "5".
	if len(builds) != 2 || builds[0].ID != 1704067200_011536 || builds[1].ID != 1704153600_203566 {
		t.Errorf("got %+v", builds)
	}
}

func TestOwnWordsOverrideTheUsualOnes(t *testing.T) {
	own := layout.Layout{
		Passed:  []string{"0", "Both"},
		Failed:  []string{" 1", "both"},
		Skipped: []string{"timeout"},
		Unit:    layout.InMinutes,
	}
	const content = `build,test,outcome,seconds
1,a,0,1
1,b,1,2
1,c,both,0
1,d,timeout,4
`
	builds, _, err := importTables(t, own, content)
	testenv.Check(t, err)

	want := []datasets.TestResult{
		{Test: "a", Seconds: 60},
		{Test: "b", Seconds: 120, Failed: true},
		{Test: "c", Failed: true},
	}
	if diff := cmp.Diff(want, builds[0].Tests); diff != "" {
		t.Error(diff)
	}
}

func TestKeepDropsBuildsThatAnotherSourceLacks(t *testing.T) {
	oneResult := []datasets.TestResult{{Test: "a"}}
	builds := []datasets.Build{{ID: 1, Tests: oneResult}, {ID: 2, Tests: oneResult}}
	for name, test := range map[string]struct {
		existing      datasets.Build
		kept, dropped int
	}{
		"from tests":     {existing: datasets.Build{ID: 2, FromTests: true}, kept: 2},
		"from elsewhere": {existing: datasets.Build{ID: 2}, kept: 1, dropped: 1},
	} {
		var summary Summary
		kept := summary.Keep(builds, &datasets.Project{Builds: []datasets.Build{test.existing}})
		if len(kept) != test.kept || kept[len(kept)-1].ID != 2 || summary.OnUnknownBuilds != test.dropped {
			t.Errorf("%s: kept %+v, and counted %+v", name, kept, summary)
		}
	}
}

func TestProblemsAreNamed(t *testing.T) {
	longName := strings.Repeat("a", MaxNameBytes+1)
	for want, content := range map[string]string{
		`"1" is no outcome`:           "build,test,outcome\n1,a,1\n",
		"--column FIELD=NAME":         "build,name,outcome\n1,a,passed\n",
		"is no duration":              "build,test,outcome,seconds\n1,a,passed,-1\n",
		"every row needs a build":     "build,test,outcome\n,a,passed\n",
		"is no test's name":           "build,test,outcome\n1," + longName + ",passed\n",
		"differs from an earlier row": "build,test,outcome,branch\n1,a,passed,x\n1,b,passed,y\n",
		"needs a started_at":          "build,test,outcome\nnightly,a,passed\n",
		"pass --date-order":           "build,test,outcome,started_at\n1,a,passed,01/02/2024\n",
	} {
		_, _, err := importTables(t, layout.Layout{}, content)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestMap(t *testing.T) {
	var own layout.Layout
	testenv.Check(t, own.Map("seconds=took", Fields))
	for _, pair := range []string{"seconds=again", "time=took", "commit=", "commit"} {
		if err := own.Map(pair, Fields); err == nil {
			t.Errorf("%s was accepted", pair)
		}
	}

	// An optional field must be there once it has been mapped.
	_, _, err := importTables(t, own, "build,test,outcome,seconds\n1,a,passed,1\n")
	if err == nil || !strings.Contains(err.Error(), "no column is called took") {
		t.Errorf("got %v", err)
	}
}

func TestBuildsThatAreNamedByCommitKeepTheOrderOfTheirRows(t *testing.T) {
	first := strings.Repeat("f", 40)
	second := strings.Repeat("1", 40)
	third := strings.Repeat("a", 40)
	for _, header := range []string{"commit,test,failures", "build,test,failures"} {
		content := header + "\n" + first + ",a,0\n" + second + ",a,2\n" + first + ",b,0\n"
		builds, _, err := importTables(t, layout.Layout{}, content)
		testenv.Check(t, err)
		var got []string
		for _, build := range builds {
			got = append(got, fmt.Sprint(build.ID, " ", build.Commit, " ", build.Failed, " ", len(build.Tests)))
		}
		if diff := cmp.Diff([]string{"1 " + first + " false 2", "2 " + second + " true 1"}, got); diff != "" {
			t.Error(header, diff)
		}

		// A later table repeats one commit, and brings a new one.
		later := Importer{Summary: &Summary{}}
		content = header + "\n" + second + ",a,0\n" + third + ",a,0\n"
		testenv.Check(t, later.Read(testenv.WriteFile(t, "later.csv", content)))
		more, err := later.Builds(&datasets.Project{Builds: builds})
		testenv.Check(t, err)
		if len(more) != 2 || more[0].ID != 2 || more[1].ID != 3 || more[1].Commit != third {
			t.Errorf("%s: the later table gives %+v", header, more)
		}
	}
}

func TestACancelledTestDidNotRun(t *testing.T) {
	const content = "build,test,outcome,failures\n1,a,cancelled,\n1,b,Canceled,\n1,c,passed,none so far\n"
	builds, summary, err := importTables(t, layout.Layout{}, content)
	testenv.Check(t, err)
	if len(builds[0].Tests) != 1 || builds[0].Failed || summary.Skipped != 2 {
		t.Errorf("got %+v and %+v", builds, summary)
	}
}
