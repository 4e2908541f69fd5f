// Package source reads what cisave needs from a file's path and text: its
// kind, what it imports, and whether two versions differ in more than comments.
//
// Every guess errs on the side of "this matters". A file that a scanner cannot
// follow is never called cosmetic, and an unfamiliar path is never called harmless.
package source

import (
	"path"
	"regexp"
	"strings"

	"github.com/cisave/cisave/datasets"
)

// Language selects a scanner.
type Language uint8

// The languages. PlainCode is source code for which there is no scanner.
const (
	NotCode Language = iota
	PlainCode
	Java
	OtherJVM // Groovy, Kotlin and Scala, whose imports look like Java's
	Ruby
	Gherkin
	Go
	Python
	JavaScript // and TypeScript
)

func (l Language) String() string {
	return [...]string{"none", "other", "Java", "other JVM", "Ruby", "Gherkin", "Go", "Python", "JavaScript"}[l]
}

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	languages = map[string]Language{
		".java": Java, ".groovy": OtherJVM, ".kt": OtherJVM, ".scala": OtherJVM,
		".rb": Ruby, ".rake": Ruby, ".ru": Ruby, ".feature": Gherkin, ".go": Go, ".py": Python, ".pyi": Python,
		".js": JavaScript, ".jsx": JavaScript, ".mjs": JavaScript, ".cjs": JavaScript,
		".ts": JavaScript, ".tsx": JavaScript, ".mts": JavaScript, ".cts": JavaScript,
	}
	plainCode = wordSet(".c .h .cc .cpp .cxx .hpp .cs .rs .swift .m .mm .php .pl .pm .sh .bash .clj .ex .exs .erl .hs .lua .r .dart .coffee .vue .svelte .sql .s")

	ciFolders = wordSet(".github .gitlab .circleci .buildkite .ci .travis .teamcity .azure-pipelines .cisave")
	ciNames   = regexp.MustCompile(`^(\.travis.*|\.gitlab-ci.*|jenkinsfile.*|\.?appveyor\.ya?ml|circle\.yml|azure-pipelines.*|bitbucket-pipelines\.yml|\.drone\.yml|\.cirrus\.yml|buildkite\.ya?ml|cloudbuild\.ya?ml|\.cisave\.toml)$`)

	buildFolders = wordSet("vendor node_modules third_party .mvn gradle buildsrc gemfiles requirements")
	buildTypes   = wordSet(".gradle .kts .sbt .gemspec .gemfile .lock .lockfile .mk .cmake .bazel .bzl .csproj .sln .jar .dockerfile")
	buildNames   = regexp.MustCompile(`^(pom\.xml|build\.xml|ivy\.xml|gradle\.properties|gradlew.*|mvnw.*|gemfile.*|rakefile|appraisals|\.rspec|\.ruby-version|` +
		`go\.(mod|sum|work|work\.sum)|package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-.*\.yaml|bun\.lockb|\.npmrc|\.nvmrc|\.yarnrc.*|\.babelrc.*|[tj]sconfig.*\.json|.*\.config\.[cm]?[jt]s|` +
		`setup\.(py|cfg)|pyproject\.toml|tox\.ini|pytest\.ini|noxfile\.py|pipfile|manifest\.in|\.python-version|.*(requirements|constraints).*\.(txt|in)|environment\.ya?ml|` +
		`cargo\.toml|(gnu)?makefile.*|cmakelists\.txt|justfile|build|workspace|dockerfile.*|(docker-)?compose.*\.ya?ml|\.tool-versions|\.gitmodules|\.gitattributes)$`)

	metaNames = wordSet(".gitignore .hgignore .mailmap .git-blame-ignore-revs codeowners funding.yml .all-contributorsrc .yardopts .document")
	docTypes  = wordSet(".md .markdown .mdown .rst .adoc .asciidoc .rdoc .textile")
	// These are prose wherever they are, and rootDocs only at the top: elsewhere, "history" may be data or a script.
	docNames  = wordSet("readme changelog license licence mit-license copying contributing")
	rootDocs  = wordSet("changes history news release-notes release_notes releasenotes copyright notice authors contributors credits thanks todo maintainers")
	docFolder = wordSet("doc docs documentation")
	mediaType = wordSet(".png .jpg .jpeg .gif .svg .ico .webp .bmp .psd .pdf .mp4 .mov")

	testFolders   = wordSet("spec specs features e2e it __tests__ __mocks__ __snapshots__ __fixtures__ snapshots fixture fixtures golden")
	namedForTests = regexp.MustCompile(`^(test(s|ing|data|suite|lib)?|tests?[-_.].*|.*[-_.]tests?|(android|integration|functional|unit|instrument)tests?)$`)
	// Prose and pictures in these are shipped or rendered, so code may depend on them.
	productFolders = wordSet("src lib app pkg internal cmd resources res assets static public templates views data content pages _posts prompts")
)

// LanguageOf returns the scanner for a path. Vendored code gets none.
func LanguageOf(file string) Language {
	lower := strings.ToLower(file)
	if inFolder(lower, func(name string) bool { return name == "vendor" || name == "node_modules" }) {
		return NotCode
	}
	extension := path.Ext(lower)
	if plainCode[extension] {
		return PlainCode
	}
	return languages[extension]
}

// KindOf classifies a file. Its facts, which may be nil, reveal tests that
// do not follow a naming convention.
func KindOf(file string, facts *Facts) datasets.FileKind {
	lower := strings.ToLower(file)
	name := path.Base(lower)
	extension := path.Ext(lower)
	language := LanguageOf(file)
	// These are Java packages as often as not, so code in them is still code.
	inBuildFolder := language == NotCode && inFolder(lower, func(folder string) bool { return buildFolders[folder] })
	inTests := InTestFolder(file)
	switch {
	case !inTests && (metaNames[name] || strings.HasPrefix(lower, ".github/issue_template") || strings.HasPrefix(lower, ".github/pull_request_template")):
		return datasets.Meta
	case ciFolders[datasets.Subsystem(lower)] || ciNames.MatchString(name):
		return datasets.CIFile
	case inBuildFolder || buildTypes[extension] || ((language == NotCode || language == Python || language == JavaScript) && buildNames.MatchString(name)):
		return datasets.BuildFile
	case language != NotCode && isTest(path.Base(file), language, inTests, facts):
		return datasets.Test
	case language != NotCode:
		return datasets.Source
	case inTests:
		return datasets.Other
	case isWellKnownDoc(file):
		return datasets.Doc
	case inFolder(lower, func(folder string) bool { return productFolders[folder] }) && !docFolder[datasets.Subsystem(lower)]:
		return datasets.Other
	case docTypes[extension] || (extension == ".txt" && docFolder[datasets.Subsystem(lower)]):
		return datasets.Doc
	case mediaType[extension]:
		return datasets.Media
	}
	return datasets.Other
}

// InTestFolder reports whether a folder above a file is named for tests or their data.
func InTestFolder(file string) bool {
	return inFolder(strings.ToLower(file), func(folder string) bool {
		return testFolders[folder] || (strings.Contains(folder, "test") && namedForTests.MatchString(folder))
	})
}

func isWellKnownDoc(file string) bool {
	name := path.Base(file)
	atRoot := !strings.Contains(file, "/")
	extension := strings.ToLower(path.Ext(name))
	stem := strings.TrimSuffix(strings.ToLower(name), extension)
	// Scripts have lower-case names without an extension.
	isProse := docTypes[extension] || extension == ".txt" || (extension == "" && name != stem)
	return isProse && (docNames[stem] || (atRoot && rootDocs[stem]))
}

var (
	jvmTestName    = regexp.MustCompile(`^Test[A-Z_]|(Tests?|TestCase|[a-z0-9]IT|Spec|Suite)$`)
	scriptTestName = regexp.MustCompile(`^test_|^tests$|[_.](tests?|spec)$`)
)

func isTest(name string, language Language, inTests bool, facts *Facts) bool {
	stem := strings.TrimSuffix(name, path.Ext(name))
	hasCases := facts != nil && facts.TestCases > 0
	switch language {
	case Go:
		return strings.HasSuffix(stem, "_test")
	case Gherkin:
		return true
	case Java, OtherJVM:
		return inTests && (hasCases || jvmTestName.MatchString(stem))
	case Ruby:
		return stem != "test_helper" && stem != "spec_helper" && (inTests || hasCases) && (scriptTestName.MatchString(stem) || (inTests && hasCases))
	default:
		return scriptTestName.MatchString(stem) || (inTests && hasCases)
	}
}

func inFolder(file string, matches func(folder string) bool) bool {
	for {
		folder, rest, isFolder := strings.Cut(file, "/")
		file = rest
		if !isFolder || matches(folder) {
			return isFolder
		}
	}
}
