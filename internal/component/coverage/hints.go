package coverage

import (
	"go/scanner"
	"go/token"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cisave/cisave/internal/repo/source"
)

// readHints are the signs in one file that it may use other files as data.
// A false hint only runs tests that were not needed, so they are generous.
type readHints struct {
	isGo bool
	// text is the file in lower case. Of Go code it has only the string literals.
	text string
	// globs holds the words that have a star in them, in lower case.
	globs []string
	// embeds holds the patterns of Go's embed directives, as paths from the repository's root.
	embeds []string
	// discoversFiles means that the file lists folders or finds its own location,
	// and so may read any document without naming it.
	discoversFiles bool
	// readsSource means that the file asks for the text of code, as Python's inspect.getsource does.
	readsSource bool
}

var (
	// discovery matches the names with which common languages list a folder, or locate their own code or resources.
	discovery = regexp.MustCompile(`(?i)read_?dir|listdir|scandir|iterdir|opendir|listfiles|` +
		`directory_?(stream|iterator)|` +
		`\b(r|i|fast)?glob|\bwalk|\bdir[.\[]|dirfs|include_dir|rustembed|(get|enumerate)files|` +
		`\b(__file__|__dir__)|__dirname|__filename|import\.meta|runtime\.caller|cargo_manifest_dir|` +
		`getresource|importlib|pkgutil|pkg_resources`)
	// lookalikes removes the text that discovery would match by chance. C uses __FILE__ with __LINE__ in messages.
	lookalikes = strings.NewReplacer("global", "", "Global", "", "GLOBAL", "", "__FILE__, __LINE__", "")

	sourceReading = regexp.MustCompile(`(?i)getsource|linecache|\?raw\b|raw-loader|` +
		`(open|read\w*)\((__file__|__filename)|\(__file__\)\.(read|open)`)
	quotedText   = regexp.MustCompile("\"[^\"\n]*\"|'[^'\n]*'|`[^`]*`")
	wordWithStar = regexp.MustCompile("[^\\s\"'`,;:=()]*\\*[^\\s\"'`,;:=()]*")
	// embedField matches a word of an embed directive, with or without quotes.
	embedField = regexp.MustCompile("\"[^\"]*\"|`[^`]*`|\\S+")
)

func findHints(file, text string) readHints {
	if path.Ext(file) == ".go" {
		return findHintsInGo(file, text)
	}
	lower := strings.ToLower(text)

	// In a shell script or a build file, a star is a pattern anywhere. In other code it is one only inside quotes.
	globText := lower
	if source.LanguageOf(file) != source.NotCode && !strings.HasSuffix(file, "sh") {
		globText = strings.Join(quotedText.FindAllString(lower, -1), " ")
	}
	return readHints{
		text:           lower,
		globs:          wordWithStar.FindAllString(globText, -1),
		discoversFiles: mayDiscoverFiles(text),
		readsSource:    sourceReading.MatchString(text),
	}
}

// findHintsInGo passes over comments, which in Go are known to be harmless unless they are directives or C.
func findHintsInGo(file, text string) readHints {
	var tokens scanner.Scanner
	positions := token.NewFileSet().AddFile(file, -1, len(text))
	tokens.Init(positions, []byte(text), nil, scanner.ScanComments)
	commentsAreCode := strings.Contains(text, `"C"`)

	var embeds []string
	var literals, names strings.Builder
	for {
		_, kind, literal := tokens.Scan()
		if kind == token.EOF {
			break
		}
		switch {
		case kind == token.COMMENT && strings.HasPrefix(literal, "//go:embed"):
			embeds = append(embeds, embedPatterns(literal, path.Dir(file))...)
		case kind == token.STRING || (kind == token.COMMENT && commentsAreCode):
			literals.WriteString(literal + "\n")
		case kind == token.IDENT:
			names.WriteString(literal)
		case kind == token.PERIOD:
			names.WriteString(".")
		default:
			names.WriteString(" ")
		}
	}

	lower := strings.ToLower(literals.String())
	return readHints{
		isGo:           true,
		text:           lower,
		globs:          wordWithStar.FindAllString(lower, -1),
		embeds:         embeds,
		discoversFiles: mayDiscoverFiles(names.String()),
	}
}

// embedPatterns returns the patterns of an embed directive in a folder, as paths from the repository's root.
func embedPatterns(directive, folder string) []string {
	var patterns []string
	for _, field := range embedField.FindAllString(directive, -1)[1:] {
		unquoted := strings.Trim(field, "\"`")
		patterns = append(patterns, path.Join(folder, strings.TrimPrefix(unquoted, "all:")))
	}
	return patterns
}

func mayDiscoverFiles(code string) bool {
	return discovery.MatchString(lookalikes.Replace(code))
}

// mayRead reports whether the file that has the hints may use another as data.
func (h readHints) mayRead(file string) bool {
	if slices.ContainsFunc(h.embeds, func(pattern string) bool { return isEmbeddedBy(pattern, file) }) {
		return true
	}

	lower := strings.ToLower(file)
	switch {
	case isDocument(file):
		return h.discoversFiles || h.mentions(lower) || h.hasGlobFor(lower)
	case path.Ext(file) == ".go":
		// Build files name Go files in order to compile them, but Go code does so only to read them.
		return h.isGo && h.mentionsGoFile(lower)
	default:
		return h.readsSource
	}
}

// isEmbeddedBy reports whether a pattern of Go's embed directive matches a file, or a folder above it.
// A malformed pattern counts as a match.
func isEmbeddedBy(pattern, file string) bool {
	for name := file; name != "."; name = path.Dir(name) {
		matches, err := path.Match(pattern, name)
		if matches || err != nil || name == pattern {
			return true
		}
	}
	return false
}

// mentionsGoFile is stricter than mentions, since every import has the name of a folder of Go files in it.
func (h readHints) mentionsGoFile(file string) bool {
	listsItsFolder := h.discoversFiles && strings.Contains(h.text, `"`+path.Dir(file)+`"`)
	return listsItsFolder || strings.Contains(h.text, path.Base(file)) || strings.Contains(h.text, "*.go")
}

// mentions reports whether the text has any of the parts from which a file's path could be put together.
func (h readHints) mentions(file string) bool {
	extension := path.Ext(file)
	for part := range strings.SplitSeq(strings.TrimSuffix(file, extension), "/") {
		if part != "" && h.hasWord(part) {
			return true
		}
	}
	return extension != "" && h.hasBareExtension(extension)
}

func (h readHints) hasWord(word string) bool {
	for before := range h.textsBefore(word) {
		if trimLastWord(before) == before {
			return true
		}
	}
	return false
}

// hasBareExtension reports whether an extension occurs without the name of a particular file,
// as in ".md", "$name.md", "%s.md" or "md".
func (h readHints) hasBareExtension(extension string) bool {
	for before := range h.textsBefore(extension) {
		beforeName := trimLastWord(before)
		hasNoName := beforeName == before
		if hasNoName || strings.HasSuffix(beforeName, "$") || strings.HasSuffix(beforeName, "%") {
			return true
		}
	}
	letters := strings.TrimPrefix(extension, ".")
	return strings.Contains(h.text, `"`+letters+`"`) || strings.Contains(h.text, `'`+letters+`'`)
}

// textsBefore yields all the text before each place where a string stands at the end of a word.
func (h readHints) textsBefore(ending string) iter.Seq[string] {
	return func(yield func(string) bool) {
		end := 0
		for {
			distance := strings.Index(h.text[end:], ending)
			if distance < 0 {
				return
			}
			start := end + distance
			end = start + len(ending)

			next, _ := utf8.DecodeRuneInString(h.text[end:])
			if !isWordCharacter(next) && !yield(h.text[:start]) {
				return
			}
		}
	}
}

// trimLastWord removes the letters and digits in which a text ends.
func trimLastWord(text string) string {
	return strings.TrimRightFunc(text, isWordCharacter)
}

func isWordCharacter(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r)
}

// hasGlobFor compares only the last part of each glob, since the folder that it starts from is unknown.
func (h readHints) hasGlobFor(file string) bool {
	for _, glob := range h.globs {
		pattern := path.Base(glob)
		// A list of alternatives, as in *.{js,md}, was cut at its first comma, so it may stand for anything.
		if strings.Contains(pattern, "{") {
			return true
		}
		for part := range strings.SplitSeq(file, "/") {
			matches, _ := path.Match(pattern, part) // A malformed pattern matches nothing.
			if matches {
				return true
			}
		}
	}
	return false
}
