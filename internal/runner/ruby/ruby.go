// Package ruby has what the runners for RSpec and Minitest share. Their unit is a file.
//
// Start reading at [Base], which each of them embeds. Three scripts run inside the runner: cisave_events.rb reads the
// selection and reports results, cisave_tracer.rb logs the methods that each test file enters, and cisave_inputs.rb
// all else that it uses. recording.go reads those logs. The parser runs in a process of its own.
package ruby

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"go/version"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/repo/source"
	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/filelist"
	"github.com/cisave/cisave/internal/runner/plugin"
	"github.com/cisave/cisave/internal/runner/servers"
)

var (
	//go:embed *.rb
	sharedFiles embed.FS
	//go:embed parser/definitions.rb
	parserFiles embed.FS
)

// Launcher is the part of a [runner.CommandPattern] for the words that may stand before a runner's program.
const Launcher = `(?:` + interpreter + `)?(?:PROGRAM(bundle) exec (?:` + interpreter + `)?)?`

const interpreter = `PROGRAM(ruby[\d.]*) (?:-[^\x00]+ )*`

const oldestTraced = "2.7"

// interpreterVariables are read by Ruby itself.
var interpreterVariables = strings.Fields(`TZ LANG LC_ALL LC_CTYPE RUBYOPT RUBYLIB`)

// Base implements the methods of a [runner.Tracer] that depend only on the language.
type Base struct{}

// Language implements [runner.Runner].
func (Base) Language() source.Language { return source.Ruby }

// SharesProcess implements [runner.Runner].
func (Base) SharesProcess() bool { return true }

// Unit implements [runner.Runner].
func (Base) Unit(file string) (string, bool) { return filelist.Unit(file, ".rb") }

// ListsTests implements [runner.Runner].
func (Base) ListsTests() bool { return true }

// ReadList implements [runner.Lister].
func (Base) ReadList(process runner.Process, _, lines []string) []runner.Candidate {
	return filelist.Read(process, lines)
}

// Exclusions implements [runner.Runner].
func (Base) Exclusions(process runner.Process, files []string) []string {
	return filelist.Arguments(process, files)
}

// NothingToRun implements [runner.Runner].
func (Base) NothingToRun() string { return "--version" }

// IsSource implements [runner.Tracer].
func (Base) IsSource(file string) bool { return path.Ext(file) == ".rb" }

// MayHoldTests implements [runner.Tracer].
func (b Base) MayHoldTests(file string) bool { return b.IsSource(file) }

// ModuleOf implements [runner.Tracer].
func (Base) ModuleOf(file string) trace.Symbol { return trace.SymbolOf(file) }

// IsSettings implements [runner.Tracer].
func (Base) IsSettings(file string) bool { return strings.HasPrefix(path.Base(file), ".rspec") }

// Settings implements [runner.Tracer].
func (Base) Settings(_ string, content []byte) []byte { return content }

// plainRuby runs a program under the Ruby on the PATH, without the gems or the project's code.
func plainRuby(ctx context.Context, process runner.Process, program string, input []byte) ([]byte, error) {
	process.SetVariable("RUBYOPT", "")
	process.SetVariable("RUBYLIB", "")
	return process.Filter(ctx, []string{"ruby", "--disable-gems", "-e", program}, input)
}

// Installation implements [runner.Tracer]. The versions of gems are among the inputs that the tracer records.
func (Base) Installation(ctx context.Context, process runner.Process, _, _ []string) (trace.Installation, error) {
	printed, err := plainRuby(ctx, process, "print RUBY_ENGINE, ' ', RUBY_VERSION", nil)
	if err != nil {
		return trace.Installation{}, err
	}
	engine, release, _ := strings.Cut(string(printed), " ")
	installation := trace.Installation{
		Home: release,
		Versions: map[string]string{
			"Ruby": release, trace.TracerVersion: runner.DigestOfFiles(sharedFiles, parserFiles),
		},
		Variables: interpreterVariables,
	}
	// Ruby numbers its releases as Go does.
	if engine != "ruby" || version.Compare("go"+release, "go"+oldestTraced) < 0 {
		installation.CannotTrace = fmt.Sprintf("tracing needs CRuby %s or later, and this is %s", oldestTraced, printed)
	}
	return installation, nil
}

// Parse implements [runner.Tracer].
func (Base) Parse(
	ctx context.Context, process runner.Process, _ trace.Installation, contents map[string][]byte,
) (map[string]*trace.Source, error) {
	var request bytes.Buffer
	for file, content := range contents {
		if !bytes.Contains(content, []byte{0}) {
			fmt.Fprintf(&request, "%s\x00%s\x00", file, content)
		}
	}
	parser, _ := parserFiles.ReadFile("parser/definitions.rb") // Embedded files can always be read.
	printed, err := plainRuby(ctx, process, string(parser), request.Bytes())
	if err != nil {
		return nil, err
	}
	var sources map[string]*trace.Source
	return sources, json.Unmarshal(printed, &sources)
}

// Install copies the shared scripts and a runner's own, writes the selection, and arranges for the results to be read.
// preload, unless empty, names the script with which Ruby is to start. For a trace there always is one.
func Install(session *runner.Session, files fs.FS, preload string) (plugin.Plugin, error) {
	installed, err := plugin.Install(session, files)
	if err != nil {
		return installed, err
	}
	if err := session.CopyFolder(sharedFiles, "."); err != nil {
		return installed, err
	}
	if _, err := session.WriteFile("selection.txt", encodeSelection(plugin.SelectionOf(session))); err != nil {
		return installed, err
	}
	if preload != "" || session.Selection().Trace {
		if strings.ContainsAny(installed.Folder, " \t") {
			return installed, runner.CannotNarrow("RUBYOPT cannot name a temporary folder that has a space in its path")
		}
		option := "-r" + installed.Path(cmp.Or(preload, "cisave_events.rb"))
		session.SetVariable("RUBYOPT", strings.TrimSpace(option+" "+session.Getenv("RUBYOPT")))
	}

	isExistingServer := servers.Existing()
	session.Finish = func(code int) (int, error) {
		progress, err := installed.ReadResults(code)
		if preload != "" && !progress.Loaded && err == nil {
			session.WhyWhole = "the command did not start Minitest"
			session.Incomplete = false
		}
		if code == 0 && err == nil {
			session.Recordings = readLogs(session, isExistingServer)
		}
		return code, err
	}
	return installed, nil
}

// encodeSelection returns a list of records. Each is a kind, a key and a value, and all three end in a NUL.
//
// The plug-in cannot read JSON. That would load a library which the tests may not expect, or load it in another
// version than their bundle has.
func encodeSelection(selection plugin.Selection) []byte {
	var records bytes.Buffer
	add := func(kind, key, value string) {
		fmt.Fprintf(&records, "%s\x00%s\x00%s\x00", kind, key, value)
	}

	add("setting", "root", selection.Root)
	add("setting", "unknown", strconv.FormatBool(selection.Unknown))
	add("setting", "reorder", strconv.FormatBool(selection.Reorder))
	add("setting", "trace", strconv.FormatBool(selection.Trace))
	for rank, file := range selection.Run {
		add("run", file, strconv.Itoa(rank))
	}
	for _, file := range selection.Skip {
		add("skip", file, "true")
	}
	for file, count := range selection.PassedTests {
		add("passed_tests", file, strconv.Itoa(count))
	}
	return records.Bytes()
}
