package source

import (
	"path"
	"regexp"
	"strings"

	"github.com/cisave/cisave/datasets"
)

// All of these names are in lower case. Those that belong to a language's tools are among its conventions.
var (
	ciFolders = setOf(".github .gitlab .circleci .buildkite .ci .travis .teamcity .azure-pipelines .cisave")
	ciNames   = matchWhole(
		`\.travis.*`, `\.gitlab-ci.*`, `jenkinsfile.*`, `\.?appveyor\.ya?ml`, `circle\.yml`, `azure-pipelines.*`,
		`bitbucket-pipelines\.yml`, `\.drone\.yml`, `\.cirrus\.yml`, `buildkite\.ya?ml`, `cloudbuild\.ya?ml`,
		`\.cisave\.toml`,
	)

	docExtensions   = setOf(".md .markdown .mdown .rst .adoc .asciidoc .rdoc .textile")
	mediaExtensions = setOf(".png .jpg .jpeg .gif .svg .ico .webp .bmp .psd .pdf .mp4 .mov")
	docFolders      = setOf("doc docs documentation")
	// docNames are prose wherever they are.
	docNames = setOf("readme changelog license licence mit-license copying contributing")
	// rootDocNames are prose only at the top. Elsewhere, "history" may be data or a script.
	rootDocNames = setOf(`changes history news release-notes release_notes releasenotes
		copyright notice authors contributors credits thanks todo maintainers`)
	// Prose and pictures in productFolders are shipped or rendered, so code may depend on them.
	productFolders = setOf(`src lib app pkg internal cmd resources res assets static public
		templates views data content pages _posts prompts`)

	namedForTests = matchWhole(
		`test(s|ing|data|suite|lib)?`, `tests?[-_.].*`, `.*[-_.]tests?`,
		`(android|integration|functional|unit|instrument)tests?`,
	)
)

// KindOf classifies a file. Its facts, which may be nil, reveal tests that
// do not follow a naming convention.
func KindOf(file string, facts *Facts) datasets.FileKind {
	lower := strings.ToLower(file)
	language := LanguageOf(file)
	inTestFolder := InTestFolder(file)
	switch {
	case !inTestFolder && isMeta(lower):
		return datasets.Meta
	case ciFolders[datasets.Subsystem(lower)] || ciNames.MatchString(path.Base(lower)):
		return datasets.CIFile
	case isBuildFile(lower, language):
		return datasets.BuildFile
	case language == NotCode && inTestFolder:
		return datasets.Other
	case language == NotCode:
		return kindOfData(file)
	}

	candidate := testCandidate{
		stem:         withoutExtension(path.Base(file)),
		inTestFolder: inTestFolder,
		hasCases:     facts != nil && facts.TestCases > 0,
	}
	if languages[language].isTest(candidate) {
		return datasets.Test
	}
	return datasets.Source
}

// InTestFolder reports whether a folder above a file is named for tests or their data.
func InTestFolder(file string) bool {
	return hasFolder(strings.ToLower(file), func(folder string) bool {
		return pooled.testFolders[folder] || (strings.Contains(folder, "test") && namedForTests.MatchString(folder))
	})
}

// isMeta takes a path in lower case.
func isMeta(file string) bool {
	return pooled.metaNames[path.Base(file)] ||
		strings.HasPrefix(file, ".github/issue_template") ||
		strings.HasPrefix(file, ".github/pull_request_template")
}

// isBuildFile takes a path in lower case.
func isBuildFile(file string, language Language) bool {
	if pooled.buildExtensions[path.Ext(file)] {
		return true
	}
	// Code in a build folder is still code, since a package may have such a name too, as org/gradle does.
	if language == NotCode && hasFolder(file, func(folder string) bool { return pooled.buildFolders[folder] }) {
		return true
	}
	return languages[language].hasBuildScripts && pooled.buildNames.MatchString(path.Base(file))
}

// kindOfData classifies a file that is not code, is not part of the build, and is in no test folder.
func kindOfData(file string) datasets.FileKind {
	if isWellKnownDoc(file) {
		return datasets.Doc
	}
	lower := strings.ToLower(file)
	extension := path.Ext(lower)
	inDocFolder := docFolders[datasets.Subsystem(lower)]
	inProduct := hasFolder(lower, func(folder string) bool { return productFolders[folder] })
	switch {
	case inProduct && !inDocFolder:
		return datasets.Other
	case docExtensions[extension] || (extension == ".txt" && inDocFolder):
		return datasets.Doc
	case mediaExtensions[extension]:
		return datasets.Media
	}
	return datasets.Other
}

func isWellKnownDoc(file string) bool {
	name := path.Base(file)
	extension := strings.ToLower(path.Ext(name))
	stem := strings.TrimSuffix(strings.ToLower(name), extension)

	// Without an extension, a name in lower case is more likely that of a script.
	hasCapitals := name != stem
	isProse := docExtensions[extension] || extension == ".txt" || (extension == "" && hasCapitals)
	atRoot := !strings.Contains(file, "/")
	return isProse && (docNames[stem] || (atRoot && rootDocNames[stem]))
}

// testCandidate is what a language is told of a file, to decide whether it holds tests.
type testCandidate struct {
	// stem is the file's name without its extension.
	stem         string
	inTestFolder bool
	// hasCases is false if the file was not scanned.
	hasCases bool
}

var usualTestStem = regexp.MustCompile(`^test_|^tests$|[_.](tests?|spec)$`)

// isUsualTest is the rule that most languages follow.
func isUsualTest(file testCandidate) bool {
	return usualTestStem.MatchString(file.stem) || (file.inTestFolder && file.hasCases)
}
