package impact

import (
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/repo/graph"
	"github.com/cisave/cisave/internal/repo/source"
)

// npmManifest is a package.json. Of its dependencies only the names matter.
type npmManifest struct {
	Name                 string
	Jest                 json.RawMessage
	Dependencies         map[string]json.RawMessage
	DevDependencies      map[string]json.RawMessage
	PeerDependencies     map[string]json.RawMessage
	OptionalDependencies map[string]json.RawMessage
}

func isNPMManifest(file *graph.File) bool { return path.Base(file.Path) == "package.json" }

func parseNPMManifest(text string) npmManifest {
	var manifest npmManifest
	_ = json.Unmarshal([]byte(text), &manifest) // What cannot be read declares nothing, so more tests run.
	return manifest
}

// builtInPackages can be imported without being declared.
const builtInPackages = `assert async_hooks buffer child_process cluster console constants crypto dgram
	diagnostics_channel dns domain events fs http http2 https inspector module net os path perf_hooks process
	punycode querystring readline repl stream string_decoder timers tls tty url util v8 vm worker_threads zlib
	@jest/globals`

// knownImports holds the names that a JavaScript import can be seen to lead to.
// Any other must be an alias that the graph could not follow, such as one from Jest's moduleNameMapper.
type knownImports struct {
	// packages holds the built-in packages, the repository's own, and their dependencies.
	packages map[string]bool
	// modules holds the result of moduleNames for each file.
	modules map[string]bool
}

func newKnownImports(disk fs.FS, files []*graph.File) knownImports {
	known := knownImports{packages: map[string]bool{}, modules: map[string]bool{}}
	for name := range strings.FieldsSeq(builtInPackages) {
		known.packages[name] = true
	}
	for _, file := range files {
		if file.Language == source.JavaScript {
			for _, name := range moduleNames(file.Path) {
				known.modules[name] = true
			}
		}
		if isNPMManifest(file) {
			known.addPackagesOf(parseNPMManifest(readText(disk, file.Path)))
		}
	}
	return known
}

func (k knownImports) addPackagesOf(manifest npmManifest) {
	k.packages[manifest.Name] = true
	for _, dependencies := range []map[string]json.RawMessage{
		manifest.Dependencies, manifest.DevDependencies, manifest.PeerDependencies, manifest.OptionalDependencies,
	} {
		for name := range dependencies {
			k.packages[name] = true
		}
	}
}

// lacksImportOf reports whether a file imports a name that is not known.
func (k knownImports) lacksImportOf(file *graph.File) bool {
	return slices.ContainsFunc(file.Packages, func(specifier string) bool { return !k.has(specifier) })
}

func (k knownImports) has(specifier string) bool {
	first, below, _ := strings.Cut(specifier, "/")
	second, _, _ := strings.Cut(below, "/")
	isPackage := strings.HasPrefix(specifier, "node:") || k.packages[first] || k.packages[first+"/"+second]

	// The graph follows the usual aliases of a source root, such as @/ and ~/.
	mayStartAtRoot := strings.HasPrefix(first, "@") || first == "~"
	isModule := k.modules[specifier] || (mayStartAtRoot && k.modules[below])
	return isPackage || isModule
}
