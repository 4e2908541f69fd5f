// Package githubruns imports GitHub Actions runs, as `gh run list --json` and the pages of the REST API give them.
//
// Start with [Importer]: call Read for each file, and then Projects.
package githubruns

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cisave/cisave/datasets"
)

// Summary accounts for every run that was read: Runs is the sum of Repeats, OtherWorkflows, OtherEvents, NoVerdict,
// Merged and Builds.
type Summary struct {
	Runs int `json:"runs"`
	// Repeats counts the runs that were read twice, and further attempts at a run.
	Repeats        int `json:"repeats"`
	OtherWorkflows int `json:"other_workflows"`
	// OtherEvents counts the runs that no change started, such as scheduled ones.
	OtherEvents int `json:"other_events"`
	// NoVerdict counts the runs that were cancelled, skipped or unfinished.
	NoVerdict int `json:"no_verdict"`
	// Merged counts the runs that joined another workflow's build of the same commit.
	Merged int `json:"merged"`
	Builds int `json:"builds"`
	Failed int `json:"failed"`
	// Retried counts the kept runs of which only a later attempt was saved. The first attempt may have failed.
	Retried int `json:"retried"`
	// Workflows holds the names of the workflows that were kept, sorted.
	Workflows []string `json:"workflows"`
}

// Importer gathers runs from any number of files. The zero Importer is ready to use.
type Importer struct {
	// Project names the project of every run. If it is empty, each run belongs to its repository.
	Project string
	// Workflows names the workflows to keep. If it is empty, all are kept.
	Workflows []string

	// runs holds one attempt at each run, by GitHub's ID.
	runs    map[int64]run
	summary Summary
}

// run is one attempt at one workflow.
type run struct {
	id       int64
	project  string
	workflow string
	event    string
	attempt  int
	// hasVerdict means that the run passed or failed.
	hasVerdict bool
	build      datasets.Build
}

// changeEvents lists the events with which a change to the code starts a run.
var changeEvents = []string{"push", pullRequestEvent, "merge_group"}

const pullRequestEvent = "pull_request"

// add checks a saved run, and keeps it.
func (im *Importer) add(saved savedRun) error {
	im.summary.Runs++
	r := saved.toRun()
	if r.id <= 0 || r.build.StartedAt.IsZero() || r.build.Commit == "" || r.event == "" {
		return fmt.Errorf("run %d lacks a field; save them with `gh run list --json %s`", im.summary.Runs, neededFields)
	}
	r.project = cmp.Or(im.Project, r.project)
	if r.project == "" {
		return errors.New("the runs do not name their repository; pass --project")
	}
	im.keepFirstVerdict(r)
	return nil
}

// keepFirstVerdict keeps, of all the attempts at a run, the first that passed or failed. Otherwise a retry would hide
// a failure.
func (im *Importer) keepFirstVerdict(r run) {
	if im.runs == nil {
		im.runs = map[int64]run{}
	}
	kept, seen := im.runs[r.id]
	if seen {
		im.summary.Repeats++
	}
	if !kept.hasVerdict || (r.hasVerdict && r.attempt < kept.attempt) {
		im.runs[r.id] = r
	}
}

// Projects returns the projects of the runs read so far, sorted by name. The workflows that ran for one commit on one
// line become one build, which failed if any of them did.
func (im *Importer) Projects() ([]*datasets.Project, Summary) {
	byBuildID := func(a, b run) int { return cmp.Compare(a.build.ID, b.build.ID) }
	runs := slices.SortedFunc(maps.Values(im.runs), byBuildID)

	summary := im.summary
	var merger datasets.Merger
	keptWorkflows := map[string]bool{}
	for _, r := range runs {
		switch {
		case len(im.Workflows) > 0 && !slices.Contains(im.Workflows, r.workflow):
			summary.OtherWorkflows++
		case !slices.Contains(changeEvents, r.event):
			summary.OtherEvents++
		case !r.hasVerdict:
			summary.NoVerdict++
		default:
			keptWorkflows[r.workflow] = true
			if r.attempt > 1 {
				summary.Retried++
			}
			joined := merger.Add(r.project, r.workflow, r.build)
			if joined {
				summary.Merged++
			}
		}
	}

	projects := merger.Projects()
	summary.Builds, summary.Failed = datasets.CountBuilds(projects)
	summary.Workflows = slices.Sorted(maps.Keys(keptWorkflows))
	return projects, summary
}
