// Package buildtable imports any table of builds, whether it has a row for each build, job or stage.
//
// Start with [Importer]: call Read for each table, and then Projects. A [layout.Layout] says which column holds what.
package buildtable

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/internal/buildrows"
	"github.com/cisave/cisave/datasets/layout"
	"github.com/cisave/cisave/internal/table"
)

// Fields lists what a table of builds can hold.
var Fields = []layout.Field{
	layout.Build, layout.Outcome, layout.Failures, layout.Seconds, layout.JobSeconds, layout.StartedAt,
	layout.FinishedAt, layout.Commit, layout.Branch, layout.PullRequest, layout.Project,
}

// Summary accounts for every row read: Rows is the sum of MergedRows, NoVerdict and Builds.
type Summary struct {
	Rows int `json:"rows"`
	// MergedRows counts the further jobs or stages of a build.
	MergedRows int `json:"merged_rows"`
	// NoVerdict counts the builds in which nothing failed, and something was cancelled or nothing ran.
	NoVerdict int `json:"dropped_without_verdict"`
	Projects  int `json:"projects"`
	Builds    int `json:"builds"`
	Failed    int `json:"failed_builds"`
	Untimed   int `json:"untimed_builds"`
	// Unminable counts the builds that lack the whole ID of a commit.
	Unminable int `json:"builds_without_full_commit"`
}

// Importer gathers builds from any number of tables. The zero value reads the usual columns.
type Importer struct {
	Layout layout.Layout
	// Project names the project of every row. If it is empty, a column or else the file's name does.
	Project string

	projects map[string]*buildrows.Drafts[parts]
	rows     int
}

// parts sums up the rows of a build.
type parts struct {
	anyPassed, anyCancelled bool
	// wholeSeconds is what each row says of the whole build, and jobSeconds the sum of the rows' own times.
	wholeSeconds, jobSeconds float64
	// spans holds the start and end of each row in the table being read, and spanSeconds the sum of earlier ones.
	spans       map[[2]table.Date]bool
	spanSeconds float64
}

// Read adds the rows of a CSV, gzipped CSV or Parquet file.
func (im *Importer) Read(path string) error {
	rows, err := buildrows.Open(path, im.Layout, Fields, layout.Build, layout.Outcome)
	if err != nil {
		return err
	}
	defer rows.Close()

	rowsBefore := im.rows
	projectOfFile := datasets.ProjectOf(path)
	ends := rows.Dates(rows.ColumnOf(layout.FinishedAt), im.Layout.DateOrder)
	for rows.Scan() {
		im.rows++
		draft := im.draftsOf(cmp.Or(im.Project, rows.TextOf(layout.Project), projectOfFile)).Add(rows)
		addOutcome(draft, rows)
		draft.State.addTimes(rows, ends.Read())
	}
	if rows.Err() == nil && im.rows == rowsBefore {
		return fmt.Errorf("%s has a header but no rows", path)
	}
	for _, drafts := range im.projects {
		order, err := drafts.End(rows)
		if err != nil {
			return err
		}
		for _, draft := range drafts.All {
			draft.State.endSpans(order)
		}
	}
	return rows.Err()
}

func (im *Importer) draftsOf(project string) *buildrows.Drafts[parts] {
	if im.projects == nil {
		im.projects = map[string]*buildrows.Drafts[parts]{}
	}
	if im.projects[project] == nil {
		im.projects[project] = &buildrows.Drafts[parts]{NumbersRestart: true}
	}
	return im.projects[project]
}

func addOutcome(draft *buildrows.Draft[parts], rows *buildrows.Table) {
	verdict, failures := rows.Verdict()
	// Tables of stages often repeat the build's count in each row, so the counts are not added.
	draft.FailedTestCount = max(draft.FailedTestCount, failures)
	draft.Failed = draft.Failed || verdict == buildrows.Failed
	draft.State.anyPassed = draft.State.anyPassed || verdict == buildrows.Passed || verdict == buildrows.Flaky
	draft.State.anyCancelled = draft.State.anyCancelled || verdict == buildrows.Cancelled
}

func (p *parts) addTimes(rows *buildrows.Table, end table.Date) {
	if seconds := rows.SecondsOf(layout.JobSeconds); seconds > 0 {
		p.jobSeconds += seconds
	}
	if seconds := rows.SecondsOf(layout.Seconds); seconds > 0 && !rows.Has(layout.JobSeconds) {
		if p.wholeSeconds != 0 && seconds != p.wholeSeconds {
			const problem = "differs from an earlier row of the same build; " +
				"if each row has a time of its own, pass --column job_seconds=NAME, which adds them up"
			rows.RejectField(layout.Seconds, problem)
		}
		p.wholeSeconds = seconds
	}
	if start := rows.Start(); !start.IsZero() && !end.IsZero() {
		if p.spans == nil {
			p.spans = map[[2]table.Date]bool{}
		}
		p.spans[[2]table.Date{start, end}] = true
	}
}

// endSpans counts a span once however many rows have it, since those repeat the times of the whole build.
func (p *parts) endSpans(order datasets.DateOrder) {
	for span := range p.spans {
		p.spanSeconds += max(0, span[1].In(order).Sub(span[0].In(order)).Round(time.Second).Seconds())
	}
	p.spans = nil
}

// Projects returns the builds that passed or failed, with the projects sorted by name.
// existing holds the projects that the dataset has.
func (im *Importer) Projects(existing []*datasets.Project) ([]*datasets.Project, Summary, error) {
	summary := Summary{Rows: im.rows, MergedRows: im.rows}
	var projects []*datasets.Project
	for _, name := range slices.Sorted(maps.Keys(im.projects)) {
		drafts := im.projects[name]
		project := &datasets.Project{Name: name}
		known := datasets.FindProject(existing, name)
		if known != nil {
			project.Name = known.Name
		}
		if err := drafts.Number(known); err != nil {
			return nil, Summary{}, fmt.Errorf("%s: %w", name, err)
		}
		for _, draft := range drafts.All {
			summary.MergedRows--
			if !draft.Failed && (draft.State.anyCancelled || !draft.State.anyPassed) {
				summary.NoVerdict++
				continue
			}
			times := draft.State
			draft.Seconds = cmp.Or(times.jobSeconds, times.wholeSeconds, times.spanSeconds, math.NaN())
			project.Builds = append(project.Builds, draft.Build)
			summary.count(draft.Build)
		}
		if len(project.Builds) > 0 {
			projects = append(projects, project)
		}
	}
	summary.Projects = len(projects)
	return projects, summary, nil
}

func (s *Summary) count(build datasets.Build) {
	const idLength = 40
	s.Builds++
	if build.Failed {
		s.Failed++
	}
	if math.IsNaN(build.Seconds) {
		s.Untimed++
	}
	if len(build.Commit) < idLength {
		s.Unminable++
	}
}
