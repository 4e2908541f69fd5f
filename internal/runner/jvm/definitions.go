package jvm

// This file divides Java source into definitions. It needs only the outline of classes and their members, and reading
// that here spares each decision the start of a JVM. A file that does not fit the outline counts as changed in whole.

import (
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/repo/source"
	"github.com/cisave/cisave/internal/runner"
)

// IsSource implements [runner.Tracer]. The files that describe a package or a module may matter to any class.
func (BuildTool) IsSource(file string) bool {
	return path.Ext(file) == ".java" && !strings.HasSuffix(file, "-info.java")
}

// ModuleOf implements [runner.Tracer].
func (BuildTool) ModuleOf(file string) trace.Symbol { return trace.SymbolOf(file) }

// MayHoldTests implements [runner.Tracer].
func (b BuildTool) MayHoldTests(file string) bool { return b.IsSource(file) }

// IsSettings implements [runner.Tracer]. A change to any file that is no source runs every test anyway.
func (BuildTool) IsSettings(string) bool { return false }

// Settings implements [runner.Tracer].
func (BuildTool) Settings(_ string, content []byte) []byte { return content }

// Parse implements [runner.Tracer].
func (BuildTool) Parse(
	_ context.Context, _ runner.Process, _ trace.Installation, contents map[string][]byte,
) (map[string]*trace.Source, error) {
	return runner.ParseEach(contents, parseJava), nil
}

// hiddenSyntax matches the escapes that can end a comment or a string, since the compiler reads them first.
var hiddenSyntax = regexp.MustCompile(`\\u+00(0[aAdD]|2[27aAfF]|5[cC])`)

// enumConstants ends the name of the definition that holds all constants of an enum.
const enumConstants = ".<constants>"

// span is the tokens from start up to, and not including, end.
type span struct{ start, end int }

// class is a class, an interface, an enum or a record, while its members are being read.
type class struct {
	// path is its name with those of the classes around it.
	name, path string
	fields     []field
	methods    []method
	// isShared means that an object of the class may outlive a test, in a static field.
	isShared bool
}

type field struct {
	name                string
	isStatic, isPrivate bool
}

type method struct {
	// definition is a place in the file's definitions.
	definition int
	body       span
}

// javaFile is a file while it is being divided.
type javaFile struct {
	tokens []source.Token
	// closers holds the position of the bracket that closes the one at each position.
	closers map[int]int
	// imports holds the imports by the names that they give. header holds the package and the other imports.
	imports map[string]span
	header  []span

	classes     []*class
	definitions []trace.Definition
	counts      map[string]int
	isMalformed bool
}

// parseJava returns nil if a file cannot be divided.
func parseJava(name string, content []byte) *trace.Source {
	tokens, ok := source.TokensOf(name, string(content))
	if !ok || hidesSyntax(content) {
		return nil
	}
	f := &javaFile{tokens: tokens, closers: map[int]int{}, imports: map[string]span{}, counts: map[string]int{}}
	f.pairBrackets()
	f.readMembers(span{f.readHeader(), len(tokens)}, &class{})
	if f.isMalformed {
		return nil
	}
	privateNames := f.privateNames(name)
	f.addWrites(privateNames)
	f.hidePrivateFields(privateNames)
	return &trace.Source{Module: trace.SymbolOf(name), IsGlobal: true, Definitions: f.definitions}
}

// hidesSyntax passes over a backslash that is itself escaped.
func hidesSyntax(content []byte) bool {
	text := string(content)
	return strings.Contains(text, `\u`) && hiddenSyntax.MatchString(strings.ReplaceAll(text, `\\`, ""))
}

// text returns "" past either end of the file.
func (f *javaFile) text(position int) string {
	if position < 0 || position >= len(f.tokens) {
		return ""
	}
	return f.tokens[position].Text
}

func (f *javaFile) pairBrackets() {
	var open []int
	for position, token := range f.tokens {
		switch token.Text {
		case "(", "[", "{":
			open = append(open, position)
		case ")", "]", "}":
			if len(open) == 0 {
				f.isMalformed = true
				return
			}
			f.closers[open[len(open)-1]] = position
			open = open[:len(open)-1]
		}
	}
	f.isMalformed = len(open) > 0
}

// next returns the position after a token or, for an opening bracket, after the one that closes it.
func (f *javaFile) next(position int) int { return max(position, f.closers[position]) + 1 }

// find returns the position of the first of some tokens outside any brackets, or else the span's end.
func (f *javaFile) find(within span, texts ...string) int {
	position := within.start
	for position < within.end && !slices.Contains(texts, f.text(position)) {
		position = f.next(position)
	}
	return min(position, within.end)
}

// readHeader returns the position at which the classes start.
func (f *javaFile) readHeader() int {
	position := 0
	for f.text(position) == "package" || f.text(position) == "import" || f.text(position) == ";" {
		end := f.find(span{position, len(f.tokens)}, ";")
		if name := f.text(end - 1); f.text(position) == "import" && name != "*" && f.imports[name] == (span{}) {
			f.imports[name] = span{position, end}
		} else {
			f.header = append(f.header, span{position, end})
		}
		position = end + 1
	}
	return position
}

// skipAnnotation returns the position after the annotation at another.
func (f *javaFile) skipAnnotation(position int) int {
	const signAndName = 2
	position += signAndName
	for f.text(position) == "." {
		position += signAndName
	}
	if f.text(position) == "(" {
		return f.next(position)
	}
	return position
}

// readMembers reads a class's body or, for the class without a name, the file's.
func (f *javaFile) readMembers(body span, owner *class) {
	for body.start < body.end && !f.isMalformed {
		if f.text(body.start) == ";" {
			body.start++
			continue
		}
		body.start = f.readMember(body, owner)
	}
}

// readMember reads the first member in a span, and returns the position after it.
func (f *javaFile) readMember(rest span, owner *class) int {
	var annotations []span
	for position := rest.start; position < rest.end; {
		text := f.text(position)
		switch {
		case text == "@" && f.text(position+1) != "interface":
			annotations = append(annotations, span{position, f.skipAnnotation(position)})
			position = f.skipAnnotation(position)
		case f.startsClass(position):
			return f.readClass(rest, position, annotations, owner)
		case !slices.Contains([]string{"(", "{", "=", ";"}, text):
			position = f.next(position)
		case owner.name == "":
			position = rest.end
		case text == "(":
			return f.readMethod(rest, position, annotations, owner)
		case text == "{":
			block := span{rest.start, f.next(position)}
			definition := trace.Definition{Form: trace.Statement, Name: owner.path + ".<block>", Class: owner.name}
			f.add(definition, block, block)
			return block.end
		default:
			return f.readField(span{rest.start, f.find(span{position, rest.end}, ";")}, owner)
		}
	}
	f.isMalformed = true
	return rest.end
}

func (f *javaFile) startsClass(position int) bool {
	text, afterName := f.text(position), f.text(position+2)
	isRecord := text == "record" && (afterName == "(" || afterName == "<")
	return text == "class" || text == "interface" || text == "enum" || isRecord
}

func (f *javaFile) readClass(rest span, keyword int, annotations []span, owner *class) int {
	opening := f.find(span{keyword, rest.end}, "{")
	if opening == rest.end {
		f.isMalformed = true
		return rest.end
	}
	name := f.text(keyword + 1)
	c := &class{name: name, path: strings.TrimPrefix(owner.path+"."+name, "."), isShared: f.text(keyword) == "enum"}
	f.classes = append(f.classes, c)
	heading := span{rest.start, opening + 1}
	d := trace.Definition{Form: trace.Class, Name: c.path, Class: owner.name, Binds: []string{name}}
	f.add(d, heading, heading, f.header...)
	f.addAnnotations(c, annotations)

	body := span{opening + 1, f.closers[opening]}
	if f.text(keyword) == "enum" {
		body.start = f.readConstants(body, c)
	}
	f.readMembers(body, c)
	return body.end + 1
}

// readConstants reads the start of an enum's body, and returns the position after that.
func (f *javaFile) readConstants(body span, owner *class) int {
	constants := span{body.start, f.find(body, ";")}
	if constants.start == constants.end {
		return constants.end
	}
	d := trace.Definition{Form: trace.Assignment, Name: owner.path + enumConstants, Class: owner.name}
	for position := constants.start; position < constants.end; position = f.next(position) {
		if f.tokens[position].IsWord && f.text(position-1) != "@" {
			d.Binds = append(d.Binds, f.text(position))
		}
	}
	f.add(d, constants, constants)
	return constants.end
}

func (f *javaFile) readField(code span, owner *class) int {
	isStatic := f.find(code, "static") < code.end
	isPrivate := f.find(code, "private") < code.end
	d := trace.Definition{Form: trace.Assignment, Class: owner.name, Binds: f.namesOfFields(code)}
	if len(d.Binds) == 0 {
		f.isMalformed = true
		return code.end
	}
	for _, name := range d.Binds {
		owner.fields = append(owner.fields, field{name, isStatic, isPrivate})
	}
	for _, c := range f.classes {
		c.isShared = c.isShared || (isStatic && f.find(code, c.name) < code.end)
	}
	d.Name = owner.path + "." + d.Binds[0]
	f.add(d, code, code)
	// To declare a name is not to use it. Otherwise a field would depend on every other field of its name.
	added := &f.definitions[len(f.definitions)-1]
	for _, name := range d.Binds {
		if f.count(code, name) == 1 {
			isName := func(mention trace.Mention) bool { return mention.Name == trace.SymbolOf(name) }
			added.Mentions = slices.DeleteFunc(added.Mentions, isName)
		}
	}
	return code.end + 1
}

// count returns how often a word occurs in some code, at any depth.
func (f *javaFile) count(code span, word string) int {
	count := 0
	for position := code.start; position < code.end; position++ {
		if f.text(position) == word {
			count++
		}
	}
	return count
}

func (f *javaFile) namesOfFields(code span) []string {
	var names []string
	openAngles := 0
	isInValue := false
	for position := code.start; position < code.end; position = f.next(position) {
		text, following := f.text(position), f.text(position+1)
		mayBeName := openAngles == 0
		if isInValue {
			mayBeName = f.text(position-1) == ","
		}
		if f.tokens[position].IsWord && mayBeName && (endsVariableName(following) || f.isArrayName(position)) {
			names = append(names, text)
		}
		openAngles += strings.Count(text, "<") - strings.Count(text, ">")
		isInValue = isInValue || text == "="
	}
	return names
}

// isArrayName reports whether brackets follow a field's name, and not its type.
func (f *javaFile) isArrayName(position int) bool {
	after := position + 1
	for f.text(after) == "[" {
		after = f.next(after)
	}
	return after > position+1 && endsVariableName(f.text(after))
}

// readMethod adds a declaration, and the function if that has a body.
func (f *javaFile) readMethod(rest span, parameters int, annotations []span, owner *class) int {
	opening := f.find(span{parameters, rest.end}, "{", ";", "default")
	if f.text(opening) == "default" {
		opening = f.find(span{opening, rest.end}, ";")
	}
	name := f.text(parameters - 1)
	d := trace.Definition{Form: trace.Declaration, Name: owner.path + "." + name, Class: owner.name}
	heading := span{rest.start, opening}
	if f.text(opening) != "{" {
		d.Binds = []string{name}
		f.add(d, heading, heading)
		return opening + 1
	}

	// The types in a signature matter only to code that has their objects, and that is reached where it makes them.
	declaration := d
	declaration.Binds = []string{name}
	// Such a method overrides none, so it matters only to the code that names it, and not to all users of its class.
	isNamedByCallers := f.find(heading, "private", "static") < parameters && name != owner.name
	if isNamedByCallers && len(annotations) == 0 && !slices.Contains(foundByName, name) {
		declaration.Class = ""
	}
	f.add(declaration, heading, span{})
	for _, annotation := range annotations {
		last := &f.definitions[len(f.definitions)-1]
		last.Mentions = append(last.Mentions, f.mentionsIn(annotation)...)
	}
	d.Form = trace.Function
	whole := span{rest.start, f.next(opening)}
	f.add(d, whole, span{parameters, whole.end})
	if name != owner.name {
		owner.methods = append(owner.methods, method{len(f.definitions) - 1, span{opening, whole.end}})
	}
	return whole.end
}

// add completes a definition. Its digest covers its code, and some more. It mentions the names in another span.
func (f *javaFile) add(d trace.Definition, code, named span, more ...span) {
	d.Repeat = f.counts[d.Key()]
	f.counts[trace.DefinitionKey(d.Form, d.Name, 0)]++
	d.Line = f.tokens[code.start].Line
	d.EndLine = f.tokens[min(code.end, len(f.tokens))-1].Line
	d.Digest = f.digestOf(slices.Concat([]span{code}, f.importsFor(code), more))
	d.Mentions = f.mentionsIn(named)
	f.definitions = append(f.definitions, d)
}

// importsFor returns the imports whose names are used in a span.
func (f *javaFile) importsFor(code span) []span {
	used := map[string]bool{}
	for _, token := range f.tokens[code.start:code.end] {
		if f.imports[token.Text] != (span{}) {
			used[token.Text] = true
		}
	}
	var imports []span
	for _, name := range slices.Sorted(maps.Keys(used)) {
		imports = append(imports, f.imports[name])
	}
	return imports
}

// endsVariableName reports whether a token may follow the name in a declaration of variables. The file may end there.
func endsVariableName(token string) bool {
	return slices.Contains([]string{"=", ",", ";", ""}, token)
}
