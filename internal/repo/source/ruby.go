package source

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	heredocStart   = regexp.MustCompile("^<<[-~]?(?:([A-Za-z_]\\w*)|\"([^\"\n]+)\"|'([^'\n]+)'|`([^`\n]+)`)")
	percentLiteral = regexp.MustCompile(`^%[qQwWiIrsx]?[^\w\s=]`)
)

// skipRubyToken handles the forms that only Ruby has, and returns zero for others.
func (l *lexer) skipRubyToken(spaced bool) tokenKind {
	rest := l.rest()
	atLineStart := l.pos == 0 || l.text[l.pos-1] == '\n'
	// In `split /a/` the spacing marks an argument; in `a / b` it does not.
	operand := func() bool {
		if l.last.is("def") || l.last.is(".") || (l.last.is(":") && !spaced) {
			return false
		}
		afterCall := l.last.kind == word || l.last.is("?") || l.last.is("!")
		return l.expectsOperand() || (afterCall && spaced && len(rest) > 1 && rest[1] != ' ' && rest[1] != '=')
	}
	switch c := rest[0]; {
	case atLineStart && strings.HasPrefix(rest, "=begin"):
		l.skipPast("\n=end")
		l.skipLine()
		return comment
	case atLineStart && strings.HasPrefix(rest, "__END__"):
		l.pos = len(l.text)
	case len(l.heredocs) > 0 && c == '\n':
		l.pos++
		l.skipHeredoc()
	case len(rest) > 1 && strings.IndexByte("\"'`#/", rest[1]) >= 0 && (c == '$' || (c == '?' && l.expectsOperand())):
		l.pos += 2 // $' is a variable, and ?# a character.
	case c == '<' && !l.last.is("class") && strings.HasPrefix(rest, "<<") && l.startHeredoc():
	case c == '/' && operand():
		l.pos++
		l.skipQuoted(quoting{close: "/", multiline: true, interpolation: "#{"})
	case c == '%' && percentLiteral.MatchString(rest[:min(3, len(rest))]) && operand():
		l.skipPercentLiteral()
	default:
		return 0
	}
	return literal
}

func (l *lexer) startHeredoc() bool {
	match := heredocStart.FindStringSubmatch(l.rest()[:min(200, len(l.rest()))])
	if match == nil {
		return false
	}
	l.heredocs = append(l.heredocs, strings.Join(match[1:], ""))
	l.pos += len(match[0])
	return true
}

// skipHeredoc consumes one body, up to the end of its terminator.
func (l *lexer) skipHeredoc() {
	terminator := l.heredocs[0]
	l.heredocs = l.heredocs[1:]
	for line := range strings.Lines(l.rest()) {
		if strings.TrimSpace(line) == terminator {
			l.skipLine()
			return
		}
		l.pos += len(line)
	}
	l.unreliable = true
}

func (l *lexer) skipPercentLiteral() {
	q := quoting{multiline: true, interpolation: "#{"}
	l.pos++
	if form := l.text[l.pos]; isWordByte(form) && form < 0x80 && form != '$' {
		if strings.IndexByte("qwis", form) >= 0 {
			q.interpolation = ""
		}
		l.pos++
	}
	q.close = l.text[l.pos : l.pos+1]
	if bracket := strings.Index("([{<", q.close); bracket >= 0 {
		q.open = q.close[0]
		q.close = ")]}>"[bracket : bracket+1]
	}
	l.pos++
	l.skipQuoted(q)
}

var (
	rubyLoaders  = wordSet("require require_relative require_dependency load autoload Dir")
	rubyExamples = wordSet("it specify scenario example test should its")
	rubyOwnDir   = regexp.MustCompile(`^#\{.*?\}`)
)

// scanRuby links by require and, since Rails loads classes by name, by constants.
func (f *Facts) scanRuby(tokens []token) {
	for i, t := range tokens {
		next := at(tokens, i+1)
		switch {
		case t.kind != word:
		case rubyLoaders[t.text]:
			f.scanRubyLoad(tokens[i:min(len(tokens), i+50)])
		case t.text == "class" && isCapitalised(next):
			last := i + 1
			for at(tokens, last+1).is(":") && at(tokens, last+2).is(":") && isCapitalised(at(tokens, last+3)) {
				last += 3
			}
			f.provide(spaceRubyConst, squash(tokens[last].text))
			f.declare(tokens[last].text)
		case t.text == "def" && strings.HasPrefix(next.text, "test_"):
			f.TestCases++
			f.declare(next.text)
		case rubyExamples[t.text] && (i == 0 || tokens[i-1].kind == newline) && (next.kind == literal || next.is("{") || next.is("(") || next.is("do")):
			f.TestCases++
		case isCapitalised(t) && !at(tokens, i-1).is("class") && !at(tokens, i-1).is("module"):
			f.need(spaceRubyConst, squash(t.text))
		}
	}
}

// scanRubyLoad reads one line that loads files, often by a computed path.
func (f *Facts) scanRubyLoad(line []token) {
	if end := slices.IndexFunc(line, func(t token) bool { return t.kind == newline }); end >= 0 {
		line = line[:end]
	}
	var parts []string
	for _, t := range line {
		if t.kind == literal {
			parts = append(parts, rubyOwnDir.ReplaceAllString(t.unquoted(), ""))
		}
	}
	if len(parts) == 0 {
		return
	}
	target := strings.TrimPrefix(path.Join(parts...), "/")
	mentions := func(name string) bool {
		return slices.ContainsFunc(line, func(t token) bool { return strings.Contains(t.text, name) })
	}
	if mentions("__FILE__") && !mentions("dirname") {
		target = path.Join("file", target) // expand_path starts from the file, so the first .. only leaves it.
	}
	relative := line[0].text == "require_relative" || mentions("__FILE__") || mentions("__dir__")
	switch folder := globFolder(target); {
	case line[0].text == "Dir" && !strings.HasSuffix(target, ".rb"):
	case folder != target && relative:
		f.needRelative(spaceRubyUnder, folder)
	case folder == ".": // A wholly computed name says nothing about which files are used.
	case folder != target:
		f.need(spaceRubyUnder, folder)
	case relative:
		f.needRelative(spacePath, strings.TrimSuffix(target, ".rb")+".rb")
	default:
		f.need(spaceRubyFile, strings.TrimSuffix(target, ".rb"))
	}
}

var rubyLoadPaths = wordSet("lib spec test tests features support ext models controllers helpers")

func (l *Links) placeRuby(stem string, isTest bool) {
	offer := func(name string) {
		l.provide(spaceRubyFile, name)
		for folder := range ancestors(path.Dir(name)) {
			if !isTest {
				l.provide(spaceRubyUnder, folder)
			}
		}
	}
	offer(stem)
	for tail := range tails(stem) {
		if folder, below, found := strings.Cut(tail, "/"); found && rubyLoadPaths[folder] {
			offer(below)
		}
	}
	// A module is provided only by the file named after it: every file reopens its namespace.
	name := path.Base(stem)
	l.provide(spaceRubyConst, squash(name))
	if folder := featuresFolder(stem); folder != "" && !isTest {
		l.provide(spaceSteps, folder)
	}
	if subject, isSpec := strings.CutSuffix(name, "_spec"); isSpec {
		l.need(spaceRubyConst, squash(subject))
		l.need(spaceRubyFile, "spec_helper") // .rspec often requires it for every spec.
	} else if isTest {
		l.need(spaceRubyConst, squash(strings.TrimPrefix(strings.TrimSuffix(name, "_test"), "test_")))
	}
}

// featuresFolder returns the outermost folder called features above a file, or "".
func featuresFolder(file string) string {
	before, _, found := strings.Cut("/"+file, "/features/")
	if !found {
		return ""
	}
	return before + "/features"
}
