package source

import (
	"strings"
	"testing"

	"github.com/cisave/cisave/datasets"
)

func TestEditBetween(t *testing.T) {
	const (
		content    = datasets.Content
		comments   = datasets.Comments
		formatting = datasets.Formatting
		version    = datasets.Version
	)
	pom := func(body string) string {
		return `<?xml version="1.0" encoding="ISO-8859-1"?><project>` + body + "</project>"
	}
	// In each text, «old|new» marks the edit.
	for _, c := range []struct {
		file, text string
		want       datasets.Edit
	}{
		{"A.java", "class A { /* «a|b» */ int x; // «|c»\n}", comments},
		{"A.java", "class A {«|\n\t»int x«=| = »1;«|\r\n»}", formatting},
		{"A.java", `class A { String u = "http://«a|b»"; }`, content},
		{"A.java", `class A { String u = "/* «a|b» */"; }`, content},
		{"A.java", `class A { String u = "a« |  »b"; }`, content},
		{"A.java", `class A { char q = '"'; String u = "//«a|b»"; }`, content},
		{"A.java", "class A { String u = \"\"\"\n // «a|b»\n\"\"\"; }", content},
		{"A.java", "class A { int x = a +« |»+b; }", content},
		{"A.java", `class A { // \u000a int «a|b»;` + "\n}", content},
		{"A.java", "class A { «|// »int x;\n}", content},
		{"A.groovy", "class A { // «a|b»\n}", content},

		{"a.go", "package a\n// «a|b»\nfunc F() {}\n", comments},
		{"a.go", "package a\nvar x«=| = »1\n", formatting},
		{"a.go", "//go:build «linux|windows»\n\npackage a\n", content},
		{"a.go", "package a\nvar s = `\\`\nvar t = `\n// «a|b»\n`\n", content},
		{"a.go", "package a\nfunc F() { return«\n| »G() }\n", content},
		{"a.go", "package a\n// int «a|b»;\nimport \"C\"\n", content},
		{"a_test.go", "package a\nfunc Example() {\n// Output: «1|2»\n}\n", content},

		{"a.py", "x = 1  # «a|b»\n«|  # more\n»y = 2\n", comments},
		{"a.py", "x«=| = »f(1,«|\n      »2)\n«|\n»", formatting},
		{"a.py", "if x:\n    a()\n«    |»b()\n", content},
		{"a.py", "x = '# «a|b»'\n", content},
		{"a.py", "'''\n>>> 1 # «a|b»\n'''\n", content},
		{"a.py", "x = f\"{d[\"#«a|b»\"]}\"\n", content},
		{"a.py", "x = f()  # type: «int|str»\n", content},
		{"a.py", "#!/usr/bin/«python2|python3»\n", content},

		{"a.rb", "# «a|b»\n=begin\n«c|d»\n=end\nx = a / b # «e|f»\n", comments},
		{"a.rb", "def a\n«|  »b(1,«| »2)\nend\n", formatting},
		{"a.rb", "x = \"#{«a|b»}\"\n", content},
		{"a.rb", "x = \"#{h[\"#«a|b»\"]}\"\n", content},
		{"a.rb", "x = <<~SQL\n  # «a|b»\nSQL\n", content},
		{"a.rb", "f(<<A, <<'B')\nA\n# «a|b»\nB\n", content},
		{"a.rb", "x = <<A\nit's\nA\n# «a|b»\n", comments},
		{"a.rb", "x =~ /#«a|b»/\n", content},
		{"a.rb", "x.split /#«a|b»/\n", content},
		{"a.rb", "x = %w[[] #«a|b»]\n", content},
		{"a.rb", "x = ?# + «a|b»\n", content},
		{"a.rb", "foo -«| »1\n", content},
		{"a.rb", "# frozen_string_literal: «true|false»\n", content},
		{"a.rb", "puts DATA.read\n__END__\n# «a|b»\n", content},
		{"a.rb", "a\n«|# note\n»  .b\n", comments},

		{"a.js", "const a = b / c; // «a|b»\n", comments},
		{"a.ts", "f(a,«|\n  »b)«| »;\n", formatting},
		{"a.js", "return«\n| »x\n", content},
		{"a.js", "x = /[/]\\// + «a|b»\n", content},
		{"a.js", "if (x) /a\\//.test(«a|b»)\n", content},
		{"a.js", "x = `${`//«a|b»`}`\n", content},
		{"a.jsx", "x = <a>http://«a|b»</a>\n", content},
		{"a.ts", "«// @ts-ignore\n|»f(1)\n", content},

		{"pom.xml", pom("<version>«1.0|1.1-SNAPSHOT»</version><scm><tag>«v1|HEAD»</tag></scm>"), version},
		{"pom.xml", pom("<parent><groupId>us</groupId><version>«1|2»</version></parent>"), version},
		{"pom.xml", pom("<groupId>us</groupId><parent><groupId>x</groupId><version>«1|2»</version></parent>"), content},
		{"pom.xml", pom("<dependencies><dependency><version>«1|2»</version></dependency></dependencies>"), content},
		{"package.json", `{"version": "«1.0.0|1.0.1»", "dependencies": {"a": "1"}}`, version},
		{"package.json", `{"version": "1.0.0", "dependencies": {"version": "«1|2»"}}`, content},
		{"build.gradle", "version = '«1.0|1.1»'\n", version},
		{"build.gradle", "kotlin {\n  version = '«1.0|1.1»'\n}\n", content},
		{"gradle.properties", "guavaVersion=«1|2»\n", content},
		{"pyproject.toml", "[project]\nname = \"a\"\nversion = \"«1|2»\"\n", version},
		{"Cargo.toml", "[package]\nname = \"a\"\n[dependencies.b]\nversion = \"«1|2»\"\n", content},
		{"lib/a/version.rb", "module A\n  VERSION = '«1.0|2.0.rc1»'\nend\n", version},
		{"a/__init__.py", "__version__ = '«1|2»'\nLIMIT = «1|2»\n", content},
		{"VERSION", "«1.0|1.1»\n", version},
		{"config.yml", "a: 1 # «a|b»\n", content},
	} {
		before, after := sides(c.text)
		if got := EditBetween(scan(c.file, before), scan(c.file, after)); got != c.want {
			t.Errorf("%s %q: edit %d, want %d", c.file, c.text, got, c.want)
		}
	}
}

// sides returns a text before and after the edits that are marked in it.
func sides(text string) (before, after string) {
	for {
		same, rest, found := strings.Cut(text, "«")
		before += same
		after += same
		if !found {
			return before, after
		}
		edit, rest, _ := strings.Cut(rest, "»")
		old, replacement, _ := strings.Cut(edit, "|")
		before += old
		after += replacement
		text = rest
	}
}
