package source

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Hazards is a set of ways in which a file uses others, or is used, that its imports do not show.
type Hazards uint8

// The hazards.
const (
	// LoadsCode means reflection, autoloading, or starting the project's own programs.
	LoadsCode Hazards = 1 << iota
	// Explores means listing folders or starting any program. In a product that
	// is its job. In a test it is a way to reach any file of the project.
	Explores
	// ServesAll means that tests which do not load the file are still subject to it, as with shared examples and hooks.
	ServesAll
	// Embeds means that the compiler copies data files into this one.
	Embeds
	supportsTests
)

// HazardsOf returns the hazards of a file, whose facts may be nil.
func HazardsOf(file string, facts *Facts, isTest bool) Hazards {
	switch language := LanguageOf(file); {
	case language == NotCode:
		return when(path.Ext(file) == ".mdx" || path.Ext(file) == ".astro", LoadsCode)
	case facts == nil || !language.Traced(): // Its imports are unknown, or do not name all that it calls.
		return LoadsCode | when(isTest && language != OtherJVM, Explores)
	}
	hazards := facts.hazards
	if !isTest && hazards&(supportsTests|Explores) == Explores && path.Base(file) != "conftest.py" && !InTestFolder(file) {
		hazards &^= Explores
	}
	if !isTest && path.Base(file) != "conftest.py" {
		hazards &^= ServesAll
	}
	return hazards &^ supportsTests
}

// Traced reports whether imports show who uses a file of the language.
func (l Language) Traced() bool {
	return l == Java || l == Ruby || l == Go || l == Python || l == JavaScript
}

// hazardRules finds the hazards of one language.
type hazardRules struct {
	// loading and exploring are words that are hazards wherever they stand.
	loading, exploring map[string]bool
	// at judges the word or literal at i by those around it.
	at func(tokens []token, i int) Hazards
}

var hazardsByLanguage = map[Language]hazardRules{
	Python: {
		wordSet("__import__ spec_from_file_location SourceFileLoader load_source walk_packages iter_modules resolve_name entry_points iter_entry_points runpy django stevedore"),
		wordSet("subprocess system popen pexpect glob rglob iglob listdir scandir walk iterdir exec doctest pytester testdir"), pythonHazards},
	JavaScript: {
		wordSet("Worker execPath requireContext"),
		wordSet("readdir readdirSync opendirSync glob globSync globby execa execSync execFile execFileSync spawn spawnSync"), javaScriptHazards},
	Ruby: {
		wordSet("const_get const_missing constantize safe_constantize Zeitwerk Rails Hanami RbConfig"),
		wordSet("system spawn popen Open3 PTY Aruba glob Find children entries"), rubyHazards},
	Java: {
		wordSet("loadClass ServiceLoader ClassPath SelectPackages springframework quarkus micronaut archunit reflections classgraph arquillian cucumber hibernate"),
		wordSet("ProcessBuilder exec walk walkFileTree listFiles newDirectoryStream"), javaHazards},
	Go: {nil, wordSet("Walk WalkDir Caller Getwd"), goHazards},
}

func findHazards(language Language, code []token) (hazards Hazards) {
	rules, known := hazardsByLanguage[language]
	if !known {
		return 0
	}
	for i, t := range code {
		if t.kind == word {
			hazards |= when(rules.loading[t.text], LoadsCode) | when(rules.exploring[t.text], Explores)
		}
		if t.kind == word || t.kind == literal {
			hazards |= rules.at(code, i)
		}
	}
	return hazards
}

func when(condition bool, hazards Hazards) Hazards {
	if condition {
		return hazards
	}
	return 0
}

// callsWithComputedName reports a call at i whose first argument is anything but one plain string.
func callsWithComputedName(tokens []token, i int) bool {
	name := at(tokens, i+2)
	after := at(tokens, i+3)
	return at(tokens, i+1).is("(") && (name.kind != literal || strings.ContainsAny(name.text, "{%") || (!after.is(")") && !after.is(",")))
}

// isPassedOn reports a function at i that is not called, but given another name.
func isPassedOn(tokens []token, i int) bool {
	return (at(tokens, i-1).is("=") || at(tokens, i-1).is(".") || at(tokens, i-1).is(":")) && !isOneOf(at(tokens, i+1), "(.")
}

// ownEnvironment matches a Jest docblock that names a file.
var ownEnvironment = regexp.MustCompile(`@jest-environment\s+[./<]`)

func pythonHazards(tokens []token, i int) Hazards {
	t := tokens[i]
	imports := (t.is("import_module") || t.is("importorskip")) && at(tokens, i+1).is("(")
	// The scanner follows only an absolute name, and for importorskip only a dotted one, which is rarely the project's own.
	return when(imports && (callsWithComputedName(tokens, i) || strings.HasPrefix(at(tokens, i+2).unquoted(), ".")), LoadsCode) |
		when(t.is("import_module") && (at(tokens, i+1).is("as") || isPassedOn(tokens, i)), LoadsCode) |
		when(t.kind == literal && strings.Contains(t.text, ">>>") && strings.Contains(t.text, "import "), Explores) |
		when(t.is("def") && strings.HasPrefix(at(tokens, i+1).text, "pytest_"), ServesAll) |
		when(t.is("executable") && at(tokens, i-2).is("sys"), LoadsCode)
}

func javaScriptHazards(tokens []token, i int) Hazards {
	t := tokens[i]
	loads := t.is("require") || t.is("import") || t.is("requireActual") || t.is("importActual")
	return when(loads && (callsWithComputedName(tokens, i) || (t.is("require") && isPassedOn(tokens, i))), LoadsCode) |
		when((t.is("context") && at(tokens, i-2).is("require")) || (t.is("glob") && at(tokens, i-2).is("meta")), LoadsCode) |
		when(t.kind == literal && strings.HasSuffix(t.unquoted(), "child_process"), LoadsCode)
}

var (
	rubyLoadEnds  = wordSet("if unless rescue } ;")
	rubyPathWords = wordSet("File join expand_path dirname __dir__ __FILE__")
)

func rubyHazards(tokens []token, i int) Hazards {
	t := tokens[i]
	switch {
	case t.kind == literal:
		return when(strings.HasPrefix(t.text, "`") || strings.HasPrefix(t.text, "%x"), Explores)
	case t.is("shared_examples") || t.is("shared_examples_for") || t.is("shared_context"):
		// Indented, it belongs to the group around it.
		return when((t.space == "" && (i == 0 || tokens[i-1].kind == newline)) || at(tokens, i-2).is("RSpec"), ServesAll)
	case t.kind != word || !rubyLoaders[t.text] || at(tokens, i-1).is("def") || (at(tokens, i-1).is(".") && t.text != "Dir"):
		return 0
	}
	// A loop over a glob of Ruby files has been traced already.
	nearby := tokens[max(0, i-40):min(len(tokens), i+40)]
	if slices.ContainsFunc(nearby, func(t token) bool {
		return t.kind == literal && strings.Contains(t.text, "*") && strings.HasSuffix(t.unquoted(), ".rb")
	}) {
		return 0
	}
	if t.text == "Dir" {
		return when(at(tokens, i+1).is("["), Explores)
	}
	line := tokens[i+1 : min(len(tokens), i+50)]
	if end := slices.IndexFunc(line, func(t token) bool { return t.kind == newline || rubyLoadEnds[t.text] }); end >= 0 {
		line = line[:end]
	}
	named, computed := false, false
	for j, t := range line {
		named = named || t.kind == literal
		computed = computed || (t.kind == literal && strings.Contains(rubyOwnDir.ReplaceAllString(t.unquoted(), ""), "#{")) ||
			(t.kind == word && !rubyPathWords[t.text] && !at(line, j-1).is(":"))
	}
	return when(len(line) > 0 && (line[0].kind != symbol || line[0].is("(") || line[0].is(":")) && (!named || computed), LoadsCode)
}

func javaHazards(tokens []token, i int) Hazards {
	t := tokens[i]
	return when(t.is("forName") && !at(tokens, i-2).is("Charset") && (callsWithComputedName(tokens, i) || isPassedOn(tokens, i)), LoadsCode) |
		when((t.is("enterprise") || t.is("persistence")) && (at(tokens, i-2).is("jakarta") || at(tokens, i-2).is("javax")), LoadsCode) |
		when(t.is("MethodSource") && strings.Contains(at(tokens, i+2).text, "#"), LoadsCode) |
		when(t.kind == literal && t.unquoted() == "java.class.path", LoadsCode)
}

var goToolImport = regexp.MustCompile(`^(os/exec|plugin|go/build|go/parser)$|/(testscript|go/packages|icmd|gexec|analysistest)$`)

func goHazards(tokens []token, i int) Hazards {
	if tokens[i].kind != literal {
		return 0
	}
	text := tokens[i].unquoted()
	previous := at(tokens, i-1)
	// A test starts in its package's folder. These paths lead to another's files.
	leaves := text == ".." || strings.HasPrefix(text, "../") || strings.Index(text, "/testdata") > 1 || (text == "testdata" && previous.is(","))
	runsGo := text == "go" && (at(tokens, i-2).is("Command") || at(tokens, i-4).is("CommandContext"))
	return when(text == "testing", supportsTests) | when(leaves || goToolImport.MatchString(text), Explores) | when(runsGo, LoadsCode)
}
