package workspace

import (
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/history"
)

func traitsOf(folder, command string) Traits {
	setting := []Trait{nameTrait(""), {Name: "its folder", Value: folder}}
	return Traits{Setting: setting, Command: strings.Fields(command)}
}

func TestANewSuiteIsComparedWithTheNearestKnownOne(t *testing.T) {
	known := []history.Suite{
		{Label: "jest", Traits: traitsOf("web", "npx jest").String()},
		{Label: "pytest", Traits: traitsOf(".", "pytest -q tests").String()},
		{Label: "go test", Traits: traitsOf(".", "go test -ldflags=-X=main.sha=1a2b ./...").String()},
	}
	for _, test := range []struct{ folder, command, want string }{
		{".", "pytest -q tests/", `"pytest", which differs in a trailing slash in argument 2; if they run`},
		{".", "pytest tests", `"pytest", which differs in having 2 arguments, not 1`},
		{".", "pytest tests -q", `"pytest", which differs in the order`},
		{"web", "npx jest --reporters=hunter2", `"jest", which differs in --reporters;`},
		{"web", "npx jest hunter2 -phunter2", `"jest", which differs in argument 2, argument 3;`},
		{"app", "npx jest", `"jest", which differs in its folder`},
		{".", "go test -ldflags=-X=main.sha=hunter2 ./...", `"go test", which differs in the value of -ldflags;`},
		{"web", "", `"jest", which belongs to a command`},
	} {
		got := traitsOf(test.folder, test.command).Nearest(known)
		if !strings.Contains(got, test.want) || strings.Contains(got, "hunter2") {
			t.Errorf("%q gives %q, want %q", test.command, got, test.want)
		}
	}
	if got := traitsOf(".", "pytest").Nearest(nil); got != "" {
		t.Errorf("the first suite gives %q", got)
	}
}

func TestNoTwoSettingsAreStoredUnderOneName(t *testing.T) {
	w := &Workspace{Options: Options{Getenv: func(string) string { return "" }}}
	seen := map[string]string{}
	for _, trait := range append(w.Traits().Setting, VariableTraits(w.Getenv)...) {
		if other, isTaken := seen[shortDigest(trait.Name)]; isTaken {
			t.Errorf("%q and %q have the same digest", trait.Name, other)
		}
		seen[shortDigest(trait.Name)] = trait.Name
	}
}

func TestACommandsNameHasNoWordThatCouldBeASecret(t *testing.T) {
	for command, want := range map[string]string{
		"python -m pytest -q --token hunter2": "pytest",
		"npx jest traits_test.go":             "jest traits_test.go",
		"go test -count=1 ./...":              "go test ./...",
		"npm run test:unit -- hunter2":        "npm run test:unit",
		"make check TOKEN=hunter2":            "make check",
		"/opt/ci/run.sh password":             "run.sh",
		"sh /etc/passwd":                      "sh",
	} {
		if got := NameCommand(strings.Fields(command), "."); got != want {
			t.Errorf("%q is named %q, want %q", command, got, want)
		}
	}
}
