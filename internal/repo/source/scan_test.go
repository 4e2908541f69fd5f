package source

import (
	"strings"
	"testing"
)

func scan(file, content string) *Facts {
	scanner, _ := ScannerFor(file)
	return scanner.ScanToCompare([]byte(content))
}

func TestCountsLinesAndCases(t *testing.T) {
	const javaTests = `// c
class A {

@Test public void a() {}
public void testB() {}
@Test void testC() {}
void d() {}
}`
	for _, c := range []struct {
		file, text   string
		lines, cases int
	}{
		{"A.java", javaTests, 6, 3},
		{"a.rb", "describe A do\n  # c\n  it 'a' do end\n  it { x }\n  def test_b; end\nend\n", 5, 3},
		{"a.py", "def test_a():\n    pass\n\ndef helper(): pass\n", 3, 1},
		{"a.go", "package a\nfunc TestA(t *T) {}\nfunc helper() {}\n", 3, 1},
		{"a.js", "it('a', f)\ntest('b', f)\nre.test(x)\n", 3, 2},
		{"a.feature", "Feature: a\n\nScenario: b\nScenario Outline: c\n", 3, 2},
	} {
		facts := scan(c.file, c.text)
		if facts.CodeLines != c.lines || facts.TestCases != c.cases {
			t.Errorf("%s: %d lines and %d cases, want %d and %d",
				c.file, facts.CodeLines, facts.TestCases, c.lines, c.cases)
		}
	}
}

func TestAManifestIsReadByItsName(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"go.mod", "// module x.org/old\nmodule x.org/m // why\n\ngo 1.26\n", "x.org/m"},
		{"sub/go.mod", "module \"x.org/quoted\"\r\n", "x.org/quoted"},
		{"go.mod", "go 1.26\n", ""},
		{"go.mod", `{"name": "json"}`, ""},
		{"package.json", "\ufeff" + `{"name": "@org/kit"}`, "@org/kit"},
		{"package.json", "module x.org/m\n", ""},
		{"other.json", `{"name": "kit"}`, ""},
	} {
		if got := scan(c.file, c.text).Module; got != c.want {
			t.Errorf("%s with %q declares %q, want %q", c.file, c.text, got, c.want)
		}
	}
}

// FuzzScan checks that no text panics a scanner, and that the lexer loses none of it.
func FuzzScan(f *testing.F) {
	for _, text := range []string{
		"", "\"", "'\\", "/*", "`${", "%w", "x = %", "%é", "<<A\n", "=begin", "\"#{",
		"from .", "import", "void", "package", "class A::", "$", "?", "Dir[", "@Test void",
	} {
		f.Add(text)
	}
	files := []string{"pom.xml", "package.json", "go.mod"}
	for _, language := range languages {
		if len(language.extensions) > 0 {
			files = append(files, "a"+language.extensions[0])
		}
	}

	f.Fuzz(func(t *testing.T, text string) {
		for _, file := range files {
			LinksOf(file, scan(file, text), true)
		}
		for _, language := range languages {
			if language.syntax == nil {
				continue
			}
			var joined strings.Builder
			for _, token := range newLexer(language.syntax, pooled, text).appendTokens(nil) {
				joined.WriteString(token.space + token.text)
			}
			if joined.String() != text {
				t.Fatalf("%s: the tokens of %q spell %q", language.name, text, joined.String())
			}
		}
	})
}
