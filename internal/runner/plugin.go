package runner

import (
	"embed"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cisave/cisave/internal/runner/reports"
)

// A plug-in finds a pluginSelection in a file beside itself, and appends pluginEvents to results.jsonl there.
//
//go:embed plugins
var plugins embed.FS

const resultsFile = "results.jsonl"

// pluginSelection has absolute paths. Root is the repository's real path, and links below it are not followed.
type pluginSelection struct {
	Root    string   `json:"root"`
	Run     []string `json:"run"`
	Skip    []string `json:"skip"`
	Unknown bool     `json:"unknown"`
	Reorder bool     `json:"reorder"`
	// PassedTests is as in a [Selection].
	PassedTests map[string]int `json:"passed_tests"`
}

// pluginEvent is one line that a plug-in has written. Any of its fields may be absent.
type pluginEvent struct {
	Offered *offeredFile
	// Started is a test that has begun, and Test one that has ended.
	Started, Test *pluginTest
	// Loaded means that the runner has found the plug-in.
	Loaded bool
	// Finished means that the runner did not stop before the plug-in had done its work.
	Finished bool
	// Incomplete means that the runner's own settings choose tests by earlier runs, or by a focus.
	Incomplete       bool
	MeasuresCoverage bool `json:"measures_coverage"`
	// CoverageThreshold means that the runner checks one, so that the plug-in has left nothing out.
	CoverageThreshold bool `json:"coverage_threshold"`
}

// offeredFile is a file that the command would run without cisave.
type offeredFile struct {
	File string
	// Tests counts those of its tests that would run. It is zero if the runner has not loaded the file.
	Tests int
	// Filtered means that the file has other tests, which the command passes over.
	Filtered bool
	// Runs is false if the plug-in left the file out.
	Runs bool
}

type pluginTest struct {
	File, Name string
	Attempts   []reports.Outcome
	Seconds    float64
}

// install writes a plug-in with an empty file of results, and returns the plug-in's path.
func (s *Session) install(name string) (string, error) {
	code, err := plugins.ReadFile("plugins/" + name)
	if err != nil {
		return "", err
	}
	if _, err := s.write(resultsFile, nil); err != nil {
		return "", err
	}
	return s.write(name, code)
}

func (s *Session) pluginSelection() pluginSelection {
	absolute := func(files []string) []string {
		paths := make([]string, len(files))
		for i, file := range files {
			paths[i] = filepath.Join(s.Root, file)
		}
		return paths
	}
	selection := pluginSelection{
		Root:        s.Root,
		Run:         absolute(s.selection.Run),
		Skip:        absolute(s.selection.Skip),
		Unknown:     s.selection.Unknown,
		Reorder:     s.selection.Reorder,
		PassedTests: map[string]int{},
	}
	for file, count := range s.selection.PassedTests {
		selection.PassedTests[filepath.Join(s.Root, file)] = count
	}
	return selection
}

func (s *Session) writeJSON(name string, value any) error {
	text, err := json.Marshal(value)
	if err == nil {
		_, err = s.write(name, text)
	}
	return err
}

// pluginLog sums up a plug-in's events. Its keys and files are paths from the repository's root.
type pluginLog struct {
	offered map[string]offeredFile
	// ended counts the tests that ended in each file. lastStarted is a test that began and has not ended.
	ended            map[string]int
	lastStarted      *pluginTest
	loaded, finished bool
}

// readPlugin learns from a plug-in what the runner did. code is the runner's exit code.
func (s *Session) readPlugin(code int) (pluginLog, error) {
	log, err := s.readEvents()
	if code != 0 && errors.Is(err, fs.ErrNotExist) {
		s.fallBack("the tests removed cisave's temporary folder, which may be why the runner failed")
	}
	// The runner died in a test, as it does on a segmentation fault.
	if code != 0 && !log.finished && log.lastStarted != nil {
		s.report.Add(log.lastStarted.File, log.lastStarted.Name, 0, reports.Failed)
	}

	s.offered = map[string]bool{}
	s.LeavesOut = false
	stoppedShort := !log.finished
	for file, offer := range log.offered {
		s.offered[file] = !offer.Filtered
		s.LeavesOut = s.LeavesOut || (!offer.Runs && (offer.Tests > 0 || !offer.Filtered))
		lacksTests := offer.Runs && log.ended[file] < offer.Tests
		if lacksTests || (offer.Runs && offer.Filtered) {
			s.report.Unfinished.Add(file)
		}
		stoppedShort = stoppedShort || lacksTests
	}
	// A failure may stop a run early, and that run was still of the whole suite.
	s.Incomplete = s.Incomplete || (stoppedShort && code == 0)
	return log, err
}

func (s *Session) readEvents() (pluginLog, error) {
	log := pluginLog{offered: map[string]offeredFile{}, ended: map[string]int{}}
	file, err := os.Open(filepath.Join(s.temp.Path, resultsFile))
	if err != nil {
		return log, err
	}
	defer file.Close()
	names := map[string]string{}
	fromRoot := func(path string) string {
		if names[path] == "" {
			names[path] = s.fromRoot(path)
		}
		return names[path]
	}

	for events := json.NewDecoder(file); ; {
		var event pluginEvent
		err := events.Decode(&event)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) { // A runner may be killed in mid-line.
			return log, nil
		}
		if err != nil {
			return log, err
		}
		switch {
		case event.Offered != nil:
			log.offered[fromRoot(event.Offered.File)] = *event.Offered
		case event.Started != nil:
			log.lastStarted = event.Started
			log.lastStarted.File = fromRoot(event.Started.File)
		case event.Test != nil && len(event.Test.Attempts) > 0:
			test := event.Test
			s.report.Add(fromRoot(test.File), test.Name, test.Seconds, test.Attempts...)
			log.ended[fromRoot(test.File)]++
			log.lastStarted = nil
		case event.CoverageThreshold:
			s.WhyWhole = checksCoverage
		}
		log.loaded = log.loaded || event.Loaded
		log.finished = log.finished || event.Finished
		s.Incomplete = s.Incomplete || event.Incomplete
		s.MeasuresCoverage = s.MeasuresCoverage || event.MeasuresCoverage
	}
}

// checksCoverage is why a command with a coverage threshold runs whole.
const checksCoverage = "it checks a coverage threshold, which a part of the tests could not meet"
