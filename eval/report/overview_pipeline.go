package report

import (
	"fmt"

	"github.com/cisave/cisave/eval"
)

// pipelineSections returns those about the guards and about batching, as far as they were replayed.
func (o overview) pipelineSections() []Section {
	var sections []Section
	if o.Guards.Enabled && len(o.featured().Guards) > 0 {
		sections = append(sections, guardsSection(o.featured()))
	}
	if len(o.metrics.Batches) > 0 {
		sections = append(sections, batchesSection(o.metrics.Batches))
	}
	return sections
}

func guardsSection(setting eval.SettingMetrics) Section {
	const finding = "%s skips %s of build time. Scheduled runs take back %s, and searches for culprits %s."
	const caption = "The builds that would have been skipped if one guard had not fired. " +
		"The audits show how often a skipped build fails."
	row := func(guard eval.GuardReview) []Cell {
		return []Cell{
			Text("Guard", string(guard.Guard)),
			Number("Builds", Count, guard.Builds),
			Number("Mean share of time", Share, guard.MeanDuration),
			Number("Failed", Share, guard.FailureRate()),
		}
	}
	return Section{
		ID:         "guards",
		ShortTitle: "Guards",
		Title:      "What the guards cost and catch",
		Finding: fmt.Sprintf(finding, setting.Setting,
			setting.SkippedDuration.Percent(), setting.CatchUpDuration.Percent(), setting.SearchDuration.Percent()),
		Tables: []Table{NewTable("guards", caption, setting.Guards, row)},
	}
}

func batchesSection(batches []eval.BatchMetrics) Section {
	const caption = "Shares of the default branch's builds, after searches. A delay is from a push until it is blamed."
	row := func(batch eval.BatchMetrics) []Cell {
		return []Cell{
			Text("Way of testing", batch.Name()),
			Number("Builds saved", Share, batch.SavedBuilds),
			Number("Time saved", Share, batch.SavedDuration),
			Number("Culprits named", Share, batch.Named),
			Number("Median delay in minutes", Significant, batch.MedianDelay),
			Number("90th percentile", Significant, batch.P90Delay),
		}
	}
	return Section{
		ID:         "batches",
		ShortTitle: "Batches",
		Title:      "Batching the default branch",
		Tables:     []Table{NewTable("batches", caption, batches, row)},
		Notes: []string{
			"A batch is taken to fail if any of its pushes failed alone, and to last as long as the newest did.",
			"Each step of a bisection costs a whole build, and a push that failed once fails again.",
			"People are taken to push as they did, although they would have learnt of failures later.",
		},
	}
}
