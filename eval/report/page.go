package report

import (
	"crypto/sha256"
	"fmt"
	"io"
	"path/filepath"

	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/internal/htmlpage"
)

// Page is a report.
type Page struct {
	Title string
	// Answer is the sentence that the page opens with.
	Answer string
	// Warnings follow the answer and stand out. Conditions follow them in small print.
	Warnings   []string
	Conditions []string
	Sections   []Section
	Provenance Provenance
}

// Section is a part of a page.
type Section struct {
	// ID is the section's anchor in the page.
	ID    string
	Title string
	// ShortTitle is its name in the list of contents.
	ShortTitle string
	// Finding is what the section comes to, in a sentence or two. The Notes follow it in small print.
	Finding string
	Notes   []string
	Charts  []Chart
	// Of the Tables, the page shows the first open and the others folded.
	Tables []Table
}

// Provenance is what someone needs in order to repeat a run.
type Provenance struct {
	// Command has every flag that bears on the results, with DATA and DIR in place of the folders.
	Command     string `json:"command"`
	Seed        uint64 `json:"seed"`
	Fingerprint string `json:"data_fingerprint"`
	Release     string `json:"cisave_version"`
	// Run is a short name for the run, which ends each row of each table's file.
	Run string `json:"run"`
}

// NewProvenance names the run after a digest of its four arguments.
func NewProvenance(command string, seed uint64, fingerprint, release string) Provenance {
	digest := sha256.Sum256(fmt.Appendln(nil, command, seed, fingerprint, release))
	return Provenance{
		Command:     command,
		Seed:        seed,
		Fingerprint: fingerprint,
		Release:     release,
		Run:         fmt.Sprintf("run-%x", digest[:4]),
	}
}

// Write puts report.html in a folder, together with NAME.csv for each table and figures/NAME.svg for each chart.
// It creates the folder if need be, and replaces each file atomically.
func (p Page) Write(dir string) error {
	drawings := map[string][]byte{}
	for _, section := range p.Sections {
		for _, table := range section.Tables {
			writeCSV := func(w io.Writer) error { return table.WriteCSV(w, p.Provenance.Run) }
			if err := atomicfile.Write(filepath.Join(dir, table.Name+".csv"), writeCSV); err != nil {
				return err
			}
		}
		for _, chart := range section.Charts {
			svg, err := chart.SVG()
			if err != nil {
				return err
			}
			if err := atomicfile.WriteBytes(filepath.Join(dir, "figures", chart.Name+".svg"), svg); err != nil {
				return err
			}
			drawings[chart.Name] = svg
		}
	}

	return atomicfile.WriteBytes(filepath.Join(dir, "report.html"), p.shown(drawings).HTML())
}

// shown takes each chart's SVG by the chart's name.
func (p Page) shown(drawings map[string][]byte) htmlpage.Page {
	origin := p.Provenance
	page := htmlpage.Page{
		Title: p.Title, Answer: p.Answer, Warnings: p.Warnings, Conditions: p.Conditions,
		Provenance: []htmlpage.Fact{
			{Name: "Command", Value: origin.Command},
			{
				Name:  "Seed, data fingerprint, release and run",
				Value: fmt.Sprintf("%d, %s, %s, %s", origin.Seed, origin.Fingerprint, origin.Release, origin.Run),
			},
		},
	}
	for _, section := range p.Sections {
		shown := htmlpage.Section{
			ID: section.ID, Title: section.Title, ShortTitle: section.ShortTitle,
			Finding: section.Finding, Notes: section.Notes,
		}
		for _, chart := range section.Charts {
			figure := htmlpage.Figure{Title: chart.Title, Caption: chart.Caption, SVG: drawings[chart.Name]}
			shown.Figures = append(shown.Figures, figure)
		}
		for _, table := range section.Tables {
			shown.Tables = append(shown.Tables, table.shown())
		}
		page.Sections = append(page.Sections, shown)
	}
	return page
}

// maxShownRows keeps a page light. A table's file has all its rows.
const maxShownRows = 1000

// shown has no rows for a table without a caption, which is only for its file.
func (t Table) shown() htmlpage.Table {
	if t.Caption == "" {
		return htmlpage.Table{}
	}
	shown := htmlpage.Table{Caption: t.Caption, Remark: fmt.Sprintf("%d rows, in %s.csv", len(t.Rows), t.Name)}
	if len(t.Rows) == 1 {
		shown.Remark = fmt.Sprintf("1 row, in %s.csv", t.Name)
	}
	if len(t.Rows) > maxShownRows {
		shown.Remark = fmt.Sprintf("The first %d of %s", maxShownRows, shown.Remark)
	}
	for _, row := range t.Rows[:min(len(t.Rows), maxShownRows)] {
		cells := make([]htmlpage.Cell, len(row))
		for i, cell := range row {
			cells[i] = htmlpage.Cell{Heading: t.Header[i].Heading, Text: cell.Value(), Small: cell.Range()}
			if cell.IsText() {
				cells[i].Kind = htmlpage.Text
			}
		}
		shown.Rows = append(shown.Rows, cells)
	}
	return shown
}
