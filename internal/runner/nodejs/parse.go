package nodejs

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"io/fs"

	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/runner"
)

//go:embed parser/*.cjs
var parserFiles embed.FS

// loadProgram reads a request, and runs the parser's scripts that it holds.
const loadProgram = `const request = JSON.parse(require("fs").readFileSync(0, "utf8"));
const modules = {};
function load(name) {
  if (!(name in request.scripts)) return require(name);
  if (!modules[name]) new Function("module", "require", request.scripts[name])((modules[name] = {}), load);
  return modules[name].exports;
}
load("./main.cjs").answer(request);`

// Parse implements [runner.Tracer].
func (b Base) Parse(
	ctx context.Context, process runner.Process, installation trace.Installation, contents map[string][]byte,
) (map[string]*trace.Source, error) {
	scripts := map[string]string{}
	entries, _ := fs.ReadDir(parserFiles, "parser") // Embedded files can always be read.
	for _, entry := range entries {
		script, _ := parserFiles.ReadFile("parser/" + entry.Name())
		scripts["./"+entry.Name()] = string(script)
	}
	libraries := installation.Libraries
	if libraries == nil {
		libraries = b.packageFolders(process, nil)
	}
	request, err := json.Marshal(map[string]any{
		"scripts": scripts, "libraries": libraries, "isShared": b.IsShared, "contents": contents,
	})
	if err != nil {
		return nil, err
	}

	// The user's options could load the project's code. Node.js has a parser among its internals.
	process.SetVariable("NODE_OPTIONS", "")
	process.SetVariable("NODE_V8_COVERAGE", "")
	command := []string{cmp.Or(installation.Interpreter, "node"), "--expose-internals", "--eval", loadProgram}
	output, err := process.Filter(ctx, command, request)
	if err != nil {
		return nil, err
	}
	var sources map[string]*trace.Source
	return sources, json.Unmarshal(output, &sources)
}
