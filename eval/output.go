package eval

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"strconv"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/table"
)

// WriteJSON writes metrics.json.
func (m *Metrics) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	return encoder.Encode(m)
}

// WriteDecisions writes decisions.csv, which has a row for each project, setting and build.
func (r *Result) WriteDecisions(w io.Writer) error {
	// A csv.Writer keeps its first error, so it is enough to ask for that at the end.
	out := csv.NewWriter(w)
	_ = out.Write([]string{"project", "build", "setting", "action"})
	for p, project := range r.Projects {
		for s, setting := range r.Settings {
			writeDecisionRows(out, project, setting.String(), r.ProjectResults[p].Builds[s].Skipped)
		}
	}
	out.Flush()
	return out.Error()
}

func writeDecisionRows(out *csv.Writer, project *datasets.Project, setting string, skipped []bool) {
	projectName := table.EscapeFormula(project.Name)
	for b, build := range project.Builds {
		action := infer.Run
		if skipped[b] {
			action = infer.Skip
		}
		_ = out.Write([]string{projectName, strconv.FormatInt(build.ID, 10), setting, string(action)})
	}
}

// WriteRisks writes risks.csv, which has a row for each build that counts, under each watched setting.
func (r *Result) WriteRisks(w io.Writer) error {
	out := csv.NewWriter(w)
	_ = out.Write([]string{"project", "build", "started_at", "line", "setting", "risk", "excused", "skipped", "failed"})
	for p, project := range r.Projects {
		for s, setting := range r.Settings {
			writeRiskRows(out, project, setting.String(), r.ProjectResults[p].Builds[s])
		}
	}
	out.Flush()
	return out.Error()
}

func writeRiskRows(out *csv.Writer, project *datasets.Project, setting string, replayed replay.Result) {
	for b, risk := range replayed.Risks {
		if !replayed.Counts(b) {
			continue
		}
		build := project.Builds[b]
		var startText, riskText string
		if !build.StartedAt.IsZero() {
			startText = build.StartedAt.UTC().Format(time.RFC3339)
		}
		if Number(risk).Defined() {
			riskText = strconv.FormatFloat(float64(risk), 'g', -1, 32)
		}
		_ = out.Write([]string{
			table.EscapeFormula(project.Name), strconv.FormatInt(build.ID, 10), startText,
			table.EscapeFormula(build.Line()), setting, riskText,
			strconv.FormatBool(replayed.Excused[b]), strconv.FormatBool(replayed.Skipped[b]),
			strconv.FormatBool(build.Failed),
		})
	}
}

// WriteOrders writes orders.csv. It has a row for each test of each build, in running order, under each policy that
// has an OrdersName.
func (r *Result) WriteOrders(w io.Writer) error {
	out := csv.NewWriter(w)
	_ = out.Write([]string{"project", "build", "strategy", "test", "selected"})
	for _, tested := range r.testedProjects() {
		for i, policy := range r.TestPolicies {
			for _, order := range tested.result.Policies[i].Orders {
				writeOrderRows(out, tested.project, policy.OrdersName, order)
			}
		}
	}
	out.Flush()
	return out.Error()
}

func writeOrderRows(out *csv.Writer, project *datasets.Project, policy string, order replay.TestOrder) {
	build := project.Builds[order.Build]
	projectName := table.EscapeFormula(project.Name)
	buildID := strconv.FormatInt(build.ID, 10)
	for place, test := range order.Tests {
		testName := table.EscapeFormula(build.Tests[test].Test)
		selected := strconv.FormatBool(place < order.Selected)
		_ = out.Write([]string{projectName, buildID, policy, testName, selected})
	}
}
