// Package travistorrent imports the TravisTorrent tables of Beller, Gousios and Zaidman (MSR 2017), with one row for
// each build or for each job.
//
// Start with [NewImporter]: call Read for each file, and then Curate.
package travistorrent

import (
	"fmt"
	"math"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/parquetfile"
	"github.com/cisave/cisave/internal/table"
)

// status is ordered so that the status of a build is the greatest among its jobs.
type status uint8

const (
	passed status = iota
	unfinished
	canceled
	errored
	failed
)

// statuses gives the meaning of each value of tr_status, in lower case.
var statuses = map[string]status{
	"passed":    passed,
	"failed":    failed,
	"errored":   errored,
	"canceled":  canceled,
	"cancelled": canceled,
	"started":   unfinished,
	"created":   unfinished,
	"queued":    unfinished,
	"received":  unfinished,
	"":          unfinished,
}

// Importer gathers builds from any number of files. It streams their rows, and keeps a small record for each build.
type Importer struct {
	dateOrder datasets.DateOrder
	projects  map[string]*rawProject
	rows      int
	warnings  []string
}

// rawProject is a project before any build has been dropped.
type rawProject struct {
	builds map[int64]*rawBuild
	// sourceLines is the greatest gh_sloc seen.
	sourceLines float64
	// testsRan means that some log showed a test run.
	testsRan bool
}

// rawBuild is what the jobs that were read so far say about a build.
type rawBuild struct {
	datasets.Build
	status status
	// hasDate means that some job has given a start time. The first one counts.
	hasDate bool
}

// NewImporter returns an importer that reads dates such as 01/02/2016 in the given order.
func NewImporter(dateOrder datasets.DateOrder) *Importer {
	return &Importer{dateOrder: dateOrder, projects: map[string]*rawProject{}}
}

// columns holds the index of each column that is read, or table.Absent.
type columns struct {
	build, project, status, seconds            int
	commit, branch, isPullRequest, pullRequest int
	startedAt, sourceLines                     int
	testsRan, failedTestCount, failedTests     int
}

// findColumns fails the reader if a required column is absent, and adds a warning if an important one is.
func (im *Importer) findColumns(rows *table.Reader) columns {
	warnIfAbsent := func(name, consequence string) int {
		column := rows.Column(name)
		if column == table.Absent {
			im.warnings = append(im.warnings, fmt.Sprintf("%s has no column %s: %s", rows.Path(), name, consequence))
		}
		return column
	}
	return columns{
		build:   rows.Require("tr_build_id"),
		project: rows.Require("gh_project_name"),
		status:  rows.Require("tr_status"),
		seconds: rows.Require("tr_duration"),

		commit:      warnIfAbsent("git_trigger_commit", "its builds cannot be mined"),
		branch:      warnIfAbsent("git_branch", "its pushes are taken as one line"),
		pullRequest: warnIfAbsent("gh_pull_req_num", "its pull requests cannot be told apart"),
		startedAt:   warnIfAbsent("gh_build_started_at", "commit times stand in for start times"),
		failedTests: warnIfAbsent("tr_log_tests_failed", "its failed tests have no names"),

		isPullRequest:   rows.Column("gh_is_pr"),
		sourceLines:     rows.Column("gh_sloc"),
		testsRan:        rows.Column("tr_log_bool_tests_ran"),
		failedTestCount: rows.Column("tr_log_num_tests_failed"),
	}
}

// Read adds the rows of a CSV, gzipped CSV or Parquet file.
func (im *Importer) Read(path string) error {
	rows, err := parquetfile.OpenTable(path, "tr_build_id", "gh_project_name", "tr_status", "tr_duration")
	if err != nil {
		return err
	}
	defer rows.Close()

	cols := im.findColumns(rows)
	dates := rows.Dates(cols.startedAt, im.dateOrder)
	// The order of day and month may not be known until the last row, so the dates that depend on it have to wait.
	waitingDates := map[*rawBuild]table.Date{}
	rowsBefore := im.rows
	for rows.Scan() {
		im.rows++
		date := dates.Read()
		build := im.addJob(rows, cols)
		if build.hasDate || date.IsZero() {
			continue
		}
		build.hasDate = true
		if date.DependsOnOrder() {
			waitingDates[build] = date
		} else {
			build.StartedAt = date.In(im.dateOrder)
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	if im.rows == rowsBefore {
		return fmt.Errorf("%s has a header but no rows", path)
	}

	order, err := dates.Order()
	if err != nil {
		return err
	}
	for build, date := range waitingDates {
		build.StartedAt = date.In(order)
	}
	return nil
}

// addJob merges the current row into its build, and returns that.
func (im *Importer) addJob(rows *table.Reader, cols columns) *rawBuild {
	projectName := rows.Text(cols.project)
	id, hasID := rows.Integer(cols.build)
	jobStatus, knownStatus := statuses[strings.ToLower(rows.Text(cols.status))]
	switch {
	case !hasID:
		rows.Reject(cols.build, "is empty; every row needs a build ID")
	case projectName == "":
		rows.Reject(cols.project, "is empty; every row needs a project")
	case !knownStatus:
		rows.Reject(cols.status, "is not passed, failed, errored or canceled")
	}

	project := im.projects[projectName]
	if project == nil {
		project = &rawProject{builds: map[int64]*rawBuild{}}
		im.projects[projectName] = project
	}
	build := project.builds[id]
	if build == nil {
		build = newRawBuild(id, rows, cols)
		project.builds[id] = build
	}

	build.status = max(build.status, jobStatus)
	build.addResults(rows, cols)
	project.addFilterFacts(rows, cols)
	return build
}

// newRawBuild takes from the current row the facts that all jobs of a build share.
func newRawBuild(id int64, rows *table.Reader, cols columns) *rawBuild {
	return &rawBuild{Build: datasets.Build{
		ID:          id,
		Commit:      strings.ToLower(rows.Text(cols.commit)),
		Branch:      rows.Text(cols.branch),
		PullRequest: readPullRequest(rows, cols),
		Seconds:     math.NaN(),
	}}
}

// readPullRequest returns a value for [datasets.Build.PullRequest]. Where gh_is_pr and the number disagree, gh_is_pr
// decides.
func readPullRequest(rows *table.Reader, cols columns) int64 {
	isPullRequest, stated := rows.Bool(cols.isPullRequest)
	number, _ := rows.Integer(cols.pullRequest)
	switch {
	case stated && !isPullRequest:
		return 0
	case isPullRequest && number <= 0:
		return datasets.UnnumberedPullRequest
	default:
		return max(number, 0)
	}
}

// addResults merges the duration and the failed tests of the current row.
func (b *rawBuild) addResults(rows *table.Reader, cols columns) {
	// Each job repeats the duration of the whole build, so durations are not added up.
	seconds := rows.Number(cols.seconds)
	if math.IsNaN(b.Seconds) || seconds > b.Seconds {
		b.Seconds = seconds
	}

	if count, ok := rows.Integer(cols.failedTestCount); ok {
		b.FailedTestCount = max(b.FailedTestCount, int(count))
	}
	for name := range strings.SplitSeq(rows.Text(cols.failedTests), parquetfile.ListSeparator) {
		b.AddFailedTests(datasets.CleanTestName(name))
	}
}

// addFilterFacts notes what the current row says that only the [Filters] need.
func (p *rawProject) addFilterFacts(rows *table.Reader, cols columns) {
	// A comparison passes over a missing value, where max would return NaN.
	lines := rows.Number(cols.sourceLines)
	if lines > p.sourceLines {
		p.sourceLines = lines
	}
	ran, _ := rows.Bool(cols.testsRan)
	p.testsRan = p.testsRan || ran
}
