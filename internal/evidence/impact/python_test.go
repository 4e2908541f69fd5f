package impact_test

import "testing"

var pythonProject = files{
	"a.py":            "",
	"b.py":            "",
	"tests/test_a.py": "import a\n",
	"tests/test_b.py": "import b\n",
	"README.md":       "",
}

func TestPythonSelection(t *testing.T) {
	checkSelections(t, pythonProject, []selectionCase{
		{name: "plain import", change: "a.py", want: onlyA},
		{
			name:   "conftest",
			with:   files{"tests/conftest.py": "import a"},
			change: "a.py",
			want:   both,
		},
		{
			name:   "plug-in",
			with:   files{"tests/conftest.py": "pytest_plugins = [\n 'plug',\n]", "plug.py": "import a"},
			change: "a.py",
			want:   both,
		},
		{
			name:   "plug-in by option",
			with:   files{"pytest.ini": "[pytest]\naddopts = -p plug", "plug.py": "import a"},
			change: "a.py",
			want:   both,
		},
		{
			name:   "entry point",
			with:   files{"pyproject.toml": "[project.entry-points.pytest11]\nx = 'a'"},
			change: "a.py",
			want:   both,
		},
		{
			name:   "project's name",
			with:   files{"pyproject.toml": "[project]\nname = 'a'"},
			change: "a.py",
			want:   onlyA,
		},
		{
			name:   "computed import",
			with:   files{"b.py": "importlib.import_module(name)"},
			change: "a.py",
			want:   both,
		},
		{
			name:   "fixed import",
			with:   files{"b.py": "importlib.import_module('json')"},
			change: "a.py",
			want:   onlyA,
		},
		{
			name:   "loader, document",
			with:   files{"b.py": "__import__(name)"},
			change: "README.md",
			want:   neither,
		},
		{
			name:   "script by name",
			with:   files{"b.py": "open('a.py')"},
			change: "a.py",
			want:   both,
		},
		{
			name:   "subprocess",
			with:   files{"tests/test_b.py": "import subprocess"},
			change: "a.py",
			want:   both,
		},
		{
			name:   "shared data",
			with:   files{"tests/cases.json": "", "tests/test_a.py": "open('cases.json')"},
			change: "tests/cases.json",
			want:   both,
		},
		{
			name:   "serves a script",
			with:   files{"app.js": ""},
			change: "app.js",
			want:   both,
		},
		{
			name:   "entry point in a string",
			with:   files{"b.py": "serve('a:app')"},
			change: "a.py",
			want:   both,
		},
		{
			name:   "loader by another name",
			with:   files{"b.py": "load = importlib.import_module"},
			change: "a.py",
			want:   both,
		},
		{
			name:   "doctest in a test",
			with:   files{"tests/test_b.py": "'>>> import a'"},
			change: "a.py",
			want:   both,
		},
		{
			name:   "hook in another folder",
			with:   files{"x/conftest.py": "import a\ndef pytest_configure(config): pass"},
			change: "a.py",
			want:   both,
		},
		{
			name:   "document by computed name",
			with:   files{"b.py": "open(f'{name}.md')"},
			change: "README.md",
			want:   onlyB,
		},
	})
}

func TestRemovingAHookAffectsEveryTest(t *testing.T) {
	project := merged(pythonProject, files{"x/conftest.py": "def pytest_collection_modifyitems(items): pass"})
	plan := planAfter(t, project, files{"x/conftest.py": ""})
	if !plan.Full {
		t.Errorf("got %+v", plan)
	}
}
