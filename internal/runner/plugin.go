package runner

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cisave/cisave/internal/reports"
)

// A plug-in finds selection.json beside itself, and appends pluginEvents to results.jsonl there.
//
//go:embed plugins
var plugins embed.FS

// pluginSelection has real, absolute paths.
type pluginSelection struct {
	Run     []string `json:"run"`
	Skip    []string `json:"skip"`
	Unknown bool     `json:"unknown"`
	Reorder bool     `json:"reorder"`
}

// pluginEvent is an attempt at a test or, without an outcome, a count of what the plug-in saw.
type pluginEvent struct {
	File, Name string
	Outcome    reports.Outcome
	Seconds    float64
	LeftOut    int `json:"left_out"`
	// NoneFound means that the runner offered no test at all.
	NoneFound bool `json:"none_found"`
	// Incomplete means that the runner's own settings choose tests by earlier runs, or by a focus.
	Incomplete bool
}

// install writes a plug-in and its selection, and returns the plug-in's path.
func (s *Session) install(name string) (string, error) {
	absolute := func(files []string) []string {
		paths := make([]string, len(files))
		for i, file := range files {
			paths[i] = filepath.Join(s.Root, file)
		}
		return paths
	}
	selection, err := json.Marshal(pluginSelection{absolute(s.selection.Run), absolute(s.selection.Skip), s.selection.Unknown, s.selection.Reorder})
	if err != nil {
		return "", err
	}
	code, err := plugins.ReadFile("plugins/" + name)
	_, selectionErr := s.write("selection.json", selection)
	_, resultsErr := s.write("results.jsonl", nil)
	path, codeErr := s.write(name, code)
	return path, errors.Join(err, selectionErr, resultsErr, codeErr)
}

// readPlugin adds the attempts to the report, and returns the sum of the other events.
func (s *Session) readPlugin() (total pluginEvent, err error) {
	content, err := os.ReadFile(filepath.Join(s.temp, "results.jsonl"))
	names := map[string]string{}
	for line := range bytes.Lines(content) {
		var event pluginEvent
		if json.Unmarshal(line, &event) != nil {
			continue // The runner was killed in mid-line.
		}
		total.LeftOut, total.NoneFound = total.LeftOut+event.LeftOut, total.NoneFound || event.NoneFound
		if s.Incomplete = s.Incomplete || event.Incomplete; event.Outcome == "" {
			continue
		}
		if names[event.File] == "" {
			names[event.File] = s.fromRoot(event.File)
		}
		s.report.Add(names[event.File], event.Name, event.Outcome, event.Seconds)
	}
	return total, err
}

// mentioned reports whether a setting is in the arguments, or in any file that the globs match.
func (s *Session) mentioned(setting string, globs ...string) bool {
	texts := s.args[:len(s.args):len(s.args)]
	for _, folder := range []string{s.Dir, s.Root} {
		for _, glob := range globs {
			files, _ := fs.Glob(os.DirFS(folder), glob) // The pattern is well formed.
			for _, file := range files {
				content, _ := os.ReadFile(filepath.Join(folder, file)) // Unread, it sets nothing.
				texts = append(texts, string(content))
			}
		}
	}
	return strings.Contains(strings.Join(texts, " "), setting)
}
