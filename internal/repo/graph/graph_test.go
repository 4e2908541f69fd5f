package graph

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/source"
)

// tree maps paths to contents.
type tree map[string]string

func newFile(name, content string) *File {
	scanner, _ := source.ScannerFor(name)
	return NewFile(name, scanner.Scan([]byte(content)))
}

func (files tree) graph() *Graph {
	g := New()
	for name, content := range files {
		g.Set(name, newFile(name, content))
	}
	return g
}

func formatReach(reach []datasets.Reach) string {
	var parts []string
	for _, r := range reach {
		parts = append(parts, fmt.Sprint(r.Test.Path, ":", r.Distance))
	}
	return strings.Join(parts, " ")
}

var reachCases = map[string]struct {
	files tree
	// want maps a changed path to the tests that reach it, and their distances.
	want map[string]string
}{
	"java": {
		files: tree{
			"src/main/a/Core.java":   "package a; public class Core { public static class Inner {} }",
			"src/main/a/Same.java":   "package a; class Same { Core core; }",
			"src/main/b/Core.java":   "package b; public class Core {}",
			"src/main/c/Unused.java": "package c; public class Unused {} // Same",
			"src/test/a/SameTest.java": `package a;
				class SameTest { Same s; String f = "/data/users.json"; /* c.Unused */ }`,
			"src/test/d/StarTest.java": "package d;\nimport a.*;\nclass StarTest { Core c; }",
			"src/test/d/NestTest.java": "package d;\nimport static a.Core.Inner.X;\nclass NestTest { b.Core other; }",
			"src/test/data/users.json": "{}",
		},
		want: map[string]string{
			"src/main/a/Core.java": "src/test/a/SameTest.java:2 src/test/d/NestTest.java:1 " +
				"src/test/d/StarTest.java:1",
			"src/main/b/Core.java":     "src/test/d/NestTest.java:1",
			"src/main/c/Unused.java":   "",
			"src/test/data/users.json": "src/test/a/SameTest.java:1",
		},
	},
	"ruby": {
		files: tree{
			"lib/shop.rb":             "require 'shop/cart'\nmodule Shop; end",
			"lib/shop/cart.rb":        "require_relative '../tax'\nmodule Shop; class Cart; end; end",
			"lib/tax.rb":              "RATE = 1",
			"lib/shop/unused.rb":      "module Shop; end",
			"app/models/line_item.rb": "class LineItem; end",
			"spec/support/macros.rb":  "",
			"spec/spec_helper.rb": `Dir["#{File.dirname(__FILE__)}/support/**/*.rb"].each { |f| require f }
				require "#{a}/#{b}"`,
			"spec/support/README.md":      "",
			"spec/whole_spec.rb":          "require File.expand_path('../../lib/shop', __FILE__)",
			"test/orders_test.rb":         "LineItem.new",
			"features/buy.feature":        "Scenario: a",
			"features/steps/buy_steps.rb": "require 'tax'",
		},
		want: map[string]string{
			"lib/tax.rb":              "features/buy.feature:2 spec/whole_spec.rb:3",
			"lib/shop/unused.rb":      "",
			"app/models/line_item.rb": "test/orders_test.rb:1",
			"spec/support/macros.rb":  "spec/whole_spec.rb:2",
			"spec/support/README.md":  "",
		},
	},
	"go": {
		files: tree{
			"go.mod":            "module x.org/m\n",
			"root.go":           "package m\n//go:embed help/*.md\nvar help string",
			"help/a.md":         "",
			"README.md":         "",
			"a/a.go":            "package a",
			"a/b.go":            "package a",
			"a/a_test.go":       "package a",
			"a/testdata/in.txt": "",
			"c/c.go":            "package c\nimport (\n_ \"x.org/m/a\"\n\"x.org/m\"\n\"x.org/tool/v2/p\"\n)",
			"c/c_test.go":       "package c_test",
			"lonely/a/a.go":     "package a",
			"sub/go.mod":        "module x.org/tool/v2\n",
			"sub/p/p.go":        "package p",
		},
		want: map[string]string{
			"a/b.go":            "a/a_test.go:1 c/c_test.go:2",
			"a/a_test.go":       "a/a_test.go:0",
			"a/testdata/in.txt": "a/a_test.go:1",
			"help/a.md":         "c/c_test.go:3",
			"sub/p/p.go":        "c/c_test.go:2",
			"lonely/a/a.go":     "",
			"README.md":         "",
		},
	},
	"python": {
		files: tree{
			"src/shop/__init__.py":     "",
			"src/shop/tax.py":          "",
			"src/shop/unused.py":       "",
			"src/shop/late.py":         "",
			"src/shop/web/__init__.py": "",
			"src/shop/web/form.py":     "",
			"src/shop/web/view.py": "from ..tax import rate\n" +
				"from . import (\n  other as o,\n  form,\n)\n" +
				"# import shop.unused",
			"tests/conftest.py":   "",
			"tests/test_view.py":  "import os, shop.web.view as v\nraise X from None",
			"tests/test_patch.py": "patch('shop.late.now')\nopen('README.md')",
			"README.md":           "",
		},
		want: map[string]string{
			"src/shop/tax.py":      "tests/test_view.py:2",
			"src/shop/web/form.py": "tests/test_view.py:2",
			"src/shop/__init__.py": "tests/test_patch.py:1 tests/test_view.py:1",
			"src/shop/late.py":     "tests/test_patch.py:1",
			"tests/conftest.py":    "tests/test_patch.py:1 tests/test_view.py:1",
			"src/shop/unused.py":   "",
			"README.md":            "tests/test_patch.py:1",
		},
	},
	"javascript": {
		files: tree{
			"package.json":      `{"name": "app"}`,
			"README.md":         "",
			"src/tax.ts":        "",
			"src/util/index.js": "",
			"src/unused.ts":     "",
			"src/ui/button.tsx": "",
			"src/cart.ts": `import { r } from './tax.js'
				const u = require('./util'), v = require('../package.json')
				// import './unused'`,
			"src/cart.test.ts": `import {
					a
				} from '../src/cart'
				import b from '@/ui/button'
				await import('@org/kit/sub')`,
			"kit/package.json": `{"name": "@org/kit"}`,
			"kit/lib/main.js":  "",
		},
		want: map[string]string{
			"src/tax.ts":        "src/cart.test.ts:2",
			"src/util/index.js": "src/cart.test.ts:2",
			"src/ui/button.tsx": "src/cart.test.ts:1",
			"kit/lib/main.js":   "src/cart.test.ts:1",
			"src/unused.ts":     "",
			"README.md":         "",
		},
	},
}

func TestReach(t *testing.T) {
	for name, c := range reachCases {
		t.Run(name, func(t *testing.T) {
			g := c.files.graph()
			for path, want := range c.want {
				edited := Changed{Path: path, Previous: g.Set(path, newFile(path, c.files[path]))}
				got := formatReach(g.Reach([]Changed{edited}))
				if got != want || g.UsedByTests([]Changed{edited})[path] != (want != "") {
					t.Errorf("editing %s reaches %q, want %q", path, got, want)
				}
				// A deleted file breaks its users; a deleted test is no longer one.
				deleted := Changed{Path: path, Previous: g.Set(path, nil)}
				if got := formatReach(g.Reach([]Changed{deleted})); got != strings.TrimPrefix(want, path+":0") {
					t.Errorf("deleting %s reaches %q, want %q", path, got, want)
				}
				g.Set(path, deleted.Previous)
			}
		})
	}
}

func TestDroppedImportCutsTheLink(t *testing.T) {
	g := tree{"a.py": "x = 1\n", "test_a.py": "import a\ndef test_a(): pass\n"}.graph()
	g.Set("test_a.py", newFile("test_a.py", "def test_a(): pass\n"))
	if got := g.Reach([]Changed{{Path: "a.py"}}); len(got) != 0 {
		t.Errorf("a.py is still reached by %s", formatReach(got))
	}
	want := datasets.ProjectSize{SourceLines: 1, TestLines: 1, TestFiles: 1, TestCases: 1}
	if got := g.Size(); got != want {
		t.Errorf("size %+v, want %+v", got, want)
	}
}
