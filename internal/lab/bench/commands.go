//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/hub/api"
)

// timedCommand is a line for the shell, in which the programs are on the PATH.
type timedCommand struct{ name, line string }

// These have no peer. Each line starts from the same state every time, and gets the variables that [bench.inputs] sets.
var otherCommands = []timedCommand{
	{"status", `cisave status --history "$STORE"`},
	{"status --out", `cisave status --history "$STORE" --out "$NEW"`},
	{"doctor", `cisave doctor -C "$PROJECT" --history "$STORE" --suite bench`},
	{"list", `cisave list exclude -C "$PROJECT" --plan "$PLAN" --runner pytest`},
	{"record", `cisave record -C "$PROJECT" --history "$NEW" --status passed --full "$REPORT"`},
	{"try", `cisave try -C "$PROJECT" --history "$NEW" -- cat shop/part0/item0.py`},
	{"explain", `cisave explain -C "$PROJECT" --history "$WATCHED" shop/part0/item0.py`},
	{"culprit", `cisave culprit -C "$PROJECT" --history "$NEW" --base "$BASE" -- git diff --quiet "$BASE"`},
	{"history export", `cisave history export --history "$STORE" "$NEW"`},
	{"history merge", `cisave history merge --history "$NEW" "$STORE"`},
	{"history prune", `cp -R "$STORE" "$NEW" && cisave history prune --history "$NEW" --runs 5`},
	{"lab features", `cisave-lab features "$DATA" --out "$NEW"`},
	{"lab train", `cisave-lab train "$DATA" --out "$NEW"`},
	{"lab eval --model", `cisave-lab eval "$DATA" --model default --out "$NEW"`},
	{"lab study", `cisave-lab study "$DATA" --folds 2 --out "$NEW"`},
	{"hub plan", `cisave-hub plan -f "$COMPONENTS"`},
	{"hub test", `cisave-hub test "$LAST" -f "$COMPONENTS" --again --work "$NEW"`},
	{"hub users", `cisave-hub users "$FIRST@1"`},
	{"hub coverage", `cisave-hub coverage "$PROVIDER" "$COVERAGE" --user shop --source "$PROJECT" --strip /`},
	{"hub affected", `cd "$PROJECT" && cisave-hub affected "$PROVIDER"`},
	{"hub layer sign", `cisave-hub layer sign "$PROJECT/shop"`},
	{"hub layer capture", `cisave-hub layer capture "$PROJECT/shop" --base "$PROJECT/tests" --out "$NEW"`},
}

// commands times the commands that no other part does, on an input and on ten times as much.
func (b *bench) commands() {
	address, token, stop := b.serveHub()
	defer stop()
	withHub := []string{"env", "CISAVE_HUB=" + address, api.TokenVariable + "=" + token}
	small := slices.Concat(withHub, b.inputs(1))
	large := slices.Concat(withHub, b.inputs(10))
	for _, command := range otherCommands {
		script := `rm -rf "$NEW" && ` + command.line
		medians := b.alternate(append(small, script), append(large, script))
		b.compareGrowth(command.name, medians[0], medians[1])
	}
}

// inputs returns the start of a command that runs a script on synthetic inputs, all of which grow with the scale.
func (b *bench) inputs(scale int) []string {
	project := b.project(scale * b.sized(700))
	// Only the number of tests grows in the store. With the number of runs too, it would be a hundred times as large.
	store := b.store(project, b.sized(100), 1)
	named := func(name string) string { return fmt.Sprint(name, "-", scale) }

	plan := b.path(named("plan"))
	b.measure(append(b.decideCommand(project, store), "--out", plan)...)
	watched := b.generate(named("watched"), func(dir string) {
		b.measure(b.cisave, "run", "-C", project.dir, "--history", dir, "--", "cat", modulePath(0))
	})
	report := b.path(named("report") + ".xml")
	b.writeFile(report, junitReport(project))
	components := b.path(named("components"))
	chainLength := scale * max(b.sized(10), 2)
	b.writeFile(components, componentChain(chainLength))
	coverage := b.path(named("coverage") + ".info")
	b.writeFile(coverage, lcovReport(project))
	suspects := strings.Fields(b.git(project.dir, "", "rev-list", fmt.Sprint("--max-count=", scale*50), "HEAD"))
	if b.err != nil {
		return nil
	}

	return []string{
		"env", "PATH=" + b.dir + string(filepath.ListSeparator) + os.Getenv("PATH"), "NEW=" + b.path("new"),
		"PROJECT=" + project.dir, "BASE=" + suspects[len(suspects)-1],
		"STORE=" + store, "PLAN=" + plan, "WATCHED=" + watched, "REPORT=" + report, "COMPONENTS=" + components,
		"FIRST=" + componentName(0, chainLength), "LAST=" + componentName(chainLength-1, chainLength),
		"PROVIDER=" + named("provider"), "COVERAGE=" + coverage,
		"DATA=" + string(b.dataset(scale*b.sized(150))), "sh", "-c",
	}
}

// junitReport has ten passing cases for each of a project's test files.
func junitReport(project project) string {
	var report strings.Builder
	report.WriteString("<testsuite>\n")
	for test := range 10 * project.tests {
		fmt.Fprintf(&report, `<testcase name="test_%d" file="%s" time="0.1"/>`+"\n", test, testPath(test/10))
	}
	return report.String() + "</testsuite>\n"
}

// lcovReport has one line of one module for each of a project's test files.
func lcovReport(project project) string {
	var report strings.Builder
	for test := range project.tests {
		fmt.Fprintf(&report, "TN:test_%d\nSF:/%s\nDA:1,1\nend_of_record\n", test, modulePath(test))
	}
	return report.String()
}

// componentChain has components with three versions, each of which is built on the one before.
func componentChain(count int) string {
	var file strings.Builder
	file.WriteString("[platform]\ncompiler = 'echo none'\n")
	for component := range count {
		fmt.Fprintf(&file, "[components.%s]\nversions = ['1', '2', '3']\n", componentName(component, count))
		file.WriteString("build = 'true'\ntest = 'true'\n")
		if component > 0 {
			fmt.Fprintf(&file, "requires = '%s'\n", componentName(component-1, count))
		}
	}
	return file.String()
}

// componentName keeps chains of different lengths apart on the hub.
func componentName(component, count int) string { return fmt.Sprintf("part%dof%d", component, count) }
