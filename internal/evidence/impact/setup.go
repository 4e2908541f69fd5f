package impact

import (
	"encoding/json"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/repo/graph"
	"github.com/cisave/cisave/internal/repo/source"
)

var (
	// The first four match a file's own name. These are loaded by that alone.
	conventionalSetup = regexp.MustCompile(`^((setupTests|(jest|vitest|babel)\.[\w.-]+|\.mocharc)\.[cm]?[jt]sx?|(site|user)customize\.py|\.simplecov)$`)

	scriptConfig = regexp.MustCompile(`^(\.rspec[\w.-]*|\.mocharc\.\w+|(jest|vitest)[\w.-]*\.(json|[cm]?[jt]s))$`)
	pythonConfig = regexp.MustCompile(`^(\.?pytest\.(ini|toml)|pyproject\.toml|setup\.(cfg|py)|tox\.ini|conftest\.py)$`)
	jvmConfig    = regexp.MustCompile(`^(pom\.xml|testng[\w-]*\.xml|[\w.-]+\.gradle(\.kts)?)$`)
	jvmResource  = regexp.MustCompile(`/(resources|WEB-INF)/.*\.(xml|properties|ya?ml|json|conf)$`)

	pythonPlugins = regexp.MustCompile(`(?s)\B-p[\s"',]*[\w.]+|pytest11.*?(\n\s*\n|\n\[|$)|pytest_plugins\s*=\s*(\[.*?\]|\(.*?\)|[^\n]*)`)
	setupOption   = regexp.MustCompile(`(^| )(-p|-r|-c|-O|--(require|options|config|config-file|setup\w*|global\w*|testEnvironment|env))[ =]?\S+`)
	mainClass     = regexp.MustCompile(`(?i).*main-?class.*`)
	nameLike      = regexp.MustCompile(`[\w.@/-]+`)
)

// loadedForAll finds the files of code that configuration names: set-up files,
// plug-ins, service providers and the like. No test imports them, and any may use them.
func loadedForAll(tree Tree, files []*graph.File) map[string]bool {
	type name struct {
		language source.Language
		path     string
	}
	named := map[name]bool{}
	mention := func(text string, languages ...source.Language) {
		for _, word := range nameLike.FindAllString(text, -1) {
			if source.LanguageOf(word).Traced() {
				word = strings.TrimSuffix(word, path.Ext(word))
			}
			for _, language := range languages {
				for _, spelling := range []string{word, strings.TrimPrefix(word, "-p"), strings.TrimPrefix(word, "-r")} {
					named[name{language, asPath(spelling)}] = true
				}
			}
		}
	}
	options := strings.Join(setupOption.FindAllString(strings.Join(tree.Command, " "), -1), " ")
	mention(options, source.Python, source.Ruby, source.JavaScript)
	for _, word := range nameLike.FindAllString(options, -1) {
		settings := read(tree.FS, path.Join(tree.Folder, word))
		mention(settings, source.Ruby, source.JavaScript)
		mention(strings.Join(pythonPlugins.FindAllString(settings, -1), " "), source.Python)
	}
	for _, file := range files {
		switch base := path.Base(file.Path); {
		case scriptConfig.MatchString(base):
			mention(read(tree.FS, file.Path), source.Ruby, source.JavaScript)
		case base == "package.json":
			mention(string(readPackage(tree.FS, file.Path).Jest), source.JavaScript)
		case pythonConfig.MatchString(base):
			mention(strings.Join(pythonPlugins.FindAllString(read(tree.FS, file.Path), -1), " "), source.Python)
		case strings.Contains(file.Path, "/META-INF/") || jvmConfig.MatchString(base) || (file.Language == source.NotCode && jvmResource.MatchString(file.Path)):
			mention(mainClass.ReplaceAllString(read(tree.FS, file.Path), ""), source.Java)
		}
	}

	loaded := map[string]bool{}
	for _, file := range files {
		// Java's classes are named with their package.
		isNamed := func(tail string) bool {
			return named[name{file.Language, asPath(tail)}] && (file.Language != source.Java || strings.Contains(tail, "/"))
		}
		if isSetup(file) || (len(named) > 0 && slices.ContainsFunc(moduleNames(file.Path), isNamed)) {
			loaded[file.Path] = true
		}
	}
	return loaded
}

func isSetup(file *graph.File) bool {
	return file != nil && (strings.Contains("/"+file.Path, "/__mocks__/") || conventionalSetup.MatchString(path.Base(file.Path)) || file.Hazards&source.ServesAll != 0)
}

// asPath spells a.b.c and ./a/b/c alike.
func asPath(name string) string { return strings.Trim(strings.ReplaceAll(name, ".", "/"), "/") }

// moduleNames returns a/b/c, b/c and c for a/b/c.py or a/b/c/index.js.
func moduleNames(file string) (names []string) {
	stem := strings.TrimSuffix(file, path.Ext(file))
	stems := []string{stem}
	if base := path.Base(stem); base == "index" || base == "__init__" {
		stems = append(stems, path.Dir(stem))
	}
	for _, tail := range stems {
		for more := true; more; _, tail, more = strings.Cut(tail, "/") {
			names = append(names, tail)
		}
	}
	return names
}

// read returns nothing for a file that is not on disk, which the runner cannot read either.
func read(files fs.FS, name string) string {
	content, _ := fs.ReadFile(files, name)
	return strings.TrimPrefix(string(content), "\ufeff")
}

// npmPackage is a package.json.
type npmPackage struct {
	Name                                                                  string
	Jest                                                                  json.RawMessage
	Dependencies, DevDependencies, PeerDependencies, OptionalDependencies map[string]json.RawMessage
}

func readPackage(files fs.FS, name string) (manifest npmPackage) {
	_ = json.Unmarshal([]byte(read(files, name)), &manifest) // Unread, it declares nothing, and more tests run.
	return manifest
}
