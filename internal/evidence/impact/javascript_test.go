package impact_test

import (
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/repo/gittest"
)

var javaScriptProject = files{
	"package.json": `{"dependencies": {"@x/y": "1"}}`,
	"src/a.js":     "",
	"src/b.js":     "",
	"a.test.js":    "require('./src/a')",
	"b.test.js":    "require('./src/b')",
}

func TestJavaScriptSelection(t *testing.T) {
	checkSelections(t, javaScriptProject, []selectionCase{
		{
			name:   "package by its folder",
			with:   files{"b.test.js": "require('.')"},
			change: "src/a.js",
			want:   both,
		},
		{
			name:   "component",
			with:   files{"src/C.vue": "", "src/b.js": "require('./C')"},
			change: "src/a.js",
			want:   both,
		},
		{
			name:   "platform file",
			with:   files{"src/c.ios.js": "require('./a')", "src/b.js": "require('./c')"},
			change: "src/a.js",
			want:   both,
		},
		{
			name:   "environment",
			with:   files{"b.test.js": "/** @jest-environment ./env.js */"},
			change: "src/a.js",
			want:   both,
		},
		{
			name:   "plain import",
			with:   files{"src/b.js": "require('fs'); require('@x/y/z'); import 'node:os'"},
			change: "src/a.js",
			want:   onlyA,
		},
		{
			name:   "computed require",
			with:   files{"src/b.js": "require(dir + name)"},
			change: "src/a.js",
			want:   both,
		},
		{
			name:   "alias",
			with:   files{"src/b.js": "import x from '#core'"},
			change: "src/a.js",
			want:   both,
		},
		{
			name: "set-up file",
			with: files{
				"jest.config.js": "module.exports = {setupFiles: ['<rootDir>/init.js']}",
				"init.js":        "require('./src/a')",
			},
			change: "src/a.js",
			want:   both,
		},
		{
			name:   "set-up, in JSON",
			with:   files{"package.json": `{"jest": {"globalSetup": "./src/a"}}`},
			change: "src/a.js",
			want:   both,
		},
		{
			name:   "main file",
			with:   files{"package.json": `{"main": "./src/a.js"}`},
			change: "src/a.js",
			want:   onlyA,
		},
		{
			name:   "mock",
			with:   files{"src/__mocks__/b.js": "require('../a')"},
			change: "src/a.js",
			want:   both,
		},
		{
			name:   "snapshot",
			with:   files{"__snapshots__/a.test.js.snap": ""},
			change: "__snapshots__/a.test.js.snap",
			want:   both,
		},
	})
}

func TestSettingsThatTheCommandNamesAreRead(t *testing.T) {
	r := gittest.New(t)
	r.Write(javaScriptProject)
	r.Commit("Start", files{"config/unit.json": `{"setupFiles": ["./init.js"]}`, "init.js": "require('./src/a')"})
	r.Write(files{"src/a.js": "changed"})
	result := cisave.OK(t, "run", "-C", r.Dir, "--base=HEAD", "--no-guards", "--threshold=0",
		"--", "echo", "--config", "config/unit.json")
	if !strings.Contains(result.Stderr, `loads "init.js" for every test`) {
		t.Error(result.Stderr)
	}
}
