// Package plugin is cisave's side of the protocol for plug-ins that run inside a test runner and leave out files.
//
// The plug-in and two more files lie in the session's temporary folder. The plug-in reads a [Selection] from
// selection.json, and appends events to results.jsonl, one JSON object on each line. events.go defines the events.
//
// A runner's Narrow method calls [Install] and [WriteSelection], and its Finish function calls [Plugin.ReadResults].
package plugin

import (
	"encoding/json"
	"io/fs"
	"path/filepath"

	"github.com/cisave/cisave/internal/runner"
)

const (
	selectionFile = "selection.json"
	resultsFile   = "results.jsonl"
)

// ChecksCoverage is the reason why a command with a coverage threshold runs whole.
const ChecksCoverage = "it checks a coverage threshold, which a part of the tests could not meet"

// Plugin is a plug-in that has been installed for one session.
type Plugin struct {
	// Folder holds the plug-in's files.
	Folder  string
	session *runner.Session
}

// Install copies every file at the top of a file system to the session's temporary folder, and puts an empty file of
// results beside them.
func Install(session *runner.Session, files fs.FS) (Plugin, error) {
	results, err := session.WriteFile(resultsFile, nil)
	if err != nil {
		return Plugin{}, err
	}

	if err := session.CopyFolder(files, "."); err != nil {
		return Plugin{}, err
	}
	return Plugin{Folder: filepath.Dir(results), session: session}, nil
}

// Path returns the path of one of the plug-in's files.
func (p Plugin) Path(name string) string {
	return filepath.Join(p.Folder, name)
}

// Selection is a [runner.Selection] as a plug-in gets it, with absolute paths.
type Selection struct {
	// Root is the repository's real path. A plug-in resolves the links that lead to it, and none below it.
	Root        string              `json:"root"`
	Run         []string            `json:"run"`
	Skip        []string            `json:"skip"`
	Unknown     bool                `json:"unknown"`
	Reorder     bool                `json:"reorder"`
	PassedTests map[string]int      `json:"passed_tests"`
	SkipCases   map[string][]string `json:"skip_cases"`
	Uncollected []string            `json:"uncollected"`
	Trace       bool                `json:"trace"`
}

// SelectionOf returns a session's selection as it is now.
func SelectionOf(session *runner.Session) Selection {
	selection := session.Selection()
	return Selection{
		Root:        session.Root,
		Run:         absolutePaths(session.Root, selection.Run),
		Skip:        absolutePaths(session.Root, selection.Skip),
		Unknown:     selection.RunUnknown,
		Reorder:     selection.Reorder,
		PassedTests: byAbsolutePath(session.Root, selection.PassedTests),
		SkipCases:   byAbsolutePath(session.Root, selection.SkipCases),
		Uncollected: absolutePaths(session.Root, selection.Uncollected),
		Trace:       selection.Trace,
	}
}

// byAbsolutePath never returns nil, as absolutePaths does not.
func byAbsolutePath[V any](root string, byFile map[string]V) map[string]V {
	byPath := make(map[string]V, len(byFile))
	for file, value := range byFile {
		byPath[filepath.Join(root, file)] = value
	}
	return byPath
}

// absolutePaths never returns nil, so that a plug-in always gets a list and not null.
func absolutePaths(root string, files []string) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = filepath.Join(root, file)
	}
	return paths
}

// WriteSelection writes selection.json. The plug-in does not see later changes to the session's selection.
func WriteSelection(session *runner.Session) error {
	return WriteJSON(session, selectionFile, SelectionOf(session))
}

// WriteJSON puts a file of JSON beside the plug-in.
func WriteJSON(session *runner.Session, name string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	_, err = session.WriteFile(name, text)
	return err
}
