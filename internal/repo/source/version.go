package source

import (
	"path"
	"regexp"
)

// versionFile is a kind of file that may state the project's own version.
type versionFile struct {
	// names holds file names, or patterns such as *.gemspec, separated by white space.
	names string
	// mask returns the text without the project's version number, and false if it cannot be read.
	// It never masks a dependency's version, since raising one changes what is built.
	mask func(text string) (string, bool)
}

// versionFileNamed returns nil for a file that states no version.
func versionFileNamed(name string) *versionFile {
	if file, found := pooled.versionFiles[name]; found {
		return file
	}
	return pooled.versionFiles["*"+path.Ext(name)]
}

// maskVersionAfter returns a mask for the version numbers that directly follow a regular expression.
// In the expression, ^ matches at the start of each line.
func maskVersionAfter(before string) func(text string) (string, bool) {
	const versionNumber = `v?\d[\w.+-]*`
	pattern := regexp.MustCompile(`(?m)(` + before + `)` + versionNumber)
	return func(text string) (string, bool) {
		return pattern.ReplaceAllString(text, "${1}0"), true
	}
}

const (
	// versionAssignment matches the likes of `const Version = "` and `spec.version = '`.
	versionAssignment = `(?:(?:export|const|var) )*` +
		`(?:\w+\.version|VERSION|Version|version|__version__)[ \t]*=[ \t]*["']`
	// partAssignment matches the likes of `MINOR = `.
	partAssignment = `(?:MAJOR|MINOR|TINY|PATCH)[ \t]*=[ \t]*`

	// tomlProjectTable matches the header of the table that describes the project, and any of its lines.
	tomlProjectTable = `\[(?:project|package|tool\.poetry|metadata)\]\r?\n(?:[^\[\n].*\n|\n)*?`
)

// These masks serve several languages.
var (
	maskVersionConstant = maskVersionAfter(`^[ \t]*(?:` + versionAssignment + `|` + partAssignment + `)`)
	maskTOMLVersion     = maskVersionAfter(`^` + tomlProjectTable + `version[ \t]*=[ \t]*["']?`)
	maskBareVersion     = maskVersionAfter(`\A`)
)
