package study

import (
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"

	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/internal/atomicfile"
)

// Findings are what a study comes to.
type Findings struct {
	// Page is the whole report, which includes the answers.
	Page report.Page
	// Answers has a section for each question that was asked, with an ID such as "rq1".
	Answers []report.Section
}

// Version is the version of the format of rqN.json.
const Version = 1

// answerFile is the content of rqN.json.
type answerFile struct {
	Version int `json:"format_version"`
	report.Provenance
	Question string                  `json:"question"`
	Finding  string                  `json:"finding"`
	Notes    []string                `json:"notes"`
	Tables   map[string]report.Table `json:"tables"`
}

func (f *Findings) fileOf(answer report.Section) answerFile {
	tables := map[string]report.Table{}
	for _, table := range answer.Tables {
		tables[table.Name] = table
	}
	return answerFile{
		Version:    Version,
		Provenance: f.Page.Provenance,
		Question:   answer.Title,
		Finding:    answer.Finding,
		Notes:      answer.Notes,
		Tables:     tables,
	}
}

// Write puts the report in a folder, together with rqN.json for each answer.
func (f *Findings) Write(dir string) error {
	for _, answer := range f.Answers {
		writeJSON := func(w io.Writer) error { return json.NewEncoder(w).Encode(f.fileOf(answer)) }
		if err := atomicfile.Write(filepath.Join(dir, answer.ID+".json"), writeJSON); err != nil {
			return err
		}
	}
	return f.Page.Write(dir)
}

// MarshalJSON returns a list of what each rqN.json holds.
func (f *Findings) MarshalJSON() ([]byte, error) {
	files := make([]answerFile, len(f.Answers))
	for i, answer := range f.Answers {
		files[i] = f.fileOf(answer)
	}
	return json.Marshal(files)
}

// WriteText writes for a terminal the report's opening sentence, each finding, and the first answer's main table.
// It writes nothing if no question was asked.
func (f *Findings) WriteText(w io.Writer) error {
	if len(f.Answers) == 0 {
		return nil
	}
	first := f.Answers[0]
	if f.Page.Answer != first.Finding {
		fmt.Fprintf(w, "%s\n\n", f.Page.Answer)
	}
	for _, answer := range f.Answers {
		fmt.Fprintf(w, "%s  %s\n", answer.ShortTitle, answer.Finding)
	}
	fmt.Fprintln(w)
	return first.Tables[0].WriteText(w)
}
