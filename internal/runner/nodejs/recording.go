package nodejs

// This file makes a recording from the logs that tracer.cjs writes.

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/plugin"
)

// entry is a line of a log. Its paths are absolute.
type entry struct {
	Node, Problem string
	// Test is the file that has used all this. It is empty if any test may depend on it.
	Test string
	// Inherits means that the file may also use what the earlier ones in its process have.
	Inherits bool
	Period   trace.Period
	Scripts  []script
	Inputs   []trace.Key
}

// These are the kinds of input for a file that the runner has read for itself. An indexed one matters to no test.
const (
	readByRunner trace.Kind = "read"
	indexed      trace.Kind = "indexed"
)

var (
	session = trace.Key{Kind: trace.Session}
	outside = trace.Key{Kind: trace.Outside}
)

// logReader joins the logs of a run's processes.
type logReader struct {
	trace.Recorder
	base    Base
	session *runner.Session
	scripts scriptReader
	// uses holds what each test file has used, and what the session has under "".
	uses map[string]map[trace.Key]bool
	// runnersFiles holds the files that the runner has read for itself.
	runnersFiles map[string]bool
}

// ReadLogs fills the session's recordings, if it is traced. The results must have been read.
func (b Base) ReadLogs(s *runner.Session, installed plugin.Plugin, progress plugin.Progress) error {
	logs, _ := filepath.Glob(installed.Path("log-*.jsonl")) // This fails only for a malformed pattern.
	if len(logs) == 0 {
		return nil
	}
	r := &logReader{base: b, session: s, uses: map[string]map[trace.Key]bool{"": {}}, runnersFiles: map[string]bool{}}
	r.scripts = newScriptReader(&r.Recorder, s.Root, installed.Folder)
	r.Traits = trace.Traits{
		SearchesAnywhere: true, Isolates: !b.IsShared, LacksCallers: true, ChecksCode: progress.ChecksCode,
	}
	for _, log := range logs {
		if err := r.readLog(log); err != nil {
			return fmt.Errorf("the plug-in's log is damaged: %w", err)
		}
	}
	r.addRunnersFiles()
	r.addTestFiles()
	s.Recordings = []trace.Recording{r.Recording}
	return nil
}

func (r *logReader) readLog(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()

	// This holds what the process's files have left for the later ones.
	inherited := map[trace.Key]bool{}
	decoder := json.NewDecoder(file)
	for {
		var e entry
		err := decoder.Decode(&e)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		r.add(e, inherited)
	}
}

func (r *logReader) add(e entry, inherited map[trace.Key]bool) {
	r.Home = e.Node
	r.Problem = max(r.Problem, e.Problem)
	test := ""
	if e.Test != "" {
		test = r.session.FromRoot(e.Test)
	}
	if r.uses[test] == nil {
		r.uses[test] = map[trace.Key]bool{}
	}

	keys := r.inputsOf(e)
	// A module that is loaded late does its work for all who use it afterwards.
	leavesState := e.Inherits
	for _, s := range e.Scripts {
		s.Path = r.session.FromRoot(s.Path)
		keys = append(keys, r.scripts.keysOf(s, r.base.IsSource(s.Path))...)
		leavesState = leavesState || (r.base.IsShared && s.wasLoaded())
	}
	for _, key := range keys {
		r.uses[test][key] = true
		if leavesState && test != "" {
			inherited[key] = true
		}
	}
	if test == "" {
		return
	}
	for key := range inherited {
		r.uses[test][key] = true
	}
}

func (r *logReader) inputsOf(e entry) []trace.Key {
	var keys []trace.Key
	for _, input := range e.Inputs {
		if input.Path != "" {
			input.Path = r.session.PathInTrace(input.Path)
		}
		switch input.Kind {
		case indexed:
			r.Opened = append(r.Opened, input.Path)
		case readByRunner:
			r.runnersFiles[input.Path] = true
		default:
			keys = append(keys, input)
		}
	}
	if slices.Contains(keys, outside) {
		r.Periods = append(r.Periods, e.Period)
	}
	return keys
}

// addRunnersFiles has all tests depend on what the runner has read, other than in order to load it for a test.
func (r *logReader) addRunnersFiles() {
	for file := range r.runnersFiles {
		if r.scripts.loaded[file] || (r.base.IsSettings(file) && path.Base(file) == "package.json") {
			r.Opened = append(r.Opened, file)
		} else {
			r.uses[""][trace.Key{Kind: trace.Content, Path: file}] = true
		}
	}
	if !r.ChecksCode {
		return
	}
	// TypeScript's own compiler copies the values of such an enum into the files that use it.
	for _, file := range r.Opened {
		content, _ := os.ReadFile(filepath.Join(r.session.Root, file)) // A file that is gone holds none.
		if r.base.IsSource(file) && strings.Contains(string(content), "const enum ") {
			r.uses[""][trace.Key{Kind: trace.Content, Path: file}] = true
		}
	}
}

func (r *logReader) addTestFiles() {
	results := r.session.Report.ByFile()
	for file := range r.session.Offered {
		result, ran := results[file]
		if !ran {
			continue
		}
		uses, wasTraced := r.uses[file]
		tests := r.AddTestFile(file, result.Passed && wasTraced, result.Seconds)
		r.useAll(tests, uses)
		// Mocha loads every test file before it runs any. What one does at that time is mostly its own affair.
		if own := (trace.Key{Kind: trace.Load, Path: file}); r.uses[""][own] {
			r.Use(tests, own)
		}
	}
	for file := range r.session.Offered {
		delete(r.uses[""], trace.Key{Kind: trace.Load, Path: file})
	}
	r.useAll(session, r.uses[""])
}

func (r *logReader) useAll(user trace.Key, used map[trace.Key]bool) {
	r.ID(user)
	for key := range used {
		r.Use(user, key)
	}
}
