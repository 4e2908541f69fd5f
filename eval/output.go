package eval

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"
	"text/tabwriter"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/table"
)

// WriteDecisions writes one CSV row for each project, setting and build.
func (r *Result) WriteDecisions(w io.Writer) error {
	out := csv.NewWriter(w)
	_ = out.Write([]string{"project", "build", "setting", "action"}) // Errors persist until out.Error.
	for p, project := range r.Projects {
		for s, setting := range r.Settings {
			row := []string{table.AsText(project.Name), "", setting.String(), ""}
			for b, build := range project.Builds {
				row[1], row[3] = strconv.FormatInt(build.ID, 10), string(infer.Run)
				if r.Results[p].Builds[s].Skipped[b] {
					row[3] = string(infer.Skip)
				}
				_ = out.Write(row)
			}
		}
	}
	out.Flush()
	return out.Error()
}

// WriteJSON writes metrics.json.
func (m *Metrics) WriteJSON(w io.Writer) error {
	out := json.NewEncoder(w)
	out.SetIndent("", " ")
	return out.Encode(m)
}

// Headline returns the settings worth a line on a terminal: every one of a
// technique that has few, and of a sweep the two usual recalls and those that match the paper's levels of safety.
func (m *Metrics) Headline() (rows []SettingFigures) {
	const few = 8
	counts := map[infer.Gate]int{}
	for _, s := range m.Settings {
		counts[s.Gate]++
	}
	for i, s := range m.Settings {
		shown := counts[s.Gate] <= few || s.AimedRecall == infer.CautiousRecall || s.AimedRecall == 0.95
		for _, seen := range []float64{1, 0.99, 0.96, 0.90, 0.81} {
			shown = shown || m.Best(s.Gate, seen) == &m.Settings[i]
		}
		if shown {
			rows = append(rows, s)
		}
	}
	return rows
}

// WriteTable writes Headline for people.
func (m *Metrics) WriteTable(w io.Writer) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, "setting\tsaved\tfailures seen\ttest failures\tfirst failures\tp10 project\tbuilds late\tnever found")
	for _, s := range m.Headline() {
		late := "-"
		if !math.IsNaN(float64(s.MedianBuildsLate)) {
			late = fmt.Sprint(s.MedianBuildsLate)
		}
		fmt.Fprintf(out, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%d of %d\n", s.Setting, s.SavedDuration.Percent(), s.ObservedBuildFailures.Percent(),
			s.ObservedTestFailures.Percent(), s.ObservedFirstFailures.Percent(), s.P10Observed.Percent(), late, s.NeverFound, s.NeverFound+s.FoundLate)
	}
	for _, s := range m.Headline() {
		if e := s.Partial; e != nil && e.Builds == 0 {
			fmt.Fprintf(out, "%s: HybridTestSkip would have left no test out\n", s.Setting)
		} else if e != nil {
			fmt.Fprintf(out, "%s: HybridTestSkip would have saved an estimated %s more (mean %s) in %d partial builds, and missed %d more failures\n",
				s.Setting, e.MedianSaved.Percent(), e.MeanSaved.Percent(), e.Builds, e.Missed)
		}
	}
	return out.Flush()
}
