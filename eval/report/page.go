package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"path/filepath"

	"github.com/cisave/cisave/internal/atomicfile"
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

	writeHTML := func(w io.Writer) error { return p.writeHTML(w, drawings) }
	return atomicfile.Write(filepath.Join(dir, "report.html"), writeHTML)
}

// maxShownRows keeps a page light. A table's file has all its rows.
const maxShownRows = 1000

//go:embed page.html
var pageTemplate string

// writeHTML takes each chart's SVG by the chart's name.
func (p Page) writeHTML(w io.Writer, drawings map[string][]byte) error {
	functions := template.FuncMap{
		"shown": func(table Table) [][]Cell { return table.Rows[:min(len(table.Rows), maxShownRows)] },
		// An SVG that is shown as an image can run no script, whatever text is in it.
		"image": func(chart Chart) template.URL {
			return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(drawings[chart.Name]))
		},
	}
	page := template.Must(template.New("page").Funcs(functions).Parse(pageTemplate))
	return page.Execute(w, p)
}
