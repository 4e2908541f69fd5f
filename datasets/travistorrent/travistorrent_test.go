package travistorrent

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/testenv"
)

// jobs is made up, in the shape of the copies that R wrote: a row for each job, out of order.
const jobs = `"",tr_status,tr_build_id,gh_project_name,gh_is_pr,gh_pull_req_num,git_branch,git_trigger_commit,` +
	`gh_build_started_at,tr_duration,tr_log_tests_failed,tr_log_num_tests_failed,gh_sloc,tr_log_bool_tests_ran
1,failed,30,a/b,TRUE,7.0,master,ABC,2016-03-01 00:00:00,156.0,BTest#ATest#,2,900,TRUE
2,passed,10,a/b,FALSE,NA,master,def,2015-01-01 00:00:00,0,Retried,1,1200,NA
3,failed,30,a/b,TRUE,7.0,master,ABC,2016-03-01 00:00:00,156.0,ATest#CTest,5,900,FALSE
4,errored,20,a/b,FALSE,NA,master,aaa,2015-02-01 00:00:00,5,NA,NA,NA,NA
5,canceled,21,a/b,FALSE,NA,master,bbb,2015-02-01 00:00:00,5,NA,NA,NA,NA
6,started,22,a/b,FALSE,NA,master,ccc,NA,NA,NA,NA,NA,NA
7,Passed,10,c/d,true,NA,dev,eee,NA,90000,NA,NA,10,FALSE
`

func curate(t *testing.T, content string, filters Filters) ([]*datasets.Project, Summary) {
	t.Helper()
	importer := NewImporter(datasets.DetectDateOrder)
	testenv.Check(t, importer.Read(testenv.WriteFile(t, "jobs.csv", content)))
	return importer.Curate(filters)
}

func TestJobsBecomeBuilds(t *testing.T) {
	projects, summary := curate(t, jobs, Filters{})

	want := []*datasets.Project{
		{Name: "a/b", Builds: []datasets.Build{
			{
				ID:        10,
				Commit:    "def",
				Branch:    "master",
				StartedAt: time.Date(2015, 1, 1, 0, 0, 0, 0, time.UTC),
				Seconds:   math.NaN(),
			},
			{
				ID:              30,
				Commit:          "abc",
				Branch:          "master",
				PullRequest:     7,
				StartedAt:       time.Date(2016, 3, 1, 0, 0, 0, 0, time.UTC),
				Failed:          true,
				Seconds:         156,
				FailedTestCount: 5,
				FailedTests:     []string{"ATest", "BTest", "CTest"},
			},
		}},
		{Name: "c/d", Builds: []datasets.Build{
			{ID: 10, Commit: "eee", Branch: "dev", PullRequest: datasets.UnnumberedPullRequest, Seconds: math.NaN()},
		}},
	}
	if diff := cmp.Diff(want, projects, cmpopts.EquateNaNs()); diff != "" {
		t.Error(diff)
	}

	wantSummary := Summary{
		Rows:             7,
		MergedJobs:       1,
		Errored:          1,
		Canceled:         1,
		Unfinished:       1,
		Projects:         2,
		Builds:           3,
		Failed:           1,
		UnknownDurations: 2,
	}
	if diff := cmp.Diff(wantSummary, summary, cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func TestALaterRowSettlesTheOrderOfEarlierDates(t *testing.T) {
	const content = `tr_build_id,gh_project_name,tr_status,tr_duration,gh_build_started_at
1,a/b,passed,1,01/02/2016
2,a/b,passed,1,01/13/2016
`
	projects, _ := curate(t, content, Filters{})
	for i, want := range []string{"2016-01-02", "2016-01-13"} {
		if got := projects[0].Builds[i].StartedAt.Format(time.DateOnly); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestFiltersSayWhyTheyDropAProject(t *testing.T) {
	for want, filters := range map[string]Filters{
		"fewer than 2 builds": {MinBuilds: 2},
		"span 0 days":         {MinDays: 365},
		"never reaches 1000":  {MinSourceLines: 1000},
		"no log shows":        {RequireTests: true},
	} {
		projects, summary := curate(t, jobs, filters)
		dropped := summary.DroppedProjects
		if len(projects) != 1 || dropped[0].Project != "c/d" || !strings.Contains(dropped[0].Reason, want) {
			t.Errorf("%+v drops %+v", filters, dropped)
		}
	}
}

func TestBadRowsAreNamed(t *testing.T) {
	for want, content := range map[string]string{
		`row 5, column tr_status: "broken"`: strings.Replace(jobs, "errored", "broken", 1),
		"row 3, column tr_build_id":         strings.Replace(jobs, "passed,10", "passed,", 1),
		"no column is called tr_duration":   strings.Replace(jobs, "tr_duration", "length", 1),
		"a header but no rows":              strings.Split(jobs, "\n")[0],
	} {
		err := NewImporter(datasets.DetectDateOrder).Read(testenv.WriteFile(t, "jobs.csv", content))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
