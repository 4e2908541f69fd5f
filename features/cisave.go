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
	name  string
	trend int
	value func(*Outlook) float64
}

// recordColumns need no change.
var recordColumns = []trackColumn{
	{"suite_rate_3", raises, func(o *Outlook) float64 { return o.record.latest.all.value() }},
	{"suite_rate_10", raises, func(o *Outlook) float64 { return o.record.recent.all.towards(o.usual, 1) }},
	{"suite_rate_200", raises, func(o *Outlook) float64 { return o.usual }},
	{"suite_first_rate_3", raises, func(o *Outlook) float64 { return o.record.latest.first.value() }},
	{"suite_first_rate_10", raises, func(o *Outlook) float64 { return o.record.recent.first.towards(o.usualFirst, 1) }},
	{"suite_repeat_rate", raises, func(o *Outlook) float64 { return o.record.repeats.towards(0.5, 2) }},
	{"suite_unexplained_rate_10", raises, func(o *Outlook) float64 { return o.record.unexplainedLately.towards(o.usualFirst/2, 2) }},
	{"suite_unexplained_rate_40", raises, func(o *Outlook) float64 { return o.record.unexplained.towards(o.usualFirst/2, 3) }},
	{"suite_streak", raises, func(o *Outlook) float64 { return o.record.usual.streakIfRun() }},
	{"suite_skipped_share", either, func(o *Outlook) float64 { return o.record.skipped.value() }},
	{"builds_since_run", raises, func(o *Outlook) float64 { return o.record.buildsSince(o.record.usual.lastRun) }},
	{"builds_since_failure", lowers, func(o *Outlook) float64 { return o.record.buildsSince(o.record.usual.lastFailure) }},
	{"builds_since_first_failure", either, func(o *Outlook) float64 { return o.record.buildsSince(o.record.lastFirstFailure) }},
	{"hours_since_run", either, func(o *Outlook) float64 { return o.hoursSince(o.record.lastRunTime) }},
	{"hours_since_failure", either, func(o *Outlook) float64 { return o.hoursSince(o.record.lastFailureTime) }},

	{"line_is_pull_request", either, func(o *Outlook) float64 { return Bit(datasets.IsPullRequestLine(o.Line)) }},
	{"line_sort_first_rate", raises, func(o *Outlook) float64 { return o.record.sortOf(o.Line).first.towards(o.usualFirst, 3) }},
	{"line_rate", raises, func(o *Outlook) float64 { return o.line.all.towards(o.usual, 1) }},
	{"line_first_rate", raises, func(o *Outlook) float64 { return o.line.first.towards(o.usualFirst, 2) }},
	{"line_streak", raises, func(o *Outlook) float64 { return o.line.streakIfRun() }},
	{"line_runs", either, func(o *Outlook) float64 { return o.line.all.runs }},
	{"line_builds_since_run", either, func(o *Outlook) float64 { return o.record.buildsSince(o.line.lastRun) }},

	{"author_rate", raises, func(o *Outlook) float64 { return o.author.all.towards(o.usual, 2) }},
	{"author_first_rate", raises, func(o *Outlook) float64 { return o.author.first.towards(o.usualFirst, 3) }},
	{"author_streak", raises, func(o *Outlook) float64 { return o.author.streakIfRun() }},
	{"author_runs", either, func(o *Outlook) float64 { return o.author.all.runs }},

	{"parent_failed", raises, func(o *Outlook) float64 { return o.parent(0).failed() }},
	{"merged_parent_failed", raises, func(o *Outlook) float64 { return o.parent(1).failed() }},
	{"same_tree_failed", raises, func(o *Outlook) float64 { return o.SameTree().failed() }},
}

var contentColumns = []trackColumn{
	{"failures_since_base", raises, func(o *Outlook) float64 { return float64(o.FailuresSinceBase) }},
	{"change_class", either, func(o *Outlook) float64 { return float64(o.footprint.Class) }},
	{"change_class_first_rate", raises, func(o *Outlook) float64 { return o.record.classes[o.footprint.Class].first.towards(o.usualFirst, 5) }},
	{"contents_passed_share", lowers, func(o *Outlook) float64 { return float64(o.Passed) / float64(len(o.footprint.Files)) }},
	{"contents_failed_share", raises, func(o *Outlook) float64 { return float64(o.Failed) / float64(len(o.footprint.Files)) }},
	{"contents_failed", raises, func(o *Outlook) float64 { return float64(o.Failed) }},
	{"contents_untried", either, func(o *Outlook) float64 { return float64(o.Untried) }},
	{"contents_unmarked", raises, func(o *Outlook) float64 { return float64(traceOf(o.Change).unmarked) }},

	{"unproven_lines", raises, func(o *Outlook) float64 { return o.unproven.lines }},
	{"unproven_source_lines", raises, func(o *Outlook) float64 { return o.unproven.sourceLines }},
	{"unproven_test_lines", raises, func(o *Outlook) float64 { return o.unproven.testLines }},
	{"unproven_build_files", raises, func(o *Outlook) float64 { return o.unproven.infrastructure }},
	{"unproven_tested_files", raises, func(o *Outlook) float64 { return o.unproven.usedByTest }},
	{"unproven_new_files", raises, func(o *Outlook) float64 { return o.unproven.added }},
	{"unproven_unbuilt_files", raises, func(o *Outlook) float64 { return o.unproven.neverBuilt }},
	{"file_rate", raises, func(o *Outlook) float64 { return o.unproven.fileRate }},
	{"file_first_rate", raises, func(o *Outlook) float64 { return o.unproven.fileFirstRate }},
	{"file_builds_since_failure", lowers, func(o *Outlook) float64 { return o.record.buildsSince(o.unproven.lastFileFailure) }},
	{"folder_rate", raises, func(o *Outlook) float64 { return o.unproven.folderRate }},
	{"folder_first_rates", raises, func(o *Outlook) float64 { return o.unproven.folderFirstRates }},
	{"folder_builds_since_failure", lowers, func(o *Outlook) float64 { return o.record.buildsSince(o.unproven.lastFolderFailure) }},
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
		names, trends = append(names, c.name), append(trends, c.trend)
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
