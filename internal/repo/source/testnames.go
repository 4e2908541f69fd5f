package source

import (
	"path"
	"regexp"
	"strings"
)

// TestUnit returns the smallest thing that a runner can leave out to leave out a test file:
// the file itself or, where a language builds its tests by package, the package's folder with a slash at its end.
func TestUnit(file string) string {
	language := languageOfTest(file)
	if language.testUnit == nil {
		return file
	}
	return language.testUnit(file)
}

// IsSubtest reports whether a test in a file is a part of another test, whose reported time includes its own.
func IsSubtest(file, name string) bool {
	language := languageOfTest(file)
	return language.isSubtest != nil && language.isSubtest(name)
}

// languageOfTest goes by the exact extension. Unlike [LanguageOf] it covers vendored code, whose tests can be run too.
func languageOfTest(file string) *definition {
	return languages[languageByExtension[path.Ext(file)]]
}

var loggedPath = compileLoggedPath()

func compileLoggedPath() *regexp.Regexp {
	var extensions []string
	for _, language := range languages {
		for _, extension := range language.loggedExtensions {
			extensions = append(extensions, regexp.QuoteMeta(extension))
		}
	}
	return regexp.MustCompile(`^[\w./-]+(` + strings.Join(extensions, "|") + `)\b`)
}

// LoggedPath returns the path with which a build log's name of a test starts, as in "./spec/a_spec.rb:12".
// It returns "" if the name is not a path.
func LoggedPath(testName string) string { return loggedPath.FindString(testName) }
