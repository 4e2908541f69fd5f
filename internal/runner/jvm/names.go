package jvm

// This file says what a piece of Java code names, and what else it may do.

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/cisave/cisave/internal/evidence/trace"
)

var (
	// className matches a string that may name a class, or one of its methods.
	className = regexp.MustCompile(`^"[\w.]+\.([A-Z][\w$#]*)"$`)
	mutator   = regexp.MustCompile(`^(put|add|set|compute|merge|register|remove|clear|offer|push|getAnd|compareAnd)`)
	// foundByName holds the private and static methods that Java or common libraries call by reflection.
	foundByName = strings.Fields(`readObject readObjectNoData writeObject readResolve writeReplace main suite provider
		valueOf fromString of parse`)
	// plainAnnotations are of the compiler, of checkers or of JUnit. No framework looks for the classes that have them.
	plainAnnotations = strings.Fields(`Deprecated SuppressWarnings FunctionalInterface Retention Target Documented
		Inherited Repeatable Immutable ThreadSafe NullMarked CheckReturnValue Generated
		RunWith ExtendWith Nested DisplayName Disabled Ignore Tag Category TestInstance TestMethodOrder Timeout`)
)

func (f *javaFile) digestOf(parts []span) string {
	var text []byte
	for _, part := range parts {
		for _, token := range f.tokens[part.start:part.end] {
			text = append(append(text, token.Text...), 0)
			// Two of these signs are one operator, unless a space parts them.
			if token.FollowsSpace && (token.Text == "+" || token.Text == "-") {
				text = append(text, ' ')
			}
		}
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}

// mentionsIn takes each name for a member of any class, since it may be inherited, imported or in the same package.
func (f *javaFile) mentionsIn(code span) []trace.Mention {
	names := map[string]bool{}
	for _, part := range append(f.importsFor(code), code) {
		for position := part.start; position < part.end; position++ {
			token := f.tokens[position]
			// An import names the classes around what it gives, and its packages matter to no definition.
			if token.IsWord && (part == code || startsUpper(token.Text)) && !unicode.IsDigit(rune(token.Text[0])) {
				names[token.Text] = true
			}
			if !token.IsLiteral || !strings.Contains(token.Text, ".") {
				continue
			}
			if match := className.FindStringSubmatch(token.Text); match != nil {
				for name := range strings.FieldsFuncSeq(match[1], func(r rune) bool { return r == '$' || r == '#' }) {
					names[name] = true
				}
			}
		}
	}
	return asMembers(names)
}

func startsUpper(word string) bool { return unicode.IsUpper(rune(word[0])) }

func asMembers(names map[string]bool) []trace.Mention {
	var mentions []trace.Mention
	for _, name := range slices.Sorted(maps.Keys(names)) {
		mentions = append(mentions, trace.Mention{Name: trace.SymbolOf(name), IsMember: true})
	}
	return mentions
}

// addAnnotations adds those by which a framework may find a class that no code names, and set it up for any test.
func (f *javaFile) addAnnotations(c *class, annotations []span) {
	isPlain := func(annotation span) bool {
		name := f.text(f.find(annotation, "(") - 1)
		return slices.Contains(plainAnnotations, name) || strings.HasSuffix(name, "Test")
	}
	annotations = slices.DeleteFunc(slices.Clone(annotations), isPlain)
	if len(annotations) == 0 {
		return
	}
	f.definitions = append(f.definitions, trace.Definition{
		Form:   trace.Statement,
		Name:   "the annotations of " + c.path,
		Digest: f.digestOf(annotations),
		Effect: trace.OnProcess,
		Writes: []trace.Mention{trace.ParseMention("framework.state")},
	})
}

// addWrites marks the methods that keep something for later tests: in a static field, or in an object that one holds.
func (f *javaFile) addWrites(privateNames map[string]string) {
	isLasting := map[string]bool{}
	for _, c := range f.classes {
		for _, field := range c.fields {
			isLasting[field.name] = isLasting[field.name] || field.isStatic || c.isShared
		}
	}
	for _, c := range f.classes {
		for _, m := range c.methods {
			written := f.writtenIn(m.body, isLasting, privateNames)
			if len(written) > 0 {
				d := &f.definitions[m.definition]
				d.Keeps = trace.KeepsGlobally
				d.Writes = asMembers(written)
			}
		}
	}
}

// writtenIn returns the names of the lasting fields that some code changes.
func (f *javaFile) writtenIn(code span, isLasting map[string]bool, privateNames map[string]string) map[string]bool {
	written := map[string]bool{}
	for position := code.start; position < code.end; position++ {
		name := f.text(position)
		isQualified := f.text(position-1) == "."
		isOfClass := isQualified && startsUpper(f.text(position-2))
		if (!isLasting[name] && !isOfClass) || !f.isChanged(position) {
			continue
		}
		if privateNames[name] != "" {
			written[privateNames[name]] = true
		}
		mayBeOfOtherFile := isQualified && f.text(position-2) != "this"
		if privateNames[name] == "" || mayBeOfOtherFile {
			written[name] = true
		}
	}
	return written
}

// isChanged reports whether the variable at a position is assigned to, or has something stored in it.
func (f *javaFile) isChanged(position int) bool {
	after := position + 1
	for f.text(after) == "[" {
		after = f.next(after)
	}
	first, second := f.text(after), f.text(after+1)
	switch first {
	case "=":
		return second != "="
	case ".":
		return mutator.MatchString(second)
	case "+", "-", "*", "|", "&":
		return second == "=" || (second == first && (first == "+" || first == "-"))
	default:
		return false
	}
}

// privateNames returns a name that no other file has, for each name that only private fields have in this one.
func (f *javaFile) privateNames(file string) map[string]string {
	var fields []field
	for _, c := range f.classes {
		fields = append(fields, c.fields...)
	}
	names := map[string]string{}
	for _, field := range fields {
		names[field.name] = field.name + " of " + file
	}
	for _, field := range fields {
		if !field.isPrivate {
			delete(names, field.name)
		}
	}
	return names
}

// hidePrivateFields binds those fields under their private names, so that a namesake in another file is no use of them.
// A mention keeps its plain name too, since it may be of such a namesake.
func (f *javaFile) hidePrivateFields(privateNames map[string]string) {
	privateSymbols := map[trace.Symbol]trace.Symbol{}
	for name, private := range privateNames {
		privateSymbols[trace.SymbolOf(name)] = trace.SymbolOf(private)
	}
	for i := range f.definitions {
		d := &f.definitions[i]
		for _, mention := range d.Mentions {
			if symbol, isPrivate := privateSymbols[mention.Name]; isPrivate {
				d.Mentions = append(d.Mentions, trace.Mention{Name: symbol, IsMember: true})
			}
		}
		isField := d.Form == trace.Assignment && !strings.HasSuffix(d.Name, enumConstants)
		for place, name := range d.Binds {
			if isField && privateNames[name] != "" {
				d.Binds[place] = privateNames[name]
			}
		}
	}
}
