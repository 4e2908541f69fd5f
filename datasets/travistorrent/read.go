// Package travistorrent imports the TravisTorrent tables of Beller, Gousios
// and Zaidman (MSR 2017), with one row for each build or for each job.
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

var statuses = map[string]status{
	"passed": passed, "failed": failed, "errored": errored, "canceled": canceled, "cancelled": canceled,
	"started": unfinished, "created": unfinished, "queued": unfinished, "received": unfinished, "": unfinished,
}

// Importer gathers builds from any number of files. It streams their rows, and
// keeps a small record for each build.
type Importer struct {
	dateOrder table.DateOrder
	projects  map[string]*project
	rows      int
	warnings  []string
}

type project struct {
	builds map[int64]*build
	// sourceLines is the greatest gh_sloc seen.
	sourceLines float64
	testsRan    bool
}

type build struct {
	datasets.Build
	status status
	dated  bool
}

// NewImporter returns an importer that reads dates such as 01/02/2016 in the given order.
func NewImporter(dateOrder table.DateOrder) *Importer {
	return &Importer{dateOrder: dateOrder, projects: map[string]*project{}}
}

type columns struct {
	build, project, status, seconds                  int
	commit, branch, isPullRequest, pullRequest       int
	started, sourceLines, testsRan, failed, failures int
}

func (im *Importer) findColumns(rows *table.Reader) columns {
	expect := func(name, consequence string) int {
		column := rows.Column(name)
		if column == table.Absent {
			im.warnings = append(im.warnings, fmt.Sprintf("%s has no column %s: %s", rows.Path(), name, consequence))
		}
		return column
	}
	return columns{
		build: rows.Require("tr_build_id"), project: rows.Require("gh_project_name"),
		status: rows.Require("tr_status"), seconds: rows.Require("tr_duration"),
		commit:        expect("git_trigger_commit", "its builds cannot be mined"),
		branch:        expect("git_branch", "its pushes are taken as one line"),
		pullRequest:   expect("gh_pull_req_num", "its pull requests cannot be told apart"),
		started:       expect("gh_build_started_at", "commit times stand in for start times"),
		failures:      expect("tr_log_tests_failed", "its failed tests have no names"),
		isPullRequest: rows.Column("gh_is_pr"), sourceLines: rows.Column("gh_sloc"),
		testsRan: rows.Column("tr_log_bool_tests_ran"), failed: rows.Column("tr_log_num_tests_failed"),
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
	dates := rows.Dates(cols.started, im.dateOrder)
	// A date's meaning may not be known until the last row.
	type undecided struct {
		*build
		start table.Date
	}
	var starts []undecided
	rowsBefore := im.rows
	for rows.Scan() {
		im.rows++
		start := dates.Read()
		if b := im.addRow(rows, cols); !b.dated && start != (table.Date{}) {
			b.dated = true
			b.StartedAt = start.In(table.DayFirst)
			if start.In(table.MonthFirst) != b.StartedAt {
				starts = append(starts, undecided{b, start})
			}
		}
	}
	if rows.Err() != nil {
		return rows.Err()
	}
	if im.rows == rowsBefore {
		return fmt.Errorf("%s has a header but no rows", path)
	}
	order, err := dates.Order()
	for _, b := range starts {
		b.StartedAt = b.start.In(order)
	}
	return err
}

// addRow merges a job into its build. Jobs repeat the build's status and
// duration, so durations are not added up.
func (im *Importer) addRow(rows *table.Reader, cols columns) *build {
	name := rows.Text(cols.project)
	id, hasID := rows.Integer(cols.build)
	jobStatus, known := statuses[strings.ToLower(rows.Text(cols.status))]
	switch {
	case !hasID:
		rows.Reject(cols.build, "is empty; every row needs a build ID")
	case name == "":
		rows.Reject(cols.project, "is empty; every row needs a project")
	case !known:
		rows.Reject(cols.status, "is not passed, failed, errored or canceled")
	}
	p := im.projects[name]
	if p == nil {
		p = &project{builds: map[int64]*build{}}
		im.projects[name] = p
	}
	b := p.builds[id]
	if b == nil {
		b = &build{Build: datasets.Build{
			ID: id, Commit: strings.ToLower(rows.Text(cols.commit)), Branch: rows.Text(cols.branch),
			PullRequest: pullRequest(rows, cols), Seconds: math.NaN(),
		}}
		p.builds[id] = b
	}
	b.status = max(b.status, jobStatus)
	if seconds := rows.Number(cols.seconds); !(b.Seconds >= seconds) && !math.IsNaN(seconds) {
		b.Seconds = seconds
	}
	if count, ok := rows.Integer(cols.failed); ok {
		b.FailedTestCount = max(b.FailedTestCount, int(count))
	}
	for name := range strings.SplitSeq(rows.Text(cols.failures), parquetfile.ListSeparator) {
		b.AddFailedTests(datasets.CleanTestName(name))
	}
	if lines := rows.Number(cols.sourceLines); lines > p.sourceLines {
		p.sourceLines = lines
	}
	ran, _ := rows.Bool(cols.testsRan)
	p.testsRan = p.testsRan || ran
	return b
}

func pullRequest(rows *table.Reader, cols columns) int64 {
	isPullRequest, stated := rows.Bool(cols.isPullRequest)
	number, _ := rows.Integer(cols.pullRequest)
	switch {
	case stated && !isPullRequest:
		return 0
	case isPullRequest && number <= 0:
		return datasets.UnnumberedPullRequest
	}
	return max(number, 0)
}
