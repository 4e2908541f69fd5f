package ruby

// This file makes a recording from the logs that cisave_tracer.rb writes, one for each process.
//
// A line of the kind "session", "tests" or "statement" starts a scope, and those that follow say what that has used.
// An input may go on with the line and the file of the code that has asked for it.

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/plugin"
)

var (
	wholeRun = trace.Key{Kind: trace.Session}
	outside  = trace.Key{Kind: trace.Outside}
	word     = regexp.MustCompile(`[A-Za-z_]\w*[?!]?`)
)

type logReader struct {
	trace.Recorder
	session          *runner.Session
	isExistingServer func(host string, port int) bool

	scope trace.Key
	// loaded holds the files of Ruby that have been loaded, and compiled the others that have been made into code.
	loaded, compiled map[string]bool
	// tracedTests counts the tests of each file that some log has seen.
	tracedTests map[string]int
	// templates caches the results of keysOfTemplate.
	templates map[string][]trace.Key
}

func readLogs(session *runner.Session, isExistingServer func(string, int) bool) []trace.Recording {
	lines, err := plugin.ReadLogs(session)
	if err != nil || len(lines) == 0 {
		return nil
	}
	r := &logReader{
		session: session, isExistingServer: isExistingServer, loaded: map[string]bool{}, compiled: map[string]bool{},
		tracedTests: map[string]int{}, templates: map[string][]trace.Key{},
	}
	r.Traits = trace.Traits{SearchesAnywhere: true, LacksCallers: true}
	r.ID(wholeRun)
	for _, line := range lines {
		switch line.Kind {
		case "load":
			r.loaded[session.PathInTrace(line.Text)] = true
		case "compiled":
			r.compiled[session.PathInTrace(line.Text)] = true
		}
	}
	for _, line := range lines {
		r.read(line)
	}
	r.addTestFiles()
	return []trace.Recording{r.Recording}
}

func (r *logReader) read(line plugin.LogLine) {
	switch line.Kind {
	case "ruby":
		r.Home = line.Text
	case "session":
		r.scope = wholeRun
	case "tests":
		r.scope = trace.Key{Kind: trace.Case, Path: r.session.FromRoot(line.Text)}
	case "statement":
		r.scope = wholeRun
		if file := r.session.FromRoot(line.Text); r.isParsed(file) {
			r.scope = trace.Key{Kind: trace.RunningStatement, Path: file, Name: strconv.Itoa(line.Number)}
		}
	case "count":
		r.tracedTests[r.scope.Path] += line.Number
	case "period":
		// The plug-in has written both numbers.
		start, _ := strconv.ParseFloat(line.Text, 64)
		end, _ := strconv.ParseFloat(strings.Join(line.Rest, ""), 64)
		r.Periods = append(r.Periods, trace.Period{start, end})
	case "client":
		r.NativeClient = max(r.NativeClient, strings.TrimSuffix(filepath.Base("/"+line.Text), "/"))
	default:
		keys := r.keysOf(line)
		r.Use(r.scope, keys...)
		r.addCaller(keys, line.Rest)
	}
}

func (r *logReader) isParsed(file string) bool { return r.loaded[file] && Base{}.IsSource(file) }

// addCaller takes the line and the file of the code that has asked for some inputs.
func (r *logReader) addCaller(inputs []trace.Key, place []string) {
	if len(place) != 2 || !r.isParsed(r.session.FromRoot(place[1])) {
		return
	}
	caller := r.ID(trace.Key{Kind: trace.EnteredFunction, Path: r.session.FromRoot(place[1]), Name: place[0]})
	for _, input := range inputs {
		node := r.Node(input)
		node.Callers = append(node.Callers, caller)
	}
}

func (r *logReader) keysOf(line plugin.LogLine) []trace.Key {
	switch line.Kind {
	case "variable", "setting":
		return []trace.Key{{Kind: trace.Kind(line.Kind), Name: line.Text}}
	case "class":
		name, file, _ := strings.Cut(line.Text, " ")
		return []trace.Key{{Kind: trace.Instances, Path: r.session.FromRoot(file), Name: name}}
	case "connection":
		if !r.isExistingServer(line.Text, line.Number) {
			return nil
		}
		return []trace.Key{outside}
	case "outside":
		return []trace.Key{outside}
	case "glob":
		return r.listingsFor(line.Text)
	default:
		return r.keysOfFile(line, r.session.PathInTrace(line.Text))
	}
}

func (r *logReader) keysOfFile(line plugin.LogLine, file string) []trace.Key {
	switch {
	case line.Kind == "method" && r.isParsed(file):
		entered := []trace.Key{{Kind: trace.EnteredFunction, Path: file, Name: strconv.Itoa(line.Number)}}
		// Any test that enters a file shows that it loads, and not only the first.
		if r.scope.Kind == trace.Case {
			return append(entered, trace.Key{Kind: trace.Load, Path: file})
		}
		return entered
	case line.Kind == "method":
		return r.keysOfTemplate(file)
	case line.Kind == "load" && !r.isParsed(file):
		r.Use(wholeRun, r.keysOfTemplate(file)...)
	case line.Kind == "load":
		load := trace.Key{Kind: trace.Load, Path: file}
		// Every test file is loaded before any test runs. What one does at that time is mostly its own affair.
		if _, hasTests := r.session.Offered[file]; !hasTests {
			return []trace.Key{load}
		}
		r.ID(load)
	// Those who use a template enter its code.
	case line.Kind == "kept" && (r.compiled[file] || r.loaded[file]):
		r.Opened = append(r.Opened, file)
	case line.Kind == "kept" || line.Kind == "content":
		return []trace.Key{{Kind: trace.Content, Path: file}}
	case line.Kind == "listing":
		return []trace.Key{{Kind: trace.Listing, Path: file}}
	case line.Kind == "existence" && (!filepath.IsAbs(file) || !r.session.IsTransient(file)):
		return []trace.Key{{Kind: trace.Existence, Path: file}}
	}
	return nil
}

// keysOfTemplate is for code that the parser cannot read. Any word in it may be a name.
func (r *logReader) keysOfTemplate(file string) []trace.Key {
	if r.templates[file] == nil {
		text, _ := os.ReadFile(filepath.Join(r.session.Root, file)) // A file that is gone has no words.
		keys := []trace.Key{{Kind: trace.Content, Path: file}}
		for name := range runner.SetOf(word.FindAllString(string(text), -1)) {
			keys = append(keys, trace.Key{Kind: trace.Name, Name: name})
		}
		r.templates[file] = keys
	}
	return r.templates[file]
}

// listingsFor returns the folders in which a glob may find a file.
func (r *logReader) listingsFor(glob string) []trace.Key {
	firstSign := strings.IndexAny(glob+"*", "*?[{")
	top := r.session.PathInTrace(filepath.Dir(glob[:firstSign] + "any"))
	keys := []trace.Key{{Kind: trace.Listing, Path: top}}
	if !strings.Contains(glob[firstSign:], "/") || filepath.IsAbs(top) {
		return keys
	}
	// A folder that cannot be read has none below it.
	_ = fs.WalkDir(os.DirFS(r.session.Root), top, func(folder string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fs.SkipDir
		}
		if !entry.IsDir() || folder == top {
			return nil
		}
		if strings.HasPrefix(path.Base(folder), ".") {
			return fs.SkipDir
		}
		keys = append(keys, trace.Key{Kind: trace.Listing, Path: folder})
		return nil
	})
	return keys
}

func (r *logReader) addTestFiles() {
	reported := map[string]int{}
	for _, test := range r.session.Report.Tests {
		reported[test.File]++
	}
	for file, result := range r.session.Report.ByFile() {
		// A worker that was killed has left no log.
		tests := r.AddTestFile(file, result.Passed && r.tracedTests[file] >= reported[file], result.Seconds)
		r.Use(tests, trace.Key{Kind: trace.Load, Path: file})
	}
}
