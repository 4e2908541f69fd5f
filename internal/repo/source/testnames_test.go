package source

import (
	"testing"
)

func TestOnlyGoTestsAreLeftOutByFolder(t *testing.T) {
	for file, want := range map[string]string{
		"a/b_test.go":        "a/",
		"b_test.go":          "./",
		"vendor/a/b_test.go": "vendor/a/",
		"a/b.go":             "a/b.go",
		"a/b_test.py":        "a/b_test.py",
		"a/":                 "a/",
	} {
		if got := TestUnit(file); got != want {
			t.Errorf("the unit of %s is %q, want %q", file, got, want)
		}
	}
}

func TestIsSubtest(t *testing.T) {
	for _, c := range []struct {
		file, name string
		want       bool
	}{
		{"a_test.go", "TestA/empty", true},
		{"a_test.go", "TestA", false},
		{"test_a.py", "test_a[x/y]", false},
		{"", "TestA/empty", false},
	} {
		if got := IsSubtest(c.file, c.name); got != c.want {
			t.Errorf("IsSubtest(%q, %q) = %t", c.file, c.name, got)
		}
	}
}

func TestLoggedPath(t *testing.T) {
	for name, want := range map[string]string{
		"./spec/a_spec.rb:12":     "./spec/a_spec.rb",
		"tests/test_a.py::test_b": "tests/test_a.py",
		"src/a.test.tsx":          "src/a.test.tsx",
		"data.json":               "",
		"org.golf.CartTest":       "",
	} {
		if got := LoggedPath(name); got != want {
			t.Errorf("the path in %q is %q, want %q", name, got, want)
		}
	}
}
