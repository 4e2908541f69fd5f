package features

import (
	"math"
	"slices"

	"github.com/cisave/cisave/datasets"
)

// The ways in which a column may move a risk.
const (
	lowers = iota - 1
	either
	raises
)

type trackColumn struct {
	group, name string
	trend       int
	value       func(*Outlook) float64
}

// recordColumns need no change.
var recordColumns = []trackColumn{
	{"suite", "suite_rate_3", raises, func(o *Outlook) float64 { return o.record.latest.all.value() }},
	{"suite", "suite_rate_10", raises, func(o *Outlook) float64 { return o.record.recent.all.towards(o.usual, 1) }},
	{"suite", "suite_rate_200", raises, func(o *Outlook) float64 { return o.usual }},
	{"suite", "suite_first_rate_3", raises, func(o *Outlook) float64 { return o.record.latest.first.value() }},
	{"suite", "suite_first_rate_10", raises, func(o *Outlook) float64 { return o.record.recent.first.towards(o.usualFirst, 1) }},
	{"suite", "suite_repeat_rate", raises, func(o *Outlook) float64 { return o.record.repeats.towards(0.5, 2) }},
	{"flakiness", "suite_unexplained_rate_10", raises, func(o *Outlook) float64 { return o.record.unexplainedLately.towards(o.usualFirst/2, 2) }},
	{"flakiness", "suite_unexplained_rate_40", raises, func(o *Outlook) float64 { return o.record.unexplained.towards(o.usualFirst/2, 3) }},
	{"suite", "suite_streak", raises, func(o *Outlook) float64 { return o.record.usual.streakIfRun() }},
	{"suite", "suite_skipped_share", either, func(o *Outlook) float64 { return o.record.skipped.value() }},
	{"recency", "builds_since_run", raises, func(o *Outlook) float64 { return o.record.buildsSince(o.record.usual.lastRun) }},
	{"recency", "builds_since_failure", lowers, func(o *Outlook) float64 { return o.record.buildsSince(o.record.usual.lastFailure) }},
	{"recency", "builds_since_first_failure", either, func(o *Outlook) float64 { return o.record.buildsSince(o.record.lastFirstFailure) }},
	{"recency", "hours_since_run", either, func(o *Outlook) float64 { return o.hoursSince(o.record.lastRunTime) }},
	{"recency", "hours_since_failure", either, func(o *Outlook) float64 { return o.hoursSince(o.record.lastFailureTime) }},

	{"line", "line_is_pull_request", either, func(o *Outlook) float64 { return Bit(datasets.IsPullRequestLine(o.Line)) }},
	{"line", "line_sort_first_rate", raises, func(o *Outlook) float64 { return o.record.sortOf(o.Line).first.towards(o.usualFirst, 3) }},
	{"line", "line_rate", raises, func(o *Outlook) float64 { return o.line.all.towards(o.usual, 1) }},
	{"line", "line_first_rate", raises, func(o *Outlook) float64 { return o.line.first.towards(o.usualFirst, 2) }},
	{"line", "line_streak", raises, func(o *Outlook) float64 { return o.line.streakIfRun() }},
	{"line", "line_runs", either, func(o *Outlook) float64 { return o.line.all.runs }},
	{"line", "line_builds_since_run", either, func(o *Outlook) float64 { return o.record.buildsSince(o.line.lastRun) }},

	{"author", "author_rate", raises, func(o *Outlook) float64 { return o.author.all.towards(o.usual, 2) }},
	{"author", "author_first_rate", raises, func(o *Outlook) float64 { return o.author.first.towards(o.usualFirst, 3) }},
	{"author", "author_streak", raises, func(o *Outlook) float64 { return o.author.streakIfRun() }},
	{"author", "author_runs", either, func(o *Outlook) float64 { return o.author.all.runs }},

	{"relatives", "parent_failed", raises, func(o *Outlook) float64 { return o.parent(0).failed() }},
	{"relatives", "merged_parent_failed", raises, func(o *Outlook) float64 { return o.parent(1).failed() }},
	{"relatives", "same_tree_failed", raises, func(o *Outlook) float64 { return o.SameTree().failed() }},
}

var contentColumns = []trackColumn{
	{"relatives", "failures_since_base", raises, func(o *Outlook) float64 { return float64(o.FailuresSinceBase) }},
	{"class", "change_class", either, func(o *Outlook) float64 { return float64(o.footprint.Class) }},
	{"class", "change_class_first_rate", raises, func(o *Outlook) float64 { return o.record.classes[o.footprint.Class].first.towards(o.usualFirst, 5) }},
	{"contents", "contents_passed_share", lowers, func(o *Outlook) float64 { return float64(o.Passed) / float64(len(o.footprint.Files)) }},
	{"contents", "contents_failed_share", raises, func(o *Outlook) float64 { return float64(o.Failed) / float64(len(o.footprint.Files)) }},
	{"contents", "contents_failed", raises, func(o *Outlook) float64 { return float64(o.Failed) }},
	{"contents", "contents_untried", either, func(o *Outlook) float64 { return float64(o.Untried) }},
	{"contents", "contents_unmarked", raises, func(o *Outlook) float64 { return float64(traceOf(o.Change).unmarked) }},

	{"unproven", "unproven_lines", raises, func(o *Outlook) float64 { return o.unproven.lines }},
	{"unproven", "unproven_source_lines", raises, func(o *Outlook) float64 { return o.unproven.sourceLines }},
	{"unproven", "unproven_test_lines", raises, func(o *Outlook) float64 { return o.unproven.testLines }},
	{"unproven", "unproven_build_files", raises, func(o *Outlook) float64 { return o.unproven.infrastructure }},
	{"unproven", "unproven_tested_files", raises, func(o *Outlook) float64 { return o.unproven.usedByTest }},
	{"unproven", "unproven_new_files", raises, func(o *Outlook) float64 { return o.unproven.added }},
	{"unproven", "unproven_unbuilt_files", raises, func(o *Outlook) float64 { return o.unproven.neverBuilt }},
	{"file_past", "file_rate", raises, func(o *Outlook) float64 { return o.unproven.fileRate }},
	{"file_past", "file_first_rate", raises, func(o *Outlook) float64 { return o.unproven.fileFirstRate }},
	{"file_past", "file_builds_since_failure", lowers, func(o *Outlook) float64 { return o.record.buildsSince(o.unproven.lastFileFailure) }},
	{"file_past", "folder_rate", raises, func(o *Outlook) float64 { return o.unproven.folderRate }},
	{"file_past", "folder_first_rates", raises, func(o *Outlook) float64 { return o.unproven.folderFirstRates }},
	{"file_past", "folder_builds_since_failure", lowers, func(o *Outlook) float64 { return o.record.buildsSince(o.unproven.lastFolderFailure) }},
}

func (o Outcome) failed() float64 {
	if o == NotRun {
		return math.NaN()
	}
	return Bit(o == Failed)
}

func (t tally) streakIfRun() float64 {
	if t.lastRun == 0 {
		return math.NaN()
	}
	return float64(t.streak)
}

// GateColumns names the features of cisave's own gate, and gives for each 1 if
// it may only raise a risk, -1 if it may only lower it, and 0 otherwise.
func GateColumns() (names []string, trends []int) {
	for _, c := range slices.Concat(recordColumns, contentColumns) {
		names = append(names, c.name)
		trends = append(trends, c.trend)
	}
	return names, trends
}

// Row returns the values that GateColumns names.
func (o *Outlook) Row() []float64 {
	row := make([]float64, 0, len(recordColumns)+len(contentColumns))
	for _, c := range recordColumns {
		row = append(row, c.value(o))
	}
	for _, c := range contentColumns {
		value := math.NaN()
		if o.Change.Known() {
			value = c.value(o)
		}
		row = append(row, value)
	}
	return row
}
