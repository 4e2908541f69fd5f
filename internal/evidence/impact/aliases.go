package impact

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/repo/graph"
	"github.com/cisave/cisave/internal/repo/source"
)

const builtIn = `assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns domain events fs http http2 https
	inspector module net os path perf_hooks process punycode querystring readline repl stream string_decoder timers tls tty url util v8 vm worker_threads zlib
	@jest/globals`

// importsUnknownName matches the JavaScript files that import through an alias
// which the graph could not follow, such as one from moduleNameMapper.
func importsUnknownName(tree Tree, files []*graph.File) func(*graph.File) bool {
	packages := map[string]bool{}
	modules := map[string]bool{}
	for name := range strings.FieldsSeq(builtIn) {
		packages[name] = true
	}
	for _, file := range files {
		if file.Language == source.JavaScript {
			for _, name := range moduleNames(file.Path) {
				modules[name] = true
			}
		}
		if path.Base(file.Path) != "package.json" {
			continue
		}
		manifest := readPackage(tree.FS, file.Path)
		packages[manifest.Name] = true
		for _, list := range []map[string]json.RawMessage{manifest.Dependencies, manifest.DevDependencies, manifest.PeerDependencies, manifest.OptionalDependencies} {
			for name := range list {
				packages[name] = true
			}
		}
	}
	isUnknown := func(specifier string) bool {
		first, below, _ := strings.Cut(specifier, "/")
		second, _, _ := strings.Cut(below, "/")
		isAlias := strings.HasPrefix(first, "@") || first == "~"
		return !strings.HasPrefix(specifier, "node:") && !packages[first] && !packages[first+"/"+second] && !modules[specifier] && (!isAlias || !modules[below])
	}
	return func(file *graph.File) bool { return slices.ContainsFunc(file.Packages, isUnknown) }
}
