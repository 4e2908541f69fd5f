// Package nodejs has what the runners on Node.js share: the tracer, the parser, and the view of what is installed.
//
// Start reading at [Base], which each of them embeds. The scripts that run inside a runner are these:
//
//   - events.cjs reads the selection, and reports results.
//   - tracer.cjs logs what each test file uses. coverage.cjs has the functions entered, inputs.cjs all else, and
//     callers.cjs tells the tests' use of a file from the runner's.
//
// recording.go reads those logs, and sourcemap.go leads compiled code back to its file. The parser is in the folder
// parser, and runs in a process of its own.
package nodejs

import (
	"embed"
	"encoding/json"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/repo/source"
	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/filelist"
	"github.com/cisave/cisave/internal/runner/plugin"
	"github.com/cisave/cisave/internal/runner/reports"
)

//go:embed *.cjs
var sharedFiles embed.FS

// Launcher is the part of a [runner.CommandPattern] for the words that may stand before a runner's program.
const Launcher = `(?:PROGRAM(npx|yarn|pnpm) (?:exec |--no-install )?|PROGRAM(node) (?:--[\w-]+(?:=[^\x00]*)? )*)?`

// The session's folder has the shared scripts in one folder, and the runner's own beside that.
const (
	sharedFolder = "nodejs"
	runnerFolder = "runner"
)

var extensions = []string{".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"}

// Base implements the methods of a [runner.Tracer] that depend only on the language.
type Base struct {
	// Package is the runner's name on npm. It is empty for the runner that Node.js has built in.
	Package string
	// IsShared means that all test files share one process, and the modules that it has loaded.
	IsShared bool
}

// Language implements [runner.Runner].
func (Base) Language() source.Language { return source.JavaScript }

// SharesProcess implements [runner.Runner].
func (b Base) SharesProcess() bool { return b.IsShared }

// Unit implements [runner.Runner].
func (Base) Unit(file string) (string, bool) { return filelist.Unit(file, extensions...) }

// Exclusions implements [runner.Runner].
func (Base) Exclusions(process runner.Process, files []string) []string {
	return filelist.Arguments(process, files)
}

// ListsTests implements [runner.Runner].
func (Base) ListsTests() bool { return false }

// Inclusions implements [runner.Picker].
func (Base) Inclusions(process runner.Process, files []string) []string {
	return filelist.Arguments(process, files)
}

// NothingToRun implements [runner.Runner].
func (Base) NothingToRun() string { return "--version" }

// IsSource implements [runner.Tracer].
func (Base) IsSource(file string) bool { return slices.Contains(extensions, path.Ext(file)) }

// MayHoldTests implements [runner.Tracer].
func (b Base) MayHoldTests(file string) bool { return b.IsSource(file) }

// ModuleOf implements [runner.Tracer].
func (Base) ModuleOf(file string) trace.Symbol { return trace.SymbolOf(moduleName(file)) }

// moduleName returns the last part of the name by which a file is imported. parser/modules.cjs has the same rule.
func moduleName(file string) string {
	name, _, _ := strings.Cut(path.Base(file), ".")
	if name == "index" {
		name, _, _ = strings.Cut(path.Base(path.Dir(file)), ".")
	}
	return name
}

var settingsName = regexp.MustCompile(`^(package\.json|[tj]sconfig.*\.json|\.env(\.(local|test|test\.local))?|` +
	`\.(babel|swc|mocha|postcss|browserslist)rc.*|(jest|vite|vitest|babel|postcss)\.(config|workspace|projects)\..*)$`)

// IsSettings implements [runner.Tracer]. A mock may take the place of a module by just being there.
func (Base) IsSettings(file string) bool {
	return settingsName.MatchString(path.Base(file)) || isMock(file)
}

func isMock(file string) bool { return strings.Contains("/"+file, "/__mocks__/") }

// descriptiveFields are those of a package.json that no runner reads. What is installed is compared directly.
var descriptiveFields = strings.Fields(`version description keywords author contributors license homepage repository
	bugs funding scripts files engines packageManager lint-staged prettier dependencies devDependencies`)

// Settings implements [runner.Tracer].
func (Base) Settings(file string, content []byte) []byte {
	if isMock(file) {
		return []byte("a mock")
	}
	var fields map[string]json.RawMessage
	if path.Base(file) != "package.json" || json.Unmarshal(content, &fields) != nil {
		return content
	}
	for _, name := range descriptiveFields {
		delete(fields, name)
	}
	settings, _ := json.Marshal(fields) // They have just been read as JSON.
	return settings
}

// Install copies the shared scripts and a runner's own, and writes the selection. If preloads is set, each Node.js
// process of the command then starts with the runner's preload.cjs.
func Install(session *runner.Session, files fs.FS, preloads bool) (plugin.Plugin, error) {
	installed, err := plugin.Install(session, embed.FS{})
	if err != nil {
		return installed, err
	}
	for folder, scripts := range map[string]fs.FS{sharedFolder: sharedFiles, runnerFolder: files} {
		if err := session.CopyFolder(scripts, folder); err != nil {
			return installed, err
		}
	}

	option := "--require " + strconv.Quote(ScriptPath(session, "preload.cjs"))
	if preloads {
		session.SetVariable("NODE_OPTIONS", strings.TrimSpace(session.Getenv("NODE_OPTIONS")+" "+option))
	}
	if err := plugin.WriteJSON(session, "preload.json", map[string]string{"option": option}); err != nil {
		return installed, err
	}
	return installed, plugin.WriteSelection(session)
}

// ScriptPath returns the path of one of the runner's scripts, once they are installed.
func ScriptPath(session *runner.Session, name string) string {
	return session.TempPath(path.Join(runnerFolder, name))
}

// NarrowByPreload implements [runner.Runner.Narrow] for a runner whose scripts do all the work.
func (b Base) NarrowByPreload(session *runner.Session, files fs.FS) error {
	installed, err := Install(session, files, true)
	if err != nil {
		return err
	}
	session.Finish = func(code int) (int, error) {
		progress, err := installed.ReadResults(code)
		if !progress.Loaded && err == nil {
			session.WhyWhole = "the runner did not load cisave's plug-in"
		}
		if progress.FiltersByName {
			MarkSkipsAsFiltered(&session.Report)
		}
		if code == 0 && err == nil {
			err = b.ReadLogs(session, installed, progress)
		}
		return code, err
	}
	return nil
}

// MarkSkipsAsFiltered is for a run with a pattern of names. Runners report the tests that do not match as skipped.
func MarkSkipsAsFiltered(report *reports.Report) {
	for _, test := range report.Tests {
		if test.Outcome() == reports.Skipped {
			report.Unfinished.Add(test.File)
		}
	}
}

var globCharacters = regexp.MustCompile(`[*?[\]{}()!+@|\\]`)

// Options returns an option that takes a glob for each file. A file whose name could be read as a glob gets none.
func Options(prefix string, files []string) []string {
	var options []string
	for _, file := range slices.DeleteFunc(files, globCharacters.MatchString) {
		options = append(options, prefix+file)
	}
	return options
}
