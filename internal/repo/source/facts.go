package source

import (
	"bytes"
	"hash/maphash"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/cisave/cisave/datasets"
)

// MaxBytes is the size above which a file is not scanned.
const MaxBytes = 4 << 20

// Key is the hash of something that one file can provide and another need: a
// class, a module, a path. Two names that share one only add links.
type Key uint64

// seed keeps anyone from making an edit whose digests match the old ones.
var seed = maphash.MakeSeed()

// Each kind of name has its own space of keys.
const (
	spaceJavaType    = 'j'
	spaceRubyFile    = 'r'
	spaceRubyUnder   = 'v' // the Ruby files below a folder
	spaceRubyConst   = 'c'
	spaceSteps       = 's' // Cucumber glue under a features folder
	spacePython      = 'p'
	spaceScript      = 'm' // a JavaScript module by the tail of its path
	spacePackage     = 'n' // an npm package
	spaceGoImport    = 'g'
	spaceGoTail      = 'h' // a Go package by the tail of its path, without modules
	spaceGoPackage   = 'd'
	spaceGoTests     = 'e'
	spacePath        = 'f' // with or without its extension
	spaceUnder       = 'u' // everything below a folder
	spaceFileName    = 'b'
	spaceTestSymbol  = 't'
	spaceExtension   = 'x' // any file of a type
	spaceLoosePython = 'q'
)

func key(space byte, name string) Key {
	return Key(xxhash.Sum64String(name) + uint64(space)*0x9e3779b97f4a7c15)
}

// Facts is what one version of a file says. It does not depend on the folder,
// so a blob is scanned once however often it moves.
type Facts struct {
	CodeLines int
	TestCases int
	// Module is the name that a go.mod or package.json file declares.
	Module string
	// Packages holds the names that a JavaScript file imports without a relative path.
	Packages []string

	hazards Hazards

	provides, needs []Key
	relative        []reference
	symbols         []Key // classes and test methods, for matching failure logs

	// Digests of the text: without meaningless white space, also without
	// comments, and with the version number masked. Zero means "cannot tell".
	formatless, commentless, versionless uint64
}

// reference is a need whose name is a path from the file's own folder.
type reference struct {
	space byte
	path  string
}

// Scanner says how a path's content is read. Paths with equal scanners give
// equal facts for equal content.
type Scanner struct {
	language Language
	version  versionStyle
	manifest bool
}

// ScannerFor returns the scanner for a path, and false if its content does not matter.
func ScannerFor(file string) (Scanner, bool) {
	s := Scanner{language: LanguageOf(file), version: versionStyleOf(file), manifest: isManifest(file)}
	return s, s != Scanner{}
}

// Scan reads one version of a file.
func (s Scanner) Scan(content []byte) *Facts {
	facts := &Facts{}
	text := string(bytes.TrimPrefix(content, []byte("\ufeff")))
	switch s.language {
	case NotCode:
	case PlainCode:
		facts.CodeLines = nonBlankLines(text)
	case Gherkin:
		facts.CodeLines = nonBlankLines(text)
		facts.TestCases = strings.Count(text, "Scenario:") + strings.Count(text, "Scenario Outline:")
	default:
		facts.scanCode(s.language, text)
	}
	if s.manifest {
		facts.Module = ModuleName(text)
	}
	if masked, ok := s.version.mask(text); ok {
		facts.versionless = maphash.String(seed, masked)
	}
	facts.provides = distinct(facts.provides)
	facts.needs = distinct(facts.needs)
	facts.symbols = distinct(facts.symbols)
	return facts
}

var fileName = regexp.MustCompile(`^[\w.@+-]*\.[A-Za-z]\w{0,9}$|^[A-Z]{4,}$`)

var spareTokens = sync.Pool{New: func() any { return new([2][]token) }}

func (f *Facts) scanCode(language Language, text string) {
	spare := spareTokens.Get().(*[2][]token)
	tokens, reliable := tokenize(language, text, spare[0][:0])
	if reliable {
		f.formatless, f.commentless = digest(language, tokens)
	}
	code := slices.Grow(spare[1][:0], len(tokens))
	*spare = [2][]token{tokens, code}
	defer spareTokens.Put(spare)
	lineHasCode := false
	for _, t := range tokens {
		switch t.kind {
		case comment, directive:
			f.hazards |= when(language == JavaScript && strings.Contains(t.text, "@jest-environment") && ownEnvironment.MatchString(t.text), LoadsCode)
			continue
		case newline:
			lineHasCode = false
		case literal:
			// A test that opens "users.json" uses any file of that name.
			if name := path.Base(t.unquoted()); len(name) < 100 && !strings.Contains(name, " ") && fileName.MatchString(name) {
				f.need(spaceFileName, name)
			}
			f.needLoosely(language, t.unquoted())
			fallthrough
		default:
			if !lineHasCode {
				f.CodeLines++
				lineHasCode = true
			}
		}
		code = append(code, t)
	}
	f.hazards |= findHazards(language, code)
	switch language {
	case Java, OtherJVM:
		f.scanJava(code)
	case Ruby:
		f.scanRuby(code)
	case Go:
		f.scanGo(text, tokens)
	case Python:
		f.scanPython(code)
	default:
		f.scanJavaScript(code)
	}
}

func (f *Facts) need(space byte, name string)    { f.needs = append(f.needs, key(space, name)) }
func (f *Facts) provide(space byte, name string) { f.provides = append(f.provides, key(space, name)) }
func (f *Facts) declare(symbol string)           { f.symbols = append(f.symbols, SymbolKey(symbol)) }

// needRelative copies the path, which would otherwise keep the whole text in memory.
func (f *Facts) needRelative(space byte, path string) {
	f.relative = append(f.relative, reference{space, strings.Clone(path)})
}

// SymbolKey identifies a class, method or file stem, whether in CamelCase or snake_case.
func SymbolKey(name string) Key { return key(spaceTestSymbol, squash(name)) }

// Symbols returns the keys of the classes and test methods that the file declares.
func (f *Facts) Symbols() []Key { return f.symbols }

func squash(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// EditBetween says how two versions of a file differ. Either may be nil.
func EditBetween(before, after *Facts) datasets.Edit {
	switch {
	case before == nil || after == nil:
	case before.formatless != 0 && before.formatless == after.formatless:
		return datasets.Formatting
	case before.commentless != 0 && before.commentless == after.commentless:
		return datasets.Comments
	case before.versionless != 0 && before.versionless == after.versionless:
		return datasets.Version
	}
	return datasets.Content
}

func nonBlankLines(text string) (count int) {
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" {
			count++
		}
	}
	return count
}

func distinct(keys []Key) []Key {
	slices.Sort(keys)
	return slices.Clone(slices.Compact(keys))
}
