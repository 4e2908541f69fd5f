package evidencetest

// In the scenarios for JavaScript, the line "check CONDITION" stands for a test that is named after its file.

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/testenv"
)

var checkLine = regexp.MustCompile(`(?m)^check (.*)$`)

// nodeRunner is a runner on Node.js.
type nodeRunner struct {
	command, variables []string
	settings           files
	passLine, failLine string
	// needsImport means that the function `it` is no global.
	needsImport bool
}

var (
	jest = nodeRunner{
		command:   []string{"jest", "--runInBand", "--testRegex=\\.test\\.c?[jt]s$"},
		variables: []string{"NODE_OPTIONS=--experimental-vm-modules"},
		settings:  files{"jest.config.json": `{"transform": {}}`},
		passLine:  "^PASS ", failLine: "^FAIL ",
	}
	tsJest = nodeRunner{
		command: []string{"jest", "--runInBand"},
		settings: files{
			"package.json":     "{}",
			"jest.config.json": `{"preset": "ts-jest"}`,
			"tsconfig.json":    `{"compilerOptions": {"target": "es2020", "module": "commonjs", "types": ["jest"]}}`,
		},
		passLine: "^PASS ", failLine: "^FAIL ",
	}
	vitest = nodeRunner{
		command:  []string{"vitest", "run", "--globals", "--reporter=tap-flat"},
		passLine: "^ok ", failLine: "^not ok ",
	}
	mocha = nodeRunner{
		command:  []string{"mocha", "--reporter=tap", "--ignore=node_modules/**", "**/*.test.{js,cjs}"},
		passLine: "^ok ", failLine: "^not ok ",
	}
	// This runner reports a file that is left out as one that has passed, without any test in it.
	nodeTest = nodeRunner{
		command:  []string{"node", "--test", "--test-reporter=tap"},
		passLine: `^\s*ok \d+ - checks `, failLine: `^\s*not ok `, needsImport: true,
	}
)

// with returns the runner with more arguments.
func (r nodeRunner) with(args ...string) nodeRunner {
	r.command = slices.Concat(r.command, args)
	return r
}

func (r nodeRunner) expand(name, content string) string {
	const test = `it("checks %s", async () => { if (!($1)) throw new Error("wrong"); });`
	content = checkLine.ReplaceAllString(content, fmt.Sprintf(test, name))
	switch {
	case !r.needsImport || !strings.Contains(name, ".test."):
		return content
	case strings.HasSuffix(name, ".cjs"):
		return `const { it } = require("node:test");` + "\n" + content
	default:
		return `import { it } from "node:test";` + "\n" + content
	}
}

func (r nodeRunner) open(t *testing.T, project files, args []string) sandbox {
	t.Helper()
	if testing.Short() {
		t.Skip("starts Node.js")
	}
	testenv.Program(t, r.command[0])
	settings := together(files{"package.json": `{"type": "module"}`}, r.settings)
	s := newSandbox(t, together(settings, project), slices.Concat(r.command, args)...)
	s.readOutcomes = outcomesIn(r.passLine, r.failLine)
	s.linkPackages()
	return s.with(r.variables...).with("NO_COLOR=1")
}

// linkPackages gives the project the packages that are installed beside Jest.
func (s sandbox) linkPackages() {
	program := testenv.Must(filepath.EvalSymlinks(testenv.Program(s.t, "jest")))(s.t)
	before, _, _ := strings.Cut(program, "node_modules")
	testenv.Check(s.t, os.Symlink(filepath.Join(before, "node_modules"), filepath.Join(s.Dir, "node_modules")))
}

func (r nodeRunner) stage() stage {
	bystander := files{"spared_999.test.js": "check true\n"}
	return stage{open: r.open, expand: r.expand, bystander: bystander, bystanderID: otherBystanderID}
}

func TestJavaScript(t *testing.T) {
	for _, c := range []struct {
		name   string
		runner nodeRunner
		tables string
	}{
		{"Jest", jest, "functions loading commonjs jest"},
		{"Jest in workers", jest.with("--no-runInBand", "--maxWorkers=2"), "functions"},
		{"Jest with V8's coverage", jest.with("--coverage", "--coverageProvider=v8"), "few"},
		{"Jest with Babel's coverage", jest.with("--coverage"), "few"},
		{"ts-jest", tsJest, "typescript"},
		{"Vitest", vitest, "functions loading typescript vitest"},
		{"Vitest in threads, with coverage", vitest.with("--pool=threads", "--coverage"), "few"},
		{"Mocha", mocha, "functions shared"},
		{"Node.js", nodeTest, "functions loading commonjs"},
	} {
		t.Run(c.name, func(t *testing.T) {
			checkTogether(t, c.runner.stage(), readScenarios(t, tablesIn("javascript", c.tables)...))
		})
	}
}

func TestJavaScriptEditsThatNeedTheirOwnRepository(t *testing.T) {
	for table, r := range map[string]nodeRunner{"jest": jest, "ts-jest": tsJest, "vitest": vitest, "mocha": mocha} {
		t.Run(table, func(t *testing.T) { checkEachAlone(t, r.stage(), readScenarios(t, "javascript/alone-"+table)) })
	}
}
