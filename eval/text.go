package eval

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/cisave/cisave/infer"
)

// WriteText writes the main results as tables for a terminal: the [Metrics.Headline] settings for whole builds, any
// recommendation, and what was done to tests.
func (m *Metrics) WriteText(w io.Writer) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if len(m.Settings) > 0 {
		m.writeBuilds(out)
	}
	if len(m.Settings) > 0 && m.Tests != nil {
		fmt.Fprintln(out)
	}
	if m.Tests != nil {
		m.writeTests(out)
	}
	if m.Faults != nil {
		m.writeFaults(out)
	}
	return out.Flush()
}

// writeRow writes a row of a table for a [tabwriter.Writer] to align. A line of one cell ends the table before it.
func writeRow(out io.Writer, cells ...string) { fmt.Fprintln(out, strings.Join(cells, "\t")) }

// modelAndGuards is a part of each heading.
func (m *Metrics) modelAndGuards() string {
	if m.Guards {
		return "model " + m.Model + ", with guards"
	}
	return "model " + m.Model + ", without guards"
}

func (m *Metrics) writeBuilds(out io.Writer) {
	conditions := m.modelAndGuards()
	if m.AwaitFinish {
		conditions += ", outcomes known on finishing"
	}
	if len(m.Reduce) > 0 {
		conditions += ", branches " + strings.Join(m.Reduce, ",") + " reduced"
	}
	builds, projects := m.Settings[0].Counted()
	fmt.Fprintf(out, "%d builds, %s; medians over %d projects\n", builds, conditions, projects)
	if uncounted := m.Coverage.Builds - builds; uncounted > 0 {
		fmt.Fprintf(out, "%d more builds are in no figure: they are too early, or could not be mined\n", uncounted)
	}

	headline := m.Headline()
	m.writeSettings(out, slices.Concat(headline, m.Baselines))
	m.writeRisks(out)
	writePartialEstimates(out, headline)
	m.writeCostsAndGuards(out)
	writeBatches(out, m.Batches)

	if m.Recommendation != nil {
		summary, details := m.Recommendation.Text()
		fmt.Fprintf(out, "\n%s\n", summary)
		for _, detail := range details {
			fmt.Fprintf(out, "  %s\n", detail)
		}
	}
}

func (m *Metrics) writeSettings(out io.Writer, settings []SettingMetrics) {
	// Only cisave's own gate is replayed with evidence, and only as in a pipeline.
	isOwnGate := func(setting SettingMetrics) bool { return setting.Gate == infer.GateCISave }
	hasEvidence := (m.Guards || len(m.Reduce) > 0) && slices.ContainsFunc(settings, isOwnGate)
	headings := []string{
		"setting", "saved", "failures seen", "test failures", "first failures", "p10 project", "builds late",
		"never found",
	}
	if hasEvidence {
		headings = append(headings, "remaining seen", "its p10")
	}
	writeRow(out, headings...)
	for _, setting := range settings {
		cells := []string{
			setting.Setting,
			setting.SavedDuration.Percent(),
			setting.ObservedBuildFailures.Percent(),
			setting.ObservedTestFailures.Percent(),
			setting.ObservedFirstFailures.Percent(),
			setting.P10Observed.Percent(),
			setting.MedianBuildsLate.shortest(),
			fmt.Sprintf("%d of %d", setting.NeverFound, setting.Missed()),
			setting.ObservedRemainingFailures.Percent(),
			setting.P10Remaining.Percent(),
		}
		writeRow(out, cells[:len(headings)]...)
	}
	if hasEvidence {
		fmt.Fprintln(out, "a recall is of the remaining failures: those in builds that evidence did not excuse")
	}
}

// writeRisks describes the watched settings.
func (m *Metrics) writeRisks(out io.Writer) {
	for _, setting := range m.Settings {
		if risks := setting.Risks; risks != nil {
			fmt.Fprintf(out, "the risks of %s: AUC %s, log loss %s, calibration error %s\n",
				setting.Setting, risks.AUC.Decimal(), risks.LogLoss.Decimal(), risks.CalibrationError.Decimal())
		}
	}
	for _, setting := range m.Headline() {
		if warning := setting.OutlierWarning(); warning != "" {
			fmt.Fprintln(out, warning)
		}
	}
}

// writeCostsAndGuards describes the first setting whose guards were reviewed.
func (m *Metrics) writeCostsAndGuards(out io.Writer) {
	place := slices.IndexFunc(m.Settings, func(setting SettingMetrics) bool { return len(setting.Guards) > 0 })
	if !m.Guards || place < 0 {
		return
	}
	setting := m.Settings[place]
	const costs = "\n%s skips %s of build time; scheduled runs take back %s, and searches for culprits %s\n"
	fmt.Fprintf(out, costs, setting.Setting,
		setting.SkippedDuration.Percent(), setting.CatchUpDuration.Percent(), setting.SearchDuration.Percent())

	writeRow(out, "guard", "builds that only it ran", "their time, mean", "failed")
	for _, guard := range setting.Guards {
		writeRow(out,
			string(guard.Guard),
			strconv.Itoa(guard.Builds),
			guard.MeanDuration.Percent(),
			guard.FailureRate().Percent(),
		)
	}
}

func writeBatches(out io.Writer, batches []BatchMetrics) {
	if len(batches) == 0 {
		return
	}
	fmt.Fprintln(out)
	writeRow(out, "default branch", "builds saved", "time saved", "culprits named", "minutes to name one", "p90")
	for _, batch := range batches {
		writeRow(out,
			batch.Name(),
			batch.SavedBuilds.Percent(),
			batch.SavedDuration.Percent(),
			batch.Named.Percent(),
			Number(math.Round(float64(batch.MedianDelay))).shortest(),
			Number(math.Round(float64(batch.P90Delay))).shortest(),
		)
	}
}

func writePartialEstimates(out io.Writer, settings []SettingMetrics) {
	const format = "%s: HybridTestSkip would have saved an estimated %s more (mean %s) in %d partial builds, " +
		"and missed %d more failures\n"
	for _, setting := range settings {
		partial := setting.Partial
		if partial == nil {
			continue
		}
		if partial.Builds == 0 {
			fmt.Fprintf(out, "%s: HybridTestSkip would have left no test out\n", setting.Setting)
			continue
		}
		median := partial.MedianSaved.Percent()
		mean := partial.MeanSaved.Percent()
		fmt.Fprintf(out, format, setting.Setting, median, mean, partial.Builds, partial.Missed)
	}
}

func (m *Metrics) writeTests(out io.Writer) {
	skippedResults := "hidden"
	if m.Tests.SkippedResultsRevealed {
		skippedResults = "REVEALED, which flatters"
	}
	const heading = "per-test results, %s, skipped results %s; %d projects, as means or, for reductions, medians\n"
	fmt.Fprintf(out, heading, m.modelAndGuards(), skippedResults, len(m.Tests.FailuresPerBuild))

	writeTestOrders(out, m.Tests.Settings)
	fmt.Fprintln(out)
	writeTestSelections(out, m.Tests.Settings)
	if len(m.Tests.Queues) > 0 {
		fmt.Fprintln(out)
		writeQueues(out, m.Tests.Queues)
	}
}

func writeTestOrders(out io.Writer, policies []TestPolicyMetrics) {
	writeRow(out, "order", "APFD", "APFDc (95%)", "APFDc, new failures", "first failure sooner than original",
		"than random", "P_opt")
	for _, policy := range policies {
		writeRow(out,
			policy.Setting,
			policy.APFD.Value.Decimal(),
			policy.APFDc.String(),
			policy.APFDcNew.String(),
			policy.SoonerThanOriginal.Percent(),
			policy.SoonerThanRandom.Percent(),
			policy.POpt.Decimal(),
		)
	}
}

// writeTestSelections lists only the policies that left a test out.
func writeTestSelections(out io.Writer, policies []TestPolicyMetrics) {
	var selecting []TestPolicyMetrics
	for _, policy := range policies {
		if policy.SkippedTests > 0 {
			selecting = append(selecting, policy)
		}
	}
	if len(selecting) == 0 {
		fmt.Fprintln(out, "no test was left out")
		return
	}

	writeRow(out, "selection", "time saved", "tests skipped", "failing builds caught", "in the worst project",
		"with a new failure", "test recall", "slip-throughs", "cost reduction")
	for _, policy := range selecting {
		writeRow(out,
			policy.Setting,
			policy.SavedTime.Percent(),
			policy.SkippedTests.Percent(),
			policy.Caught.Value.Percent(),
			policy.LowestCaught.Percent(),
			policy.CaughtNew.Value.Percent(),
			policy.TestRecall.Percent(),
			policy.SlipThroughs.Percent(),
			policy.CostReduction.Percent(),
		)
	}
}

func writeQueues(out io.Writer, queues []QueueMetrics) {
	writeRow(out, "queue (all failures)", "batch", "gained run order", "against googletcp")
	for _, queue := range queues {
		writeRow(out,
			string(queue.Strategy),
			strconv.Itoa(queue.BatchSize),
			queue.GainedRunOrder.shortest(),
			queue.PercentageGain.Percent(),
		)
	}
}
