package source

import (
	"slices"
	"strings"
)

var (
	typeKeywords    = wordSet("class interface enum record trait object")
	testAnnotations = wordSet("Test ParameterizedTest RepeatedTest TestFactory Theory")
)

// scanJava links by qualified type names. A bare name may belong to the file's
// own package or to any imported with a wildcard, so it is needed from each.
func (f *Facts) scanJava(tokens []token) {
	tokens = slices.DeleteFunc(tokens, func(t token) bool { return t.kind == newline })
	var ownPackage string
	var wildcards []string
	mentioned := map[string]bool{}
	annotated := false
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		switch {
		case t.kind == literal:
			// Class.forName("a.b.C"), and the like.
			if name := t.unquoted(); len(name) < 200 && !strings.Contains(name, " ") {
				f.needJavaType(name)
			}
		case t.kind != word:
		case t.text == "package" && ownPackage == "":
			ownPackage, i = dottedName(tokens, i+1)
		case typeKeywords[t.text] && !at(tokens, i-1).is(".") && isCapitalised(at(tokens, i+1)):
			f.provide(spaceJavaType, ownPackage+"."+tokens[i+1].text)
			f.declare(tokens[i+1].text)
		case t.text == "void" && at(tokens, i+2).is("(") && (annotated || strings.HasPrefix(tokens[i+1].text, "test")):
			if !annotated {
				f.TestCases++
			}
			f.declare(tokens[i+1].text)
			annotated = false
		case at(tokens, i-1).is("@") && testAnnotations[t.text]:
			f.TestCases++
			annotated = true
		default:
			if isCapitalised(t) {
				mentioned[t.text] = true
			}
			if at(tokens, i+1).is(".") {
				var name string
				name, i = dottedName(tokens, i)
				f.needJavaType(name)
				if at(tokens, i+1).is(".") && at(tokens, i+2).is("*") {
					wildcards = append(wildcards, name)
				}
			}
		}
	}
	for _, scope := range append(wildcards, ownPackage) {
		for name := range mentioned {
			f.need(spaceJavaType, scope+"."+name)
		}
	}
}

// needJavaType needs a.b.C out of a name such as a.b.C.Inner.member.
func (f *Facts) needJavaType(name string) {
	for i := 1; i+1 < len(name); i++ {
		if name[i] == '.' && isUpper(name[i+1]) {
			simple, _, _ := strings.Cut(name[i+1:], ".")
			f.need(spaceJavaType, name[:i+1+len(simple)])
			return
		}
	}
}

// dottedName reads a.b.c from tokens[i] on, and returns the index of its last word.
func dottedName(tokens []token, i int) (name string, last int) {
	var joined strings.Builder
	joined.WriteString(at(tokens, i).text)
	for ; at(tokens, i+1).is(".") && at(tokens, i+2).kind == word; i += 2 {
		joined.WriteString(".")
		joined.WriteString(tokens[i+2].text)
	}
	return joined.String(), i
}

func isUpper(c byte) bool        { return c >= 'A' && c <= 'Z' }
func isCapitalised(t token) bool { return t.kind == word && isUpper(t.text[0]) }
