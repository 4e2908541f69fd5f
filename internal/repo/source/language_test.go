package source

import (
	"testing"
)

func TestEachLanguageIsFullyDefined(t *testing.T) {
	for language := range languageCount {
		defined := languages[language]
		if defined.name == "" || defined.scan == nil || defined.place == nil || defined.isTest == nil {
			t.Errorf("language %d lacks a required field", language)
		}
		if defined.syntax != nil && (defined.syntax.lineComment == "" || defined.syntax.skipString == nil) {
			t.Errorf("%s does not say what its comments and strings look like", language)
		}
		for _, extension := range defined.extensions {
			if got := LanguageOf("a" + extension); got != language {
				t.Errorf("%s claims %s, but such a file is taken for %s", language, extension, got)
			}
		}
	}
}

func TestLanguageOf(t *testing.T) {
	for file, want := range map[string]Language{
		"a/b.go":                  Go,
		"A.JAVA":                  Java,
		"a.kt":                    OtherJVM,
		"a.d.ts":                  JavaScript,
		"a.rs":                    PlainCode,
		"a.unheard-of":            NotCode,
		"Makefile":                NotCode,
		"vendor.go":               Go,
		"vendor/a/b.go":           NotCode,
		"web/node_modules/a/b.js": NotCode,
	} {
		if got := LanguageOf(file); got != want {
			t.Errorf("%s is %s, want %s", file, got, want)
		}
	}
}

func TestGoImportPath(t *testing.T) {
	modules := Modules{"go.mod": "x.org/m", "tool/go.mod": "x.org/tool/v2", "web/package.json": "web"}
	for folder, want := range map[string]string{
		".":       "x.org/m",
		".hidden": "x.org/m/.hidden",
		"web":     "x.org/m/web",
		"tool":    "x.org/tool/v2",
		"tool/a":  "x.org/tool/v2/a",
	} {
		if got := modules.GoImportPath(folder); got != want {
			t.Errorf("%s is imported as %q, want %q", folder, got, want)
		}
	}
	if got := (Modules{}).GoImportPath("a"); got != "" {
		t.Errorf("a folder in no module is imported as %q", got)
	}
}
