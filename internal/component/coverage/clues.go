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

// clues are the signs in one file that it may use others as data. A false sign costs only time, so they are generous.
type clues struct {
	isGo bool
	// text is the file in lower case. Of Go code it has only the strings.
	text string
	// patterns holds the words with a star in them, in lower case.
	patterns []string
	// embeds holds the patterns of Go's embed directives, as paths from the repository's root.
	embeds []string
	// explores means that it lists folders or locates itself, and so may read any document without naming it.
	explores bool
	// readsSource means that it asks for the text of code.
	readsSource bool
}

var (
	exploring = regexp.MustCompile(`(?i)read_?dir|listdir|scandir|iterdir|opendir|listfiles|directory_?(stream|iterator)|` +
		`\b(r|i|fast)?glob|\bwalk|\bdir[.\[]|dirfs|include_dir|rustembed|(get|enumerate)files|` +
		`\b(__file__|__dir__)|__dirname|__filename|import\.meta|runtime\.caller|cargo_manifest_dir|` +
		`getresource|importlib|pkgutil|pkg_resources`)
	// mereWords are those that contain a sign of exploring by chance. C's __FILE__ serves messages.
	mereWords     = strings.NewReplacer("global", "", "Global", "", "GLOBAL", "", "__FILE__, __LINE__", "")
	sourceReading = regexp.MustCompile(`(?i)getsource|linecache|\?raw\b|raw-loader|` +
		`(open|read\w*)\((__file__|__filename)|\(__file__\)\.(read|open)`)
	quoted     = regexp.MustCompile("\"[^\"\n]*\"|'[^'\n]*'|`[^`]*`")
	withStar   = regexp.MustCompile("[^\\s\"'`,;:=()]*\\*[^\\s\"'`,;:=()]*")
	embedField = regexp.MustCompile("\"[^\"]*\"|`[^`]*`|\\S+")
)

func cluesIn(file, text string) clues {
	if path.Ext(file) == ".go" {
		return cluesInGo(file, text)
	}
	found := clues{text: strings.ToLower(text)}
	found.explores = exploring.MatchString(mereWords.Replace(text))
	found.readsSource = sourceReading.MatchString(text)
	// In code, a star outside quotes is an operator. In a shell's script or a build file it is a pattern anywhere.
	unquotedPatterns := source.LanguageOf(file) == source.NotCode || strings.HasSuffix(file, "sh")
	patternText := found.text
	if !unquotedPatterns {
		patternText = strings.Join(quoted.FindAllString(found.text, -1), " ")
	}
	found.patterns = withStar.FindAllString(patternText, -1)
	return found
}

// cluesInGo passes over comments, which in Go are known to be harmless unless they are directives or C.
func cluesInGo(file, text string) clues {
	found := clues{isGo: true}
	commentsAreCode := strings.Contains(text, `"C"`)
	var literals, code strings.Builder
	var tokens scanner.Scanner
	tokens.Init(token.NewFileSet().AddFile(file, -1, len(text)), []byte(text), nil, scanner.ScanComments)
	for {
		_, kind, literal := tokens.Scan()
		if kind == token.EOF {
			break
		}
		switch {
		case kind == token.COMMENT && strings.HasPrefix(literal, "//go:embed"):
			for _, field := range embedField.FindAllString(literal, -1)[1:] {
				pattern := strings.TrimPrefix(strings.Trim(field, "\"`"), "all:")
				found.embeds = append(found.embeds, path.Join(path.Dir(file), pattern))
			}
		case kind == token.STRING || (kind == token.COMMENT && commentsAreCode):
			literals.WriteString(literal + "\n")
		case kind == token.IDENT:
			code.WriteString(literal)
		case kind == token.PERIOD:
			code.WriteString(".")
		default:
			code.WriteString(" ")
		}
	}
	found.text = strings.ToLower(literals.String())
	found.patterns = withStar.FindAllString(found.text, -1)
	found.explores = exploring.MatchString(mereWords.Replace(code.String()))
	return found
}

// leadTo reports whether the clues' file may use another as data.
func (c clues) leadTo(file string) bool {
	if slices.ContainsFunc(c.embeds, func(pattern string) bool { return embeds(pattern, file) }) {
		return true
	}
	lower := strings.ToLower(file)
	switch {
	case looksHarmless(file):
		return c.explores || c.names(lower) || c.hasPatternFor(lower)
	case path.Ext(file) == ".go":
		// Build files name Go files in order to compile them, but Go code does so only to read them.
		return c.isGo && c.readsGoFile(lower)
	}
	return c.readsSource
}

// readsGoFile is stricter than names, since every import has the name of a folder of Go files in it.
func (c clues) readsGoFile(file string) bool {
	listsItsFolder := c.explores && strings.Contains(c.text, `"`+path.Dir(file)+`"`)
	return listsItsFolder || strings.Contains(c.text, path.Base(file)) || strings.Contains(c.text, "*.go")
}

// embeds reports whether a pattern of Go's embed directive matches a file, or a folder above it.
func embeds(pattern, file string) bool {
	for name := file; name != "."; name = path.Dir(name) {
		matches, err := path.Match(pattern, name)
		if matches || err != nil || name == pattern {
			return true
		}
	}
	return false
}

// names reports whether the text has any of the parts from which a file's path could be put together.
func (c clues) names(file string) bool {
	extension := path.Ext(file)
	for part := range strings.SplitSeq(strings.TrimSuffix(file, extension), "/") {
		if part != "" && c.hasWord(part) {
			return true
		}
	}
	if extension == "" {
		return false
	}
	// An extension that follows another name is that name's, unless the name is a variable or a verb of a format.
	for before := range c.textsBefore(extension) {
		stem := strings.TrimRightFunc(before, isWordCharacter)
		if stem == before || strings.HasSuffix(stem, "$") || strings.HasSuffix(stem, "%") {
			return true
		}
	}
	return strings.Contains(c.text, `"`+extension[1:]+`"`) || strings.Contains(c.text, `'`+extension[1:]+`'`)
}

func (c clues) hasWord(word string) bool {
	for before := range c.textsBefore(word) {
		if strings.TrimRightFunc(before, isWordCharacter) == before {
			return true
		}
	}
	return false
}

// textsBefore yields the text before each place where a string stands at the end of a word.
func (c clues) textsBefore(ending string) iter.Seq[string] {
	return func(yield func(string) bool) {
		end := 0
		for {
			distance := strings.Index(c.text[end:], ending)
			if distance < 0 {
				return
			}
			start := end + distance
			end = start + len(ending)
			next, _ := utf8.DecodeRuneInString(c.text[end:])
			if !isWordCharacter(next) && !yield(c.text[:start]) {
				return
			}
		}
	}
}

func isWordCharacter(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// hasPatternFor compares only the last part of each pattern, since the folder that it starts from is unknown.
func (c clues) hasPatternFor(file string) bool {
	for _, pattern := range c.patterns {
		for part := range strings.SplitSeq(file, "/") {
			// A list of alternatives is cut at its first comma, so it may stand for anything.
			matches, _ := path.Match(path.Base(pattern), part)
			if matches || strings.Contains(path.Base(pattern), "{") {
				return true
			}
		}
	}
	return false
}
