package datasets

import (
	"path"
	"slices"
	"strings"
)

// FileFamily is a group of file extensions that play the same part in a project.
type FileFamily struct {
	Name       string
	Extensions []string
}

// FileFamilies lists the families. Trained models have a feature for each, by name, so a change here needs new models.
func FileFamilies() []FileFamily {
	return []FileFamily{
		{Name: "jvm", Extensions: strings.Fields(".java .groovy .kt .scala")},
		{Name: "ruby", Extensions: strings.Fields(".rb .rake")},
		{Name: "go", Extensions: strings.Fields(".go")},
		{Name: "python", Extensions: strings.Fields(".py")},
		{Name: "script", Extensions: strings.Fields(".js .jsx .mjs .cjs .ts .tsx .coffee")},
		{Name: "feature", Extensions: strings.Fields(".feature")},
		{Name: "markup", Extensions: strings.Fields(".html .erb .haml .slim .jsp .css .scss .sass .less")},
		{Name: "config", Extensions: strings.Fields(".yml .yaml .json .toml .properties .ini .cfg")},
		{Name: "build", Extensions: strings.Fields(".xml .gradle .gemspec .lock .mod .sum")},
		{Name: "prose", Extensions: strings.Fields(".md .markdown .rst .adoc .rdoc .txt")},
	}
}

// testFileExtensions tell the name of a test's file from the dotted name of a class.
var testFileExtensions = strings.Fields(
	".go .py .rb .js .jsx .mjs .cjs .ts .tsx .java .kt .scala .groovy .feature .cs .cpp .cc .c .rs .php")

// TestPath returns where a test lives, as the tail of a path without its extension.
// The test may be named by a path or by a class, with or without a case.
func TestPath(test string) string {
	for _, separator := range []string{"::", "#"} {
		test, _, _ = strings.Cut(test, separator)
	}
	extension := path.Ext(test)
	if strings.Contains(test, "/") || slices.Contains(testFileExtensions, extension) {
		return strings.TrimSuffix(test, extension)
	}
	return strings.ReplaceAll(test, ".", "/")
}
