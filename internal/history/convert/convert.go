// Package convert turns recorded runs into the builds of a dataset, to train on, and the builds of a dataset
// into runs, to give a new store something to learn from. See [ToProject] and [ToRecords].
package convert

import (
	"cmp"
	"math"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
)

// Counts says what became of the builds that were given to [ToProject].
type Counts struct {
	// Builds counts the dataset's builds, and Failed those of them that failed.
	Builds int `json:"builds"`
	Failed int `json:"failed"`
	// Merged builds joined another suite's build of the same commit.
	Merged int `json:"merged"`
	// Reduced builds have no outcome or time of the whole suite. Keeping the ones that failed would bias the rest.
	Reduced int `json:"reduced"`
	// Uncommitted builds tested files that no repository has.
	Uncommitted int `json:"uncommitted"`
	// Seeded builds came from a dataset themselves.
	Seeded int `json:"seeded"`
}

// ToProject turns the full runs of commits into a dataset's builds. It returns nil if there are none.
func ToProject(name string, runs []history.Run, log history.FileLog) (*datasets.Project, Counts) {
	var counts Counts
	var merger datasets.Merger
	builds, _ := history.Builds(runs)
	for _, build := range builds {
		first := build.First()
		switch {
		case first.Imported:
			counts.Seeded++
		case build.Action() != infer.Run:
			counts.Reduced++
		case first.Uncommitted != "":
			counts.Uncommitted++
		default:
			merged := merger.Add(name, first.Suite.ID, datasetBuild(build, log.Of(build)))
			if merged {
				counts.Merged++
			}
		}
	}

	projects := merger.Projects()
	counts.Builds, counts.Failed = datasets.CountBuilds(projects)
	if counts.Builds == 0 {
		return nil, counts
	}
	return projects[0], counts
}

func datasetBuild(build *history.Build, files history.Files) datasets.Build {
	first := build.First()
	microsecond := first.StartedAt.Nanosecond() / int(time.Microsecond)
	converted := datasets.Build{
		ID: datasets.TimeOrderedID(first.StartedAt, uint64(microsecond)),
		// The CI service's merge commit is in no clone, so the pull request's own commit stands for it.
		Commit:      cmp.Or(first.Head, first.Commit),
		PullRequest: first.PullRequest,
		StartedAt:   first.StartedAt,
		Failed:      build.Failed,
		Seconds:     math.NaN(),
		FailedTests: build.Failing(),
		Tests:       files.Results,
	}
	if first.PullRequest == 0 {
		converted.Branch = first.Line
	}

	// A failed build holds only the shards that failed, whose time may be less than the whole.
	hasEveryShard := len(build.Runs) >= first.Shard.Count
	seconds, known := build.Seconds()
	if known && seconds > 0 && hasEveryShard {
		converted.Seconds = seconds
	}
	return converted
}

// ToRecords turns a dataset's builds into imported runs of a suite. With the zero Suite, they teach every suite.
func ToRecords(project *datasets.Project, suite history.Suite) []history.Record {
	suite.Label = cmp.Or(suite.Label, "imported runs, which teach every suite")
	records := make([]history.Record, len(project.Builds))
	for i, build := range project.Builds {
		run := history.Run{
			Subject: history.Subject{
				Suite:       suite,
				Line:        history.WithoutAddresses(build.Line()),
				PullRequest: build.PullRequest,
				Commit:      build.Commit,
			},
			StartedAt: build.StartedAt,
			Status:    history.Passed,
			Action:    infer.Run,
			Imported:  true,
		}
		if build.Failed {
			run.Status = history.Failed
		}
		if !math.IsNaN(build.Seconds) {
			run.Seconds = &build.Seconds
		}
		records[i] = history.Record{Run: run}
	}
	return records
}
