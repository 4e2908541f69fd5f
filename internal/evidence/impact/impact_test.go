package impact_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/cli/ci"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/repo/gittest"
)

type files = gittest.Files

// Each project has a test of a, and a test of b, which does not use a unless a case makes it.
var (
	golang = files{
		"go.mod": "module m\n", "a/a.go": "package a\n", "a/a_test.go": "package a\n", "b/b.go": "package b\n", "b/b_test.go": "package b\n", "README.md": "",
	}
	python = files{"a.py": "", "b.py": "", "tests/test_a.py": "import a\n", "tests/test_b.py": "import b\n", "README.md": ""}
	script = files{"package.json": `{"dependencies": {"@x/y": "1"}}`, "src/a.js": "", "src/b.js": "", "a.test.js": "require('./src/a')", "b.test.js": "require('./src/b')"}
	ruby   = files{"lib/a.rb": "", "lib/b.rb": "", "spec/a_spec.rb": "require 'a'\n", "spec/b_spec.rb": "require 'b'\n"}
	java   = files{
		"src/main/java/p/A.java": "package p; class A {}", "src/main/java/p/B.java": "package p; class B {}",
		"src/test/java/p/ATest.java": "package p; class ATest { A a; }", "src/test/java/p/BTest.java": "package p; class BTest { B b; }",
	}
)

const javaA, javaB = "src/main/java/p/A.java", "src/main/java/p/B.java"

// Trap 10, and each way in which a test can use a file without importing it.
func TestSelection(t *testing.T) {
	const onlyA, onlyB, both, neither = "a", "b", "ab", ""
	for name, c := range map[string]struct {
		project, with files
		change, want  string
	}{
		"go":                         {golang, nil, "a/a.go", onlyA},
		"go document":                {golang, nil, "README.md", neither},
		"go embedded file":           {golang, files{"a/a.go": "package a\n//go:embed *.md\nvar f embed.FS", "a/x.md": ""}, "a/x.md", onlyA},
		"go embedded file, imported": {golang, files{"a/a.go": "package a\n//go:embed x\nvar f embed.FS", "a/x/y": "", "b/b.go": "package b\nimport \"m/a\""}, "a/x/y", both},
		"go testdata":                {golang, files{"a/testdata/x.txt": ""}, "a/testdata/x.txt", onlyA},
		"go testdata of another":     {golang, files{"a/testdata/x.txt": "", "b/b_test.go": "package b\nvar d = \"../a\""}, "a/testdata/x.txt", both},
		"go data elsewhere":          {golang, files{"data/x.json": "", "a/a_test.go": "package a\nvar f = \"x.json\""}, "data/x.json", both},
		"go test builds a program":   {golang, files{"b/b_test.go": "package b\nimport \"os/exec\""}, "a/a.go", both},
		"go helper walks the tree":   {golang, files{"b/b.go": "package b\nimport \"testing\"\nvar _ = filepath.WalkDir"}, "README.md", onlyB},
		"go product starts programs": {golang, files{"b/b.go": "package b\nimport \"os/exec\""}, "a/a.go", onlyA},
		"go assembly":                {golang, files{"a/a.s": ""}, "a/a.s", both},

		"python":                   {python, nil, "a.py", onlyA},
		"python conftest":          {python, files{"tests/conftest.py": "import a"}, "a.py", both},
		"python plug-in":           {python, files{"tests/conftest.py": "pytest_plugins = [\n 'plug',\n]", "plug.py": "import a"}, "a.py", both},
		"python plug-in by option": {python, files{"pytest.ini": "[pytest]\naddopts = -p plug", "plug.py": "import a"}, "a.py", both},
		"python entry point":       {python, files{"pyproject.toml": "[project.entry-points.pytest11]\nx = 'a'"}, "a.py", both},
		"python project's name":    {python, files{"pyproject.toml": "[project]\nname = 'a'"}, "a.py", onlyA},
		"python computed import":   {python, files{"b.py": "importlib.import_module(name)"}, "a.py", both},
		"python fixed import":      {python, files{"b.py": "importlib.import_module('json')"}, "a.py", onlyA},
		"python loader, document":  {python, files{"b.py": "__import__(name)"}, "README.md", neither},
		"python script by name":    {python, files{"b.py": "open('a.py')"}, "a.py", both},
		"python subprocess":        {python, files{"tests/test_b.py": "import subprocess"}, "a.py", both},
		"python shared data":       {python, files{"tests/cases.json": "", "tests/test_a.py": "open('cases.json')"}, "tests/cases.json", both},
		"python serves a script":   {python, files{"app.js": ""}, "app.js", both},

		"python entry point in a string":   {python, files{"b.py": "serve('a:app')"}, "a.py", both},
		"python loader by another name":    {python, files{"b.py": "load = importlib.import_module"}, "a.py", both},
		"python doctest in a test":         {python, files{"tests/test_b.py": "'>>> import a'"}, "a.py", both},
		"python hook in another folder":    {python, files{"x/conftest.py": "import a\ndef pytest_configure(config): pass"}, "a.py", both},
		"python document by computed name": {python, files{"b.py": "open(f'{name}.md')"}, "README.md", onlyB},

		"javascript package by its folder": {script, files{"b.test.js": "require('.')"}, "src/a.js", both},
		"javascript component":             {script, files{"src/C.vue": "", "src/b.js": "require('./C')"}, "src/a.js", both},
		"javascript platform file":         {script, files{"src/c.ios.js": "require('./a')", "src/b.js": "require('./c')"}, "src/a.js", both},
		"javascript environment":           {script, files{"b.test.js": "/** @jest-environment ./env.js */"}, "src/a.js", both},
		"javascript":                       {script, files{"src/b.js": "require('fs'); require('@x/y/z'); import 'node:os'"}, "src/a.js", onlyA},
		"javascript computed require":      {script, files{"src/b.js": "require(dir + name)"}, "src/a.js", both},
		"javascript alias":                 {script, files{"src/b.js": "import x from '#core'"}, "src/a.js", both},
		"javascript set-up file":           {script, files{"jest.config.js": "module.exports = {setupFiles: ['<rootDir>/init.js']}", "init.js": "require('./src/a')"}, "src/a.js", both},
		"javascript set-up, in JSON":       {script, files{"package.json": `{"jest": {"globalSetup": "./src/a"}}`}, "src/a.js", both},
		"javascript main file":             {script, files{"package.json": `{"main": "./src/a.js"}`}, "src/a.js", onlyA},
		"javascript mock":                  {script, files{"src/__mocks__/b.js": "require('../a')"}, "src/a.js", both},
		"javascript snapshot":              {script, files{"__snapshots__/a.test.js.snap": ""}, "__snapshots__/a.test.js.snap", both},

		"ruby":                  {ruby, nil, "lib/a.rb", onlyA},
		"ruby constant by name": {ruby, files{"lib/b.rb": "Object.const_get(name)"}, "lib/a.rb", both},
		"ruby autoloading":      {ruby, files{"lib/b.rb": "Zeitwerk::Loader.for_gem.setup"}, "lib/a.rb", both},
		"ruby Rails, by .rspec": {ruby, files{".rspec": "--require rails_helper", "spec/rails_helper.rb": "Rails.application.initialize!"}, "lib/a.rb", both},
		"ruby computed require": {ruby, files{"lib/b.rb": `require "plugins/#{name}"`}, "lib/a.rb", both},
		"ruby joined path":      {ruby, files{"lib/b.rb": `require File.join(__dir__, "plugins", name)`}, "lib/a.rb", both},
		"ruby fixed path":       {ruby, files{"lib/b.rb": `require File.expand_path("c", __dir__) unless defined?(x)`}, "lib/a.rb", onlyA},
		"ruby shared examples":  {ruby, files{"spec/a_spec.rb": "require 'a'\nRSpec.shared_examples 'x' do\nend\n"}, "lib/a.rb", both},

		"java":                  {java, files{javaB: `package p; class B { Object c = Charset.forName(name); }`}, javaA, onlyA},
		"java reflection":       {java, files{javaB: "package p; class B { Object c = Class.forName(name); }"}, javaA, both},
		"java service provider": {java, files{"src/main/resources/META-INF/services/java.sql.Driver": "p.A\n"}, javaA, both},
		"java injection":        {java, files{javaB: "package p; import org.springframework.stereotype.Service; class B {}"}, javaA, both},
		"java main class":       {java, files{"pom.xml": "<mainClass>p.A</mainClass>"}, javaA, onlyA},
		"java resource":         {java, files{"src/main/resources/x.txt": ""}, "src/main/resources/x.txt", both},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			all := maps.Clone(c.project)
			maps.Copy(all, c.with)
			var got []string
			for _, test := range planAfter(t, all, files{c.change: all[c.change] + "\nchanged\n"}).Tests {
				if name := strings.ToLower(test.File); test.Run {
					got = append(got, map[bool]string{true: "b", false: "a"}[strings.Contains(name, "b_") || strings.Contains(name, "b.") || strings.Contains(name, "btest")])
				}
			}
			slices.Sort(got)
			if strings.Join(got, "") != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

// planAfter lifts the guards, which would otherwise hide a gap in the selection.
func planAfter(t *testing.T, project, change files) job.Plan {
	t.Helper()
	r := gittest.New(t)
	r.Commit("Start", project)
	r.Write(change)
	result := clitest.Runner{Program: ci.Command}.OK(t, "decide", "-C", r.Dir, "--base=HEAD", "--no-guards", "--threshold=0", "--format=json")
	plan := clitest.Decode[job.Plan](t, result.Stdout)
	if len(plan.Tests) != 2 || plan.Doubt {
		t.Fatalf("got %+v", plan)
	}
	return plan
}

func TestAffectedGoCodeWithoutTestsIsCompiled(t *testing.T) {
	project := maps.Clone(golang)
	project["cmd/uses/main.go"], project["cmd/other/main.go"] = "package main\nimport \"m/a\"", "package main\n"
	if plan := planAfter(t, project, files{"a/a.go": gittest.Deleted}); !slices.Equal(plan.Compile, []string{"cmd/uses"}) || !plan.Tests[0].Run || plan.Tests[1].Run {
		t.Errorf("got %+v", plan)
	}
}

func TestRemovingAHookAffectsEveryTest(t *testing.T) {
	project := maps.Clone(python)
	project["x/conftest.py"] = "def pytest_collection_modifyitems(items): pass"
	if plan := planAfter(t, project, files{"x/conftest.py": ""}); !plan.Full {
		t.Errorf("got %+v", plan)
	}
}

func TestSettingsThatTheCommandNamesAreRead(t *testing.T) {
	r := gittest.New(t)
	r.Write(script)
	r.Commit("Start", files{"config/unit.json": `{"setupFiles": ["./init.js"]}`, "init.js": "require('./src/a')"})
	r.Write(files{"src/a.js": "changed"})
	result := clitest.Runner{Program: ci.Command}.OK(t, "run", "-C", r.Dir, "--base=HEAD", "--no-guards", "--threshold=0", "--", "echo", "--config", "config/unit.json")
	if !strings.Contains(result.Stderr, `loads "init.js" for every test`) {
		t.Error(result.Stderr)
	}
}
