package history

import (
	"cmp"
	"math"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
)

// Everything in this file is a copy, kept for callers that have not yet switched. It cannot forward,
// since packages convert and status import this one.

// MinFailures is now status.MinFailures.
const MinFailures = 10

// Export accounts for the builds of a store that become a dataset's.
type Export struct {
	Builds int `json:"builds"`
	Failed int `json:"failed"`
	// Merged counts those that joined another suite's build of the same commit.
	Merged int `json:"merged"`
	// Reduced builds have no outcome or time of the whole suite. Keeping the ones that failed would tilt the rest.
	Reduced int `json:"reduced"`
	// Uncommitted builds tested files that no repository has.
	Uncommitted int `json:"uncommitted"`
	// Seeded builds came from an import themselves.
	Seeded int `json:"seeded"`
}

// AsProject turns runs into a dataset's builds. It returns nil if none qualifies.
func AsProject(name string, runs []Run, log FileLog) (*datasets.Project, Export) {
	var export Export
	var merger datasets.Merger
	builds, _ := Builds(runs)
	for _, build := range builds {
		first := build.First()
		switch {
		case first.Imported:
			export.Seeded++
		case build.Action() != infer.Run:
			export.Reduced++
		case first.Uncommitted != "":
			export.Uncommitted++
		case merger.Add(name, first.Suite.ID, build.asDataset(log.Of(build))):
			export.Merged++
		}
	}
	projects := merger.Projects()
	export.Builds, export.Failed = datasets.CountBuilds(projects)
	if export.Builds == 0 {
		return nil, export
	}
	return projects[0], export
}

func (b *Build) asDataset(files Files) datasets.Build {
	first := b.First()
	build := datasets.Build{
		// The service's merge commit is in no clone, so the pull request's own stands for it.
		ID:          datasets.TimeOrderedID(first.StartedAt, uint64(first.StartedAt.Nanosecond()/1000)),
		Commit:      cmp.Or(first.Head, first.Commit),
		PullRequest: first.PullRequest, StartedAt: first.StartedAt, Failed: b.Failed,
		Seconds: math.NaN(), FailedTests: b.Failing(),
		Tests: files.Results,
	}
	if first.PullRequest == 0 {
		build.Branch = first.Line
	}
	// Of a sharded failure, only the shards that failed are at hand.
	if seconds, known := b.Seconds(); known && seconds > 0 && len(b.Runs) >= first.Shard.Count {
		build.Seconds = seconds
	}
	return build
}

// Seeds turns a dataset's builds into runs that teach a suite, or every suite if it is zero.
func Seeds(project *datasets.Project, suite Suite) []Record {
	records := make([]Record, len(project.Builds))
	for i, build := range project.Builds {
		run := Run{
			Subject: Subject{
				Suite: suite, Line: WithoutAddresses(build.Line()),
				PullRequest: build.PullRequest, Commit: build.Commit,
			},
			StartedAt: build.StartedAt, Status: Passed, Action: infer.Run, Imported: true,
		}
		if build.Failed {
			run.Status = Failed
		}
		if !math.IsNaN(build.Seconds) {
			run.Seconds = &build.Seconds
		}
		run.Suite.Label = cmp.Or(suite.Label, "imported runs, which teach every suite")
		records[i] = Record{Run: run}
	}
	return records
}
