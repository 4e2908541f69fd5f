package history

import (
	"slices"

	"github.com/cisave/cisave/datasets"
)

// FileLog holds the [Files] of many runs, and unpacks them one at a time. The zero value has none.
type FileLog struct {
	byRunID map[string]PackedFiles
}

// Set stores the files of the run with an ID.
func (l *FileLog) Set(runID string, files PackedFiles) {
	if l.byRunID == nil {
		l.byRunID = map[string]PackedFiles{}
	}
	l.byRunID[runID] = files
}

// Add takes in the runs of another log, which may be of another store.
func (l *FileLog) Add(other FileLog) {
	for runID, files := range other.byRunID {
		l.Set(runID, files)
	}
}

// OfRun returns the files of one run. They are empty if the log lacks the run.
func (l *FileLog) OfRun(run Run) Files { return l.byRunID[run.ID].Unpack() }

// Of joins the files of a build's runs. Shards may each have run a part of one file.
func (l *FileLog) Of(build *Build) Files {
	joined := l.OfRun(build.First())
	if len(build.Runs) == 1 {
		return joined
	}
	for _, run := range build.Runs[1:] {
		joined.Results = datasets.JoinResults(joined.Results, l.OfRun(run).Results)
	}

	ran := map[string]bool{}
	for _, result := range joined.Results {
		ran[result.Test] = true
	}
	joined.LeftOut = slices.DeleteFunc(joined.LeftOut, func(path string) bool { return ran[path] })
	return joined
}

// EachPathNumber calls visit for every use of a path's number, so that a store can tell which it still needs.
func (l *FileLog) EachPathNumber(visit func(number int64)) {
	for _, files := range l.byRunID {
		files.eachEntry(func(number int64, _ entryKind, _ float64) { visit(number) })
	}
}
