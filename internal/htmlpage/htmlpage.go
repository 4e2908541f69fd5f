// Package htmlpage writes a report as one HTML page that needs no other file. Start at [Page].
//
// Every text is escaped, since the names of projects, branches and tests may have been written by anyone.
// The package does without html/template, which would add megabytes to the program that pipelines fetch.
package htmlpage

import (
	_ "embed"
	"encoding/base64"
	"fmt"
	"html"
	"math"
	"strings"
)

// Page is a report.
type Page struct {
	Title string
	// Answer is the sentence that the page opens with.
	Answer string
	// Warnings follow the answer and stand out. Conditions follow them in small print.
	Warnings, Conditions []string
	Sections             []Section
	// Provenance says how to repeat the run. It may be empty.
	Provenance []Fact
}

// Fact is a value with its name.
type Fact struct{ Name, Value string }

// Section is a part of a page.
type Section struct {
	// ID is the section's anchor, and ShortTitle its name in the list of contents.
	ID, Title, ShortTitle string
	// Finding is what the section comes to. The Notes follow it in small print.
	Finding string
	Notes   []string
	Figures []Figure
	// Of the Tables, the first is shown open and the others folded.
	Tables []Table
}

// Figure is a chart.
type Figure struct {
	Title, Caption string
	SVG            []byte
}

// Table is shown unless it has no rows.
type Table struct {
	// Remark follows the caption in small print.
	Caption, Remark string
	// Each row has the same headings.
	Rows [][]Cell
}

// Cell is a value in a table, with its column's heading.
type Cell struct {
	Heading string
	Kind    CellKind
	// Small is shown below the text.
	Text, Small string
	// Length is that of a bar, from -1 to 1.
	Length float64
}

// CellKind says how a cell is shown.
type CellKind int

// The kinds.
const (
	Number CellKind = iota
	Text
	Bar
)

//go:embed page.css
var style string

const head = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
`

// writer collects a page.
type writer struct{ strings.Builder }

// put writes markup, in which each %s stands for a text.
func (w *writer) put(markup string, texts ...string) {
	escaped := make([]any, len(texts))
	for i, text := range texts {
		escaped[i] = html.EscapeString(strings.ToValidUTF8(text, "\ufffd"))
	}
	fmt.Fprintf(w, markup, escaped...)
}

func (w *writer) putEach(markup string, texts []string) {
	for _, text := range texts {
		w.put(markup, text)
	}
}

// HTML returns the page.
func (p Page) HTML() []byte {
	var w writer
	w.put(head+"<title>%s</title>\n", p.Title)
	w.WriteString("<style>\n" + style + "</style>\n")
	w.put("</head>\n<body>\n<header>\n<h1>%s</h1>\n<p class=\"answer\">%s</p>\n", p.Title, p.Answer)
	w.putEach("<p class=\"warning\">%s</p>\n", p.Warnings)
	w.putEach("<p class=\"note\">%s</p>\n", p.Conditions)
	w.put("<nav>")
	for _, section := range p.Sections {
		w.put(`<a href="#%s">%s</a>`, section.ID, section.ShortTitle)
	}
	w.put("</nav>\n</header>\n<main>\n")
	for _, section := range p.Sections {
		w.putSection(section)
	}
	w.put("</main>\n")
	if len(p.Provenance) > 0 {
		w.put("<footer>\n<h2>To repeat this run</h2>\n<dl>\n")
		for _, fact := range p.Provenance {
			w.put("<dt>%s</dt><dd>%s</dd>\n", fact.Name, fact.Value)
		}
		w.put("</dl>\n</footer>\n")
	}
	w.put("</body>\n</html>\n")
	return []byte(w.String())
}

func (w *writer) putSection(section Section) {
	w.put("<section id=\"%s\">\n<h2>%s</h2>\n", section.ID, section.Title)
	if section.Finding != "" {
		w.put("<p>%s</p>\n", section.Finding)
	}
	w.putEach("<p class=\"note\">%s</p>\n", section.Notes)
	if len(section.Figures) > 0 {
		w.put("<div class=\"figures\">\n")
		for _, figure := range section.Figures {
			// An SVG that is shown as an image can run no script, whatever text is in it.
			w.put(`<figure><img alt="%s" src="data:image/svg+xml;base64,%s"><figcaption>%s</figcaption></figure>`+"\n",
				figure.Title, base64.StdEncoding.EncodeToString(figure.SVG), figure.Caption)
		}
		w.put("</div>\n")
	}
	for place, table := range section.Tables {
		if len(table.Rows) > 0 {
			w.putTable(table, place == 0)
		}
	}
	w.put("</section>\n")
}

func (w *writer) putTable(table Table, isOpen bool) {
	const rowsWithoutScrolling = 20
	details := "<details>"
	classes := "scroll"
	if isOpen {
		details = "<details open>"
	}
	if len(table.Rows) > rowsWithoutScrolling {
		classes += " long"
	}
	w.put(details+"\n<summary>%s <span class=\"note\">%s</span></summary>\n", table.Caption, table.Remark)
	w.put("<div class=\"%s\" tabindex=\"0\"><table>\n<thead><tr>", classes)
	for _, cell := range table.Rows[0] {
		if cell.Kind == Number {
			w.put("<th>%s</th>", cell.Heading)
		} else {
			w.put(`<th class="text">%s</th>`, cell.Heading)
		}
	}
	w.put("</tr></thead>\n<tbody>\n")
	for _, row := range table.Rows {
		w.put("<tr>")
		for _, cell := range row {
			w.putCell(cell)
		}
		w.put("</tr>\n")
	}
	w.put("</tbody>\n</table></div>\n</details>\n")
}

func (w *writer) putCell(cell Cell) {
	width := fmt.Sprintf("%.1f%%", 100*math.Abs(cell.Length))
	switch {
	case cell.Kind == Text:
		w.put(`<td class="text"><span>%s</span></td>`, cell.Text)
	case cell.Kind == Bar && cell.Length < 0:
		w.put(`<td class="bar"><div class="loss" style="width: %s"></div></td>`, width)
	case cell.Kind == Bar:
		w.put(`<td class="bar"><div style="width: %s"></div></td>`, width)
	case cell.Small != "":
		w.put("<td>%s<small>%s</small></td>", cell.Text, cell.Small)
	default:
		w.put("<td>%s</td>", cell.Text)
	}
}
