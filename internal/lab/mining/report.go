package mining

import (
	"slices"

	"github.com/cisave/cisave/datasets"
)

// ProjectReport is the result of one task. Its Coverage includes what earlier runs mined.
type ProjectReport struct {
	Project string `json:"project"`
	// NewCommits counts the commits that this run mined.
	NewCommits int `json:"new_commits"`
	// Problem says why the project was not mined, or not to the end. It is empty if it was.
	Problem string `json:"problem,omitempty"`
	datasets.Coverage
}

// Report is the result of a whole job. Its Coverage is the sum over the projects.
type Report struct {
	datasets.Coverage
	Projects []ProjectReport `json:"projects"`
}

// NewReport sums up the results of a job's tasks.
func NewReport(projects []ProjectReport) Report {
	report := Report{Projects: projects}
	for _, project := range projects {
		report.Coverage = report.Plus(project.Coverage)
	}
	return report
}

// NewCommits counts the commits that this run mined, in all projects.
func (r Report) NewCommits() int {
	count := 0
	for _, project := range r.Projects {
		count += project.NewCommits
	}
	return count
}

// AnyMined reports whether some project had no problem.
func (r Report) AnyMined() bool {
	return slices.ContainsFunc(r.Projects, func(project ProjectReport) bool { return project.Problem == "" })
}
