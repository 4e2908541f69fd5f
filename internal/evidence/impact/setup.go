package impact

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/repo/graph"
	"github.com/cisave/cisave/internal/repo/source"
)

// loadedForAll returns the paths of the code that a runner loads by convention or by configuration:
// set-up files, plug-ins, service providers and the like. No test imports them, and any may use them.
func loadedForAll(tree Tree, files []*graph.File) map[string]bool {
	mentioned := mentions{}
	mentioned.addCommand(tree)
	for _, file := range files {
		i := slices.IndexFunc(configFormats, func(format configFormat) bool { return format.matches(file) })
		if i >= 0 {
			mentioned.addConfig(configFormats[i], readText(tree.FS, file.Path))
		}
	}

	loaded := map[string]bool{}
	for _, file := range files {
		if isSetup(file) || mentioned.includes(file) {
			loaded[file.Path] = true
		}
	}
	return loaded
}

// setupName matches the files that a runner loads for their names alone.
var setupName = regexp.MustCompile(
	`^((setupTests|(jest|vitest|babel)\.[\w.-]+|\.mocharc)\.[cm]?[jt]sx?|(site|user)customize\.py|\.simplecov)$`)

// isSetup reports whether a file serves every test without any configuration that says so.
func isSetup(file *graph.File) bool {
	isJestMock := strings.Contains("/"+file.Path, "/__mocks__/")
	return isJestMock || setupName.MatchString(path.Base(file.Path)) || file.Hazards.Has(source.ServesAll)
}

// configFormat is a kind of configuration file that may name code.
type configFormat struct {
	matches func(file *graph.File) bool
	// relevantText returns the part of a file in which any word may name code.
	relevantText func(text string) string
	// languages are those of the code that it may name.
	languages []source.Language
}

// configFormats is searched in order, and a file has the first format that matches.
var configFormats = []configFormat{scriptRunnerConfig, jestInManifest, pytestConfig, jvmConfig}

var (
	scriptRunnerConfig = configFormat{
		matches:      isNamed(`^(\.rspec[\w.-]*|\.mocharc\.\w+|(jest|vitest)[\w.-]*\.(json|[cm]?[jt]s))$`),
		relevantText: func(text string) string { return text },
		languages:    []source.Language{source.Ruby, source.JavaScript},
	}
	jestInManifest = configFormat{
		matches:      isNPMManifest,
		relevantText: func(text string) string { return string(parseNPMManifest(text).Jest) },
		languages:    []source.Language{source.JavaScript},
	}
	pytestConfig = configFormat{
		matches:      isNamed(`^(\.?pytest\.(ini|toml)|pyproject\.toml|setup\.(cfg|py)|tox\.ini|conftest\.py)$`),
		relevantText: func(text string) string { return joinMatches(pytestPlugins, text) },
		languages:    []source.Language{source.Python},
	}
	jvmConfig = configFormat{
		matches:      isJVMConfig,
		relevantText: func(text string) string { return mainClassLine.ReplaceAllString(text, "") },
		languages:    []source.Language{source.Java},
	}
)

var (
	// pytestPlugins matches the three ways to name a plug-in: an option, an entry point, and a variable.
	pytestPlugins = regexp.MustCompile(
		`(?s)\B-p[\s"',]*[\w.]+|pytest11.*?(\n\s*\n|\n\[|$)|pytest_plugins\s*=\s*(\[.*?\]|\(.*?\)|[^\n]*)`)

	jvmBuildName = regexp.MustCompile(`^(pom\.xml|testng[\w-]*\.xml|[\w.-]+\.gradle(\.kts)?)$`)
	jvmResource  = regexp.MustCompile(`/(resources|WEB-INF)/.*\.(xml|properties|ya?ml|json|conf)$`)
	// mainClassLine names a class that no test runner loads.
	mainClassLine = regexp.MustCompile(`(?i).*main-?class.*`)
)

func isNamed(pattern string) func(*graph.File) bool {
	name := regexp.MustCompile(pattern)
	return func(file *graph.File) bool { return name.MatchString(path.Base(file.Path)) }
}

func isJVMConfig(file *graph.File) bool {
	return strings.Contains(file.Path, "/META-INF/") ||
		jvmBuildName.MatchString(path.Base(file.Path)) ||
		(file.Language == source.NotCode && jvmResource.MatchString(file.Path))
}

// mentions holds the words of the configuration that may name code.
type mentions map[mention]bool

type mention struct {
	language source.Language
	// name is spelled by asPath.
	name string
}

var (
	// setupOption matches an option, with its value, that names code to load or a file of configuration.
	setupOption = regexp.MustCompile(
		`(^| )(-p|-r|-c|-O|--(require|options|config|config-file|setup\w*|global\w*|testEnvironment|env))[ =]?\S+`)
	nameOrPath = regexp.MustCompile(`[\w.@/-]+`)
)

// addCommand reads the runner's options, and any files that they name.
func (m mentions) addCommand(tree Tree) {
	options := joinMatches(setupOption, strings.Join(tree.Command, " "))
	m.addWords(options, []source.Language{source.Python, source.Ruby, source.JavaScript})
	for _, word := range nameOrPath.FindAllString(options, -1) {
		// The file's name need not tell its format.
		text := readText(tree.FS, path.Join(tree.Folder, word))
		m.addConfig(scriptRunnerConfig, text)
		m.addConfig(pytestConfig, text)
	}
}

func (m mentions) addConfig(format configFormat, text string) {
	m.addWords(format.relevantText(text), format.languages)
}

func (m mentions) addWords(text string, languages []source.Language) {
	for _, word := range nameOrPath.FindAllString(text, -1) {
		if source.LanguageOf(word).Traced() {
			word = strings.TrimSuffix(word, path.Ext(word))
		}
		// A short option may touch its value, as in -rhelper.
		for _, name := range []string{word, strings.TrimPrefix(word, "-p"), strings.TrimPrefix(word, "-r")} {
			for _, language := range languages {
				m[mention{language: language, name: asPath(name)}] = true
			}
		}
	}
}

// includes reports whether a file is mentioned by any of its names.
func (m mentions) includes(file *graph.File) bool {
	if len(m) == 0 {
		return false
	}
	return slices.ContainsFunc(moduleNames(file.Path), func(name string) bool {
		// Configuration names a Java class with its package.
		isBareClass := file.Language == source.Java && !strings.Contains(name, "/")
		return !isBareClass && m[mention{language: file.Language, name: asPath(name)}]
	})
}

// asPath spells a.b.c and ./a/b/c alike.
func asPath(name string) string { return strings.Trim(strings.ReplaceAll(name, ".", "/"), "/") }

// moduleNames returns a/b/c, b/c and c for a/b/c.py. For a/b/c/index.js it returns those too, after its own.
func moduleNames(file string) []string {
	stem := strings.TrimSuffix(file, path.Ext(file))
	names := appendTails(nil, stem)
	standsForFolder := path.Base(stem) == "index" || path.Base(stem) == "__init__"
	if standsForFolder {
		names = appendTails(names, path.Dir(stem))
	}
	return names
}

func appendTails(names []string, name string) []string {
	for {
		names = append(names, name)
		_, rest, hasMore := strings.Cut(name, "/")
		if !hasMore {
			return names
		}
		name = rest
	}
}

func joinMatches(pattern *regexp.Regexp, text string) string {
	return strings.Join(pattern.FindAllString(text, -1), " ")
}

// readText returns "" for a file that is not on disk, which the runner cannot read either.
func readText(disk fs.FS, name string) string {
	const byteOrderMark = "\ufeff"
	content, _ := fs.ReadFile(disk, name)
	return strings.TrimPrefix(string(content), byteOrderMark)
}
