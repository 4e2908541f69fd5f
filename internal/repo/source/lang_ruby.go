package source

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var ruby = definition{
	name:       "Ruby",
	scan:       scanRuby,
	place:      placeRuby,
	isTest:     isRubyTest,
	extensions: []string{".rb", ".rake", ".ru"},
	syntax: &syntax{
		lineComment:     "#",
		skipString:      skipRubyString,
		skipOwnToken:    skipRubyToken,
		mayEndStatement: mayEndScriptStatement,
		// foo -1, foo [1] and foo (1) all differ from their tight forms.
		spacingMatters: true,
	},
	isTraced:         true,
	loggedExtensions: []string{".rb"},
	conventions: conventions{
		buildNames:      `gemfile.* rakefile appraisals \.rspec \.ruby-version`,
		buildExtensions: ".gemspec .gemfile",
		buildFolders:    "gemfiles",
		testFolders:     "spec specs",
		metaNames:       ".yardopts .document",
		directiveMarks:  "frozen_string_literal nocov typed: rubocop: standard: reek:",
		operandKeywords: "return case in yield else do if elsif unless while until when and or not then",
		versionFiles:    []*versionFile{{names: "version.rb *.gemspec", mask: maskVersionConstant}},
	},
}

var (
	// rubyFile names a file as require does: by its path from a load path, without the extension.
	rubyFile = newNamespace('r')
	// rubyBelowFolder names the Ruby files below a folder, other than tests.
	rubyBelowFolder = newNamespace('v')
	// rubyConstant names a class or module by the result of foldName.
	rubyConstant = newNamespace('c')
)

func isRubyTest(file testCandidate) bool {
	if file.stem == "test_helper" || file.stem == "spec_helper" {
		return false
	}
	// A name alone is not enough, since a library may have a file such as gem_spec.rb.
	return (file.inTestFolder || file.hasCases) && isUsualTest(file)
}

const rubyInterpolation = "#{"

func skipRubyString(l *lexer, quote byte) {
	form := plainQuoting(quote)
	form.isMultiline = true
	if quote != '\'' {
		form.interpolation = rubyInterpolation
	}
	l.skipQuoted(form)
}

var rubyPercentLiteral = regexp.MustCompile(`^%[qQwWiIrsx]?[^\w\s=]`)

// skipRubyToken consumes Ruby's block comments, and its many literals that do not start with a quote.
func skipRubyToken(l *lexer, afterSpace bool) tokenKind {
	atLineStart := l.pos == 0 || l.text[l.pos-1] == '\n'
	switch {
	case atLineStart && l.sees("=begin"):
		l.skipPast("\n=end")
		l.skipLine()
		return comment
	case atLineStart && l.sees("__END__"):
		// The rest of the file is data that the program can read.
		l.pos = len(l.text)
	case l.sees("\n") && len(l.heredocs) > 0:
		skipRubyHeredocBody(l)
	case l.sees("<<") && !l.last.is("class"):
		return skipRubyHeredocStart(l)
	case seesRubyLoneDelimiter(l):
		l.pos += 2
	case l.sees("/") && expectsRubyOperand(l, afterSpace):
		l.skipQuoted(quoting{open: "/", close: "/", isMultiline: true, interpolation: rubyInterpolation})
	case l.sees("%") && rubyPercentLiteral.MatchString(l.peek(3)) && expectsRubyOperand(l, afterSpace):
		skipRubyPercentLiteral(l)
	default:
		return noToken
	}
	return literal
}

// seesRubyLoneDelimiter reports a variable such as $' or a character such as ?#, which opens no string or comment.
func seesRubyLoneDelimiter(l *lexer) bool {
	if !l.sees("$") && !l.sees("?") {
		return false
	}
	beforeDelimiter := strings.ContainsAny(l.peek(2)[1:], "\"'`#/")
	return beforeDelimiter && (l.sees("$") || l.expectsOperand())
}

// expectsRubyOperand reports whether the / or % here starts a literal, and is not an operator.
func expectsRubyOperand(l *lexer, afterSpace bool) bool {
	namesOperator := l.last.is("def") || l.last.is(".") || (l.last.is(":") && !afterSpace)
	if namesOperator {
		return false
	}
	if l.expectsOperand() {
		return true
	}
	// In `split /a/` the spacing marks an argument. In `a / b` and `a /= b` it does not.
	afterMethodName := l.last.kind == word || l.last.isOneOf("?!")
	following := l.peek(2)[1:]
	return afterMethodName && afterSpace && following != "" && following != " " && following != "="
}

// rubyHeredocStart captures the terminator in one of its groups, depending on its quotes.
var rubyHeredocStart = regexp.MustCompile("^<<[-~]?(?:([A-Za-z_]\\w*)|\"([^\"\n]+)\"|'([^'\n]+)'|`([^`\n]+)`)")

// skipRubyHeredocStart consumes the likes of <<~SQL. It returns noToken if the << is an operator.
func skipRubyHeredocStart(l *lexer) tokenKind {
	const maxStartBytes = 200
	match := rubyHeredocStart.FindStringSubmatch(l.peek(maxStartBytes))
	if match == nil {
		return noToken
	}
	terminator := strings.Join(match[1:], "")
	l.heredocs = append(l.heredocs, terminator)
	l.pos += len(match[0])
	return literal
}

// skipRubyHeredocBody consumes one body, from the line feed before it to the end of its terminator.
func skipRubyHeredocBody(l *lexer) {
	terminator := l.heredocs[0]
	l.heredocs = l.heredocs[1:]
	l.pos++
	for line := range strings.Lines(l.rest()) {
		if strings.TrimSpace(line) == terminator {
			l.skipLine()
			return
		}
		l.pos += len(line)
	}
	l.unreliable = true
}

// skipRubyPercentLiteral consumes the likes of %w[a b] and %|a|.
func skipRubyPercentLiteral(l *lexer) {
	const uninterpolatedTypes = "qwis"
	form := quoting{open: l.peek(2), isMultiline: true, interpolation: rubyInterpolation}
	typeLetter := form.open[1]
	if isLetter(typeLetter) {
		form.open = l.peek(3)
		if strings.IndexByte(uninterpolatedTypes, typeLetter) >= 0 {
			form.interpolation = ""
		}
	}

	delimiter := form.open[len(form.open)-1:]
	form.close = delimiter
	if closing, isBracket := rubyClosingBrackets[delimiter]; isBracket {
		form.nestedOpen = delimiter
		form.close = closing
	}
	l.skipQuoted(form)
}

var rubyClosingBrackets = map[string]string{"(": ")", "[": "]", "{": "}", "<": ">"}

var (
	// rubyLoaders start a statement that may load files.
	rubyLoaders  = setOf("require require_relative require_dependency load autoload Dir")
	rubyExamples = setOf("it specify scenario example test should its")
	// rubyLeadingInterpolation is taken to stand for a folder that the rest of the statement reveals.
	rubyLeadingInterpolation = regexp.MustCompile(`^#\{.*?\}`)
)

// maxRubyLoadTokens is the number of tokens, from a loader on, that are read as its statement.
const maxRubyLoadTokens = 50

// scanRuby links by require and, since Rails loads classes by name, by constants.
func scanRuby(facts *Facts, file *content) {
	code := file.code
	for i, t := range code {
		if t.kind != word {
			continue
		}
		previous := code.at(i - 1)
		next := code.at(i + 1)
		switch {
		case rubyLoaders[t.text]:
			nearby := code[i:min(len(code), i+maxRubyLoadTokens)]
			scanRubyLoad(facts, nearby.upTo(token.isNewline))
		case t.text == "class" && next.isCapitalised():
			name := lastRubyConstant(code, i+1)
			facts.provide(rubyConstant, foldName(name))
			facts.declare(name)
		case t.text == "def" && strings.HasPrefix(next.text, "test_"):
			facts.TestCases++
			facts.declare(next.text)
		case isRubyExample(code, i):
			facts.TestCases++
		case t.isCapitalised() && !previous.is("class") && !previous.is("module"):
			facts.need(rubyConstant, foldName(t.text))
		}
	}
}

// lastRubyConstant returns C for the A::B::C at i.
func lastRubyConstant(code tokenList, i int) string {
	for code.at(i+1).is(":") && code.at(i+2).is(":") && code.at(i+3).isCapitalised() {
		i += 3
	}
	return code[i].text
}

func isRubyExample(code tokenList, i int) bool {
	if !code.startsLine(i) || !rubyExamples[code[i].text] {
		return false
	}
	next := code.at(i + 1)
	return next.kind == literal || next.isOneOf("{(") || next.is("do")
}

// scanRubyLoad reads one line that starts with a loader, and that often computes its path.
func scanRubyLoad(facts *Facts, line tokenList) {
	loader := line[0].text
	target, found := rubyLoadTarget(line)
	if !found || (loader == "Dir" && !strings.HasSuffix(target, ".rb")) {
		return
	}

	isRelative := loader == "require_relative" || mentions(line, "__FILE__") || mentions(line, "__dir__")
	folder := globFolder(target)
	isPattern := folder != target
	switch {
	case isPattern && isRelative:
		facts.needRelative(rubyBelowFolder, folder)
	case folder == ".":
		// A wholly computed name says nothing about which files are used.
	case isPattern:
		facts.need(rubyBelowFolder, folder)
	case isRelative:
		facts.needRelative(byPath, strings.TrimSuffix(target, ".rb")+".rb")
	default:
		facts.need(rubyFile, strings.TrimSuffix(target, ".rb"))
	}
}

// rubyLoadTarget joins the strings of a line into a path or pattern. It returns false if there are none.
func rubyLoadTarget(line tokenList) (string, bool) {
	var parts []string
	for _, t := range line {
		if t.kind == literal {
			parts = append(parts, withoutLeadingInterpolation(t))
		}
	}
	if len(parts) == 0 {
		return "", false
	}

	target := strings.TrimPrefix(path.Join(parts...), "/")
	if mentions(line, "__FILE__") && !mentions(line, "dirname") {
		// expand_path starts from the file and not its folder, so the first .. only leaves the file.
		target = path.Join("file", target)
	}
	return target, true
}

func withoutLeadingInterpolation(t token) string {
	return rubyLeadingInterpolation.ReplaceAllString(t.unquoted(), "")
}

// mentions looks inside strings too, where a name may be interpolated.
func mentions(line tokenList, name string) bool {
	return slices.ContainsFunc(line, func(t token) bool { return strings.Contains(t.text, name) })
}

// rubyLoadPaths are the folders that are usually on the load path.
var rubyLoadPaths = setOf("lib spec test tests features support ext models controllers helpers")

func placeRuby(links *Links, file location) {
	provideRubyFile(links, file.stem, file.isTest)
	for tail := range tails(file.stem) {
		folder, below, found := strings.Cut(tail, "/")
		if found && rubyLoadPaths[folder] {
			provideRubyFile(links, below, file.isTest)
		}
	}

	// A module is provided only by the file named after it, since every file reopens its namespace.
	name := path.Base(file.stem)
	links.provide(rubyConstant, foldName(name))

	features := featuresFolder(file.stem)
	if features != "" && !file.isTest {
		links.provide(cucumberSteps, features)
	}

	// A test is taken to use the class that it is named after.
	if subject, isSpec := strings.CutSuffix(name, "_spec"); isSpec {
		links.need(rubyConstant, foldName(subject))
		links.need(rubyFile, "spec_helper") // .rspec often requires it for every spec.
	} else if file.isTest {
		subject := strings.TrimPrefix(strings.TrimSuffix(name, "_test"), "test_")
		links.need(rubyConstant, foldName(subject))
	}
}

func provideRubyFile(links *Links, name string, isTest bool) {
	links.provide(rubyFile, name)
	if isTest {
		return
	}
	for folder := range ancestors(path.Dir(name)) {
		links.provide(rubyBelowFolder, folder)
	}
}
