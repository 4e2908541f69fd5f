package pytest

// This file runs Python itself, to ask which one a command would use and to have it parse files.

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/runner"
)

var (
	//go:embed cisave_names.py
	namesModule string
	//go:embed cisave_state.py
	stateModule string
	//go:embed cisave_definitions.py
	definitionsModule string
	//go:embed cisave_parse.py
	parseProgram string
	//go:embed *.py
	allScripts embed.FS
)

// describeProgram prints a [description]. It imports nothing that is not loaded already, since it runs on every build.
const describeProgram = `import sys; print(); print(sys.executable, sys.prefix, sys.version_info[1], ` +
	`sys.implementation.name + " " + sys.version.split()[0], *filter(None, sys.path), sep="\0", end="")`

// description is what an interpreter says of itself.
type description struct {
	executable, prefix string
	minorVersion       int
	version            string
	searchPath         []string
}

// The minor versions of Python 3 from which the tracer works, and from which it has sys.monitoring.
const (
	oldestTraced  = 10
	oldestMonitor = 12
)

// interpreterVariables change what Python and pytest do, and are read before any plug-in is loaded.
var interpreterVariables = strings.Fields(`TZ LANG LC_ALL LC_CTYPE PYTHONHASHSEED PYTHONWARNINGS PYTHONOPTIMIZE
	PYTHONDEVMODE PYTHONUTF8 PYTHONIOENCODING PYTHON_GIL PYTHONPATH PYTHONSAFEPATH
	PYTEST_PLUGINS PYTEST_DISABLE_PLUGIN_AUTOLOAD`)

func (pytest) Installation(
	ctx context.Context, process runner.Process, program, _ []string,
) (trace.Installation, error) {
	python, err := describe(ctx, process, interpreterOf(process, program))
	if err != nil {
		return trace.Installation{}, err
	}
	installation := trace.Installation{
		Interpreter:  python.executable,
		Home:         python.prefix,
		Versions:     installedVersions(process.Root, python.searchPath),
		Variables:    interpreterVariables,
		TracesSlowly: python.minorVersion < oldestMonitor,
	}
	// tox draws another seed for each run.
	if process.Getenv("TOX_ENV_NAME") != "" {
		isSeed := func(name string) bool { return name == "PYTHONHASHSEED" }
		installation.Variables = slices.DeleteFunc(slices.Clone(interpreterVariables), isSeed)
	}
	installation.Versions["the interpreter"] = python.version
	installation.Versions[trace.TracerVersion] = runner.DigestOfFiles(allScripts)
	if python.minorVersion < oldestTraced {
		installation.CannotTrace = fmt.Sprintf("tracing needs Python 3.10 or later, and this is %s", python.version)
	}
	return installation, nil
}

func describe(ctx context.Context, process runner.Process, interpreter []string) (description, error) {
	output, err := process.Output(ctx, slices.Concat(interpreter, []string{"-B", "-c", describeProgram}))
	if err != nil {
		return description{}, err
	}
	// A launcher or a .pth file may have printed something first.
	fields := strings.Split(string(lastLine(output)), "\x00")
	if len(fields) < 4 {
		return description{}, errors.New("the command's Python did not say which one it is")
	}
	python := description{executable: fields[0], prefix: fields[1], version: fields[3], searchPath: fields[4:]}
	_, err = fmt.Sscan(fields[2], &python.minorVersion)
	return python, err
}

func lastLine(output []byte) []byte { return output[bytes.LastIndexByte(output, '\n')+1:] }

var (
	pythonName  = regexp.MustCompile(`^(python[\d.]*|py)(\.exe)?$`)
	scriptName  = regexp.MustCompile(`^(pytest|py\.test|coverage)(\.exe|\.cmd|\.bat)?$`)
	shebangLine = regexp.MustCompile(`^#!\s*(?:/usr/bin/env\s+)?(\S*(?:python|pypy)[\d.]*)\s`)
)

// interpreterOf returns the words that start the Python under which a command would run pytest.
// The plug-in reports the one that it really finds itself in, so a wrong answer here costs only the trace.
func interpreterOf(process runner.Process, program []string) []string {
	for i, word := range program {
		launcher := slices.Clip(program[:i])
		name := filepath.Base(word)
		switch {
		case pythonName.MatchString(name):
			return append(launcher, word)
		case scriptName.MatchString(name) && i > 0:
			return append(launcher, "python")
		case scriptName.MatchString(name):
			return []string{interpreterOfScript(process, word)}
		}
	}
	return []string{interpreterOfScript(process, "pytest")}
}

func interpreterOfScript(process runner.Process, name string) string {
	script := process.LookPath(name)
	content, _ := os.ReadFile(script) // Without the script, the answer is the first Python on the PATH.
	if match := shebangLine.FindSubmatch(content); match != nil {
		return string(match[1])
	}
	// A version manager's shim has one for Python beside it, and so does a script on Windows.
	return cmp.Or(process.LookPath(filepath.Join(filepath.Dir(script), "python")), "python3")
}

func (pytest) IsSource(file string) bool { return strings.HasSuffix(file, ".py") }

func (pytest) ModuleOf(file string) trace.Symbol {
	if path.Base(file) == "__init__.py" {
		file = path.Dir(file)
	}
	name, _, _ := strings.Cut(path.Base(file), ".")
	return trace.SymbolOf(name)
}

func (p pytest) MayHoldTests(file string) bool {
	isDoctest, _ := path.Match("test*.txt", path.Base(file))
	return p.IsSource(file) || isDoctest
}

// IsSettings returns false, since the plug-in names the places in which pytest looks for its settings.
func (pytest) IsSettings(string) bool { return false }

func (pytest) Parse(
	ctx context.Context, process runner.Process, installation trace.Installation, contents map[string][]byte,
) (map[string]*trace.Source, error) {
	request, err := json.Marshal(map[string]any{
		"modules": [][2]string{
			{"cisave_names", namesModule}, {"cisave_state", stateModule}, {"cisave_definitions", definitionsModule},
		},
		"contents": contents,
	})
	if err != nil {
		return nil, err
	}
	// With -I and -S, Python loads nothing of the project's or of what is installed.
	command := []string{cmp.Or(installation.Interpreter, "python3"), "-I", "-S", "-B", "-c", parseProgram}
	output, err := process.Filter(ctx, command, request)
	if err != nil {
		return nil, err
	}
	var sources map[string]*trace.Source
	return sources, json.Unmarshal(lastLine(output), &sources)
}
