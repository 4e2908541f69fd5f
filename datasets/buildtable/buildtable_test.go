package buildtable

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/testenv"
)

func importTable(t *testing.T, content string, existing ...*datasets.Project) ([]*datasets.Project, Summary, error) {
	t.Helper()
	var importer Importer
	if err := importer.Read(testenv.WriteFile(t, "acme+shop.csv", content)); err != nil {
		return nil, Summary{}, err
	}
	return importer.Projects(existing)
}

// describe gives each build's line, outcome and seconds.
func describe(project *datasets.Project) []string {
	var builds []string
	for _, build := range project.Builds {
		builds = append(builds, fmt.Sprint(build.Line(), " ", build.Failed, " ", build.Seconds))
	}
	return builds
}

func TestJobsMergeIntoBuilds(t *testing.T) {
	projects, summary, err := importTable(t, `build,branch,outcome,job_seconds
2,main,success,10
1,main,success,5
2,main,failed,20
1,main,skipped,
3,main,success,1
3,main,cancelled,1
4,main,canceled,1
4,main,timed_out,7
5,main,skipped,
`)
	testenv.Check(t, err)
	if diff := cmp.Diff([]string{"main false 5", "main true 30", "main true 8"}, describe(projects[0])); diff != "" {
		t.Error(diff)
	}
	want := Summary{Rows: 9, MergedRows: 4, NoVerdict: 2, Projects: 1, Builds: 3, Failed: 2, Unminable: 3}
	if summary != want || projects[0].Name != "acme/shop" || projects[0].Builds[2].ID != 4 {
		t.Errorf("got %+v and %+v", summary, projects[0])
	}
}

func TestEachPullRequestMayCountItsBuildsFromOne(t *testing.T) {
	const header = "project,pull_request,build,started_at,outcome,seconds\n"
	projects, _, err := importTable(t, header+`a,PR-8,1,1700000300.0,UNSTABLE,60
a,PR-8,1,1700000300.0,UNSTABLE,60
a,PR-7,2,1700000200.0,SUCCESS,50
a,PR-7,1,1700000100.0,FAILURE,40
b,#7,1,1700000000.0,SUCCESS,
`)
	testenv.Check(t, err)
	want := []string{"pull request 7 true 40", "pull request 7 false 50", "pull request 8 true 60"}
	if diff := cmp.Diff(want, describe(projects[0])); diff != "" || len(projects) != 2 {
		t.Error(diff, len(projects))
	}

	const laterRows = "a,PR-8,1,1700000300,UNSTABLE,60\na,PR-8,2,1700000400,SUCCESS,9\n"
	later, _, err := importTable(t, header+laterRows, projects...)
	testenv.Check(t, err)
	if last := projects[0].Builds[2].ID; later[0].Builds[0].ID != last || later[0].Builds[1].ID <= last {
		t.Errorf("after %d, a later table gives %+v", last, later[0].Builds)
	}
}

func TestDurationsComeFromStartsAndEnds(t *testing.T) {
	projects, _, err := importTable(t, `build,failures,started_at,finished_at
1,0,2024-01-31 10:00:00,2024-01-31 10:01:00
1,0,2024-01-31 10:00:30,2024-01-31 10:01:00
2,3,2024-01-31 11:00:00,2024-01-31 11:02:00
2,3,2024-01-31 11:00:00,2024-01-31 11:02:00
3,0,2024-01-31 12:00:00,
`)
	testenv.Check(t, err)
	if diff := cmp.Diff([]string{" false 90", " true 120", " false NaN"}, describe(projects[0])); diff != "" {
		t.Error(diff)
	}
	if count := projects[0].Builds[1].FailedTestCount; count != 3 {
		t.Errorf("the failed build counts %d tests", count)
	}
}

func TestProblemsAreNamed(t *testing.T) {
	for want, content := range map[string]string{
		"job_seconds=NAME":       "build,outcome,seconds\n1,passed,1\n1,passed,2\n",
		"needs a started_at":     "build,branch,outcome\n1,a,passed\n1,b,passed\n",
		"no column is called":    "build,result\n1,passed\n",
		"is no outcome":          "build,outcome\n1,green\n",
		"has a header but no":    "build,outcome\n",
		"is no count":            "build,failures\n1,-1\n",
		"every row needs a coun": "build,failures,branch\n1,,main\n",
	} {
		if _, _, err := importTable(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
