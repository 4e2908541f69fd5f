package features

import (
	"math"
	"slices"

	"github.com/cisave/cisave/datasets"
)

// Trend is the only way in which a rise in a feature may move a risk. Learners take it as a monotone constraint.
type Trend int8

// The trends.
const (
	Lowers Trend = -1
	Either Trend = 0
	Raises Trend = 1
)

// gateColumn is one feature of cisave's own gate. docs/recall.md describes the groups.
type gateColumn struct {
	group string
	name  string
	trend Trend
	value func(*GateFeatures) float64
}

// recordColumns describe the past, and have a value even if the change is unknown.
var recordColumns = []gateColumn{
	{"suite", "suite_rate_3", Raises, func(g *GateFeatures) float64 {
		return g.records.Latest.All.value()
	}},
	{"suite", "suite_rate_10", Raises, func(g *GateFeatures) float64 {
		return g.rate(g.records.Recent, 1)
	}},
	{"suite", "suite_rate_200", Raises, func(g *GateFeatures) float64 {
		return g.usualRate
	}},
	{"suite", "suite_first_rate_3", Raises, func(g *GateFeatures) float64 {
		return g.records.Latest.First.value()
	}},
	{"suite", "suite_first_rate_10", Raises, func(g *GateFeatures) float64 {
		return g.firstRate(g.records.Recent, 1)
	}},
	{"suite", "suite_repeat_rate", Raises, func(g *GateFeatures) float64 {
		return g.records.Repeats.smoothed(0.5, 2)
	}},
	{"flakiness", "suite_unexplained_rate_10", Raises, func(g *GateFeatures) float64 {
		return g.records.UnexplainedLately.smoothed(g.usualFirstRate/2, 2)
	}},
	{"flakiness", "suite_unexplained_rate_40", Raises, func(g *GateFeatures) float64 {
		return g.records.Unexplained.smoothed(g.usualFirstRate/2, 3)
	}},
	{"suite", "suite_streak", Raises, func(g *GateFeatures) float64 {
		return g.records.Usual.streak()
	}},
	{"suite", "suite_skipped_share", Either, func(g *GateFeatures) float64 {
		return g.records.Skipped.value()
	}},
	{"recency", "builds_since_run", Raises, func(g *GateFeatures) float64 {
		return g.records.buildsSince(g.records.Usual.LastRun)
	}},
	{"recency", "builds_since_failure", Lowers, func(g *GateFeatures) float64 {
		return g.records.buildsSince(g.records.Usual.LastFailure)
	}},
	{"recency", "builds_since_first_failure", Either, func(g *GateFeatures) float64 {
		return g.records.buildsSince(g.records.LastFirstFailure)
	}},
	{"recency", "hours_since_run", Either, func(g *GateFeatures) float64 {
		return g.hoursSince(g.records.LastRunTime)
	}},
	{"recency", "hours_since_failure", Either, func(g *GateFeatures) float64 {
		return g.hoursSince(g.records.LastFailureTime)
	}},

	{"line", "line_is_pull_request", Either, func(g *GateFeatures) float64 {
		return Bit(datasets.IsPullRequestLine(g.Line))
	}},
	{"line", "line_sort_first_rate", Raises, func(g *GateFeatures) float64 {
		return g.firstRate(*g.records.kindOfLine(g.Line), 3)
	}},
	{"line", "line_rate", Raises, func(g *GateFeatures) float64 {
		return g.rate(g.line, 1)
	}},
	{"line", "line_first_rate", Raises, func(g *GateFeatures) float64 {
		return g.firstRate(g.line, 2)
	}},
	{"line", "line_streak", Raises, func(g *GateFeatures) float64 {
		return g.line.streak()
	}},
	{"line", "line_runs", Either, func(g *GateFeatures) float64 {
		return g.line.All.Runs
	}},
	{"line", "line_builds_since_run", Either, func(g *GateFeatures) float64 {
		return g.records.buildsSince(g.line.LastRun)
	}},

	{"author", "author_rate", Raises, func(g *GateFeatures) float64 {
		return g.rate(g.author, 2)
	}},
	{"author", "author_first_rate", Raises, func(g *GateFeatures) float64 {
		return g.firstRate(g.author, 3)
	}},
	{"author", "author_streak", Raises, func(g *GateFeatures) float64 {
		return g.author.streak()
	}},
	{"author", "author_runs", Either, func(g *GateFeatures) float64 {
		return g.author.All.Runs
	}},

	{"relatives", "parent_failed", Raises, func(g *GateFeatures) float64 {
		return g.parentOutcome(0).failedBit()
	}},
	{"relatives", "merged_parent_failed", Raises, func(g *GateFeatures) float64 {
		return g.parentOutcome(1).failedBit()
	}},
	{"relatives", "same_tree_failed", Raises, func(g *GateFeatures) float64 {
		return g.SameTree().failedBit()
	}},
}

// changeColumns are NaN if the change is unknown.
var changeColumns = []gateColumn{
	{"relatives", "failures_since_base", Raises, func(g *GateFeatures) float64 {
		return float64(g.FailuresSinceBase)
	}},
	{"class", "change_class", Either, func(g *GateFeatures) float64 {
		return float64(g.footprint.Class)
	}},
	{"class", "change_class_first_rate", Raises, func(g *GateFeatures) float64 {
		return g.firstRate(g.records.Classes[g.footprint.Class], 5)
	}},
	{"contents", "contents_passed_share", Lowers, func(g *GateFeatures) float64 {
		return float64(g.Passed) / float64(len(g.footprint.Files))
	}},
	{"contents", "contents_failed_share", Raises, func(g *GateFeatures) float64 {
		return float64(g.Failed) / float64(len(g.footprint.Files))
	}},
	{"contents", "contents_failed", Raises, func(g *GateFeatures) float64 {
		return float64(g.Failed)
	}},
	{"contents", "contents_untried", Either, func(g *GateFeatures) float64 {
		return float64(g.Untried)
	}},
	{"contents", "contents_unmarked", Raises, func(g *GateFeatures) float64 {
		return float64(markedFilesOf(g.Change).unmarked)
	}},

	{"unproven", "unproven_lines", Raises, func(g *GateFeatures) float64 {
		return g.unproven.lines
	}},
	{"unproven", "unproven_source_lines", Raises, func(g *GateFeatures) float64 {
		return g.unproven.sourceLines
	}},
	{"unproven", "unproven_test_lines", Raises, func(g *GateFeatures) float64 {
		return g.unproven.testLines
	}},
	{"unproven", "unproven_build_files", Raises, func(g *GateFeatures) float64 {
		return g.unproven.infrastructure
	}},
	{"unproven", "unproven_tested_files", Raises, func(g *GateFeatures) float64 {
		return g.unproven.usedByTest
	}},
	{"unproven", "unproven_new_files", Raises, func(g *GateFeatures) float64 {
		return g.unproven.added
	}},
	{"unproven", "unproven_unbuilt_files", Raises, func(g *GateFeatures) float64 {
		return g.unproven.neverBuilt
	}},
	{"file_past", "file_rate", Raises, func(g *GateFeatures) float64 {
		return g.unproven.fileRate
	}},
	{"file_past", "file_first_rate", Raises, func(g *GateFeatures) float64 {
		return g.unproven.fileFirstRate
	}},
	{"file_past", "file_builds_since_failure", Lowers, func(g *GateFeatures) float64 {
		return g.records.buildsSince(g.unproven.lastFileFailure)
	}},
	{"file_past", "folder_rate", Raises, func(g *GateFeatures) float64 {
		return g.unproven.folderRate
	}},
	{"file_past", "folder_first_rates", Raises, func(g *GateFeatures) float64 {
		return g.unproven.folderFirstRates
	}},
	{"file_past", "folder_builds_since_failure", Lowers, func(g *GateFeatures) float64 {
		return g.records.buildsSince(g.unproven.lastFolderFailure)
	}},
}

// failedBit is 1 for a failure, 0 for a pass, and NaN if there was no run.
func (o Outcome) failedBit() float64 {
	if o == NotRun {
		return math.NaN()
	}
	return Bit(o == Failed)
}

// GateColumns returns the name and the trend of each value in [GateFeatures.Row].
func GateColumns() (names []string, trends []Trend) {
	for _, column := range slices.Concat(recordColumns, changeColumns) {
		names = append(names, column.name)
		trends = append(trends, column.trend)
	}
	return names, trends
}

// Row returns the values that [GateColumns] names.
func (g *GateFeatures) Row() []float64 {
	row := make([]float64, 0, len(recordColumns)+len(changeColumns))
	for _, column := range recordColumns {
		row = append(row, column.value(g))
	}
	for _, column := range changeColumns {
		value := math.NaN()
		if g.Change.Known() {
			value = column.value(g)
		}
		row = append(row, value)
	}
	return row
}
