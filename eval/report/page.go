// Package report writes results as one HTML page that needs nothing else, with its figures as SVG and its tables as CSV.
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
	// Answer is the sentence that it opens with. Warnings and then Conditions follow.
	Answer               string
	Warnings, Conditions []string
	Sections             []Section
	Provenance           Provenance
}

// Section is a part of a page.
type Section struct {
	ID, Title string
	// Short is its name in the contents, and Finding what it comes to.
	Short, Finding string
	Notes          []string
	Charts         []Chart
	Tables         []Table
}

// Provenance is what repeats a run.
type Provenance struct {
	// Command has every setting that bears on the figures, with DATA and DIR for the folders.
	Command     string `json:"command"`
	Seed        uint64 `json:"seed"`
	Fingerprint string `json:"data_fingerprint"`
	Release     string `json:"cisave_version"`
	// Run is a short name for all of these, less the choice of questions.
	Run string `json:"run"`
}

// NewProvenance adds selection, such as " --rq 1", to the command but not to the run's name.
func NewProvenance(command, selection string, seed uint64, fingerprint, release string) Provenance {
	digest := sha256.Sum256(fmt.Appendln(nil, command, seed, fingerprint, release))
	return Provenance{command + selection, seed, fingerprint, release, fmt.Sprintf("run-%x", digest[:4])}
}

// shownRows keeps a page light. A table's file has them all.
const shownRows = 1000

//go:embed page.html
var pageSource string

// writeHTML takes the figures by their charts' names.
func (p Page) writeHTML(w io.Writer, figures map[string][]byte) error {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"shown": func(t Table) [][]Cell { return t.Rows[:min(len(t.Rows), shownRows)] },
		// As an image, a figure can run no script, whatever text is in it.
		"image": func(c Chart) template.URL {
			return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(figures[c.Name]))
		},
	}).Parse(pageSource)).Execute(w, p)
}

// Write puts report.html, the tables and the figures in a folder.
func (p Page) Write(dir string) error {
	figures := map[string][]byte{}
	for _, section := range p.Sections {
		for _, table := range section.Tables {
			if err := atomicfile.Write(filepath.Join(dir, table.Name+".csv"), func(w io.Writer) error { return table.WriteCSV(w, p.Provenance.Run) }); err != nil {
				return err
			}
		}
		for _, chart := range section.Charts {
			svg, err := chart.SVG()
			if err == nil {
				err = atomicfile.WriteBytes(filepath.Join(dir, "figures", chart.Name+".svg"), svg)
			}
			if err != nil {
				return err
			}
			figures[chart.Name] = svg
		}
	}
	return atomicfile.Write(filepath.Join(dir, "report.html"), func(w io.Writer) error { return p.writeHTML(w, figures) })
}
