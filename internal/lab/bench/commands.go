//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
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
	{"culprit", `cisave culprit -C "$PROJECT" --history "$NEW" --base "$ROOT" -- git diff --quiet "$ROOT"`},
	{"history export", `cisave history export --history "$STORE" "$NEW"`},
	{"history merge", `cisave history merge --history "$NEW" "$STORE"`},
	{"history prune", `cp -R "$STORE" "$NEW" && cisave history prune --history "$NEW" --runs 5`},
	{"lab features", `cisave-lab features "$DATA" --out "$NEW"`},
	{"lab train", `cisave-lab train "$DATA" --out "$NEW"`},
	{"lab eval --model", `cisave-lab eval "$DATA" --model default --out "$NEW"`},
	{"lab study", `cisave-lab study "$DATA" --folds 2 --out "$NEW"`},
	{"hub plan", `cisave-hub plan -f "$COMPONENTS"`},
	{"hub layer sign", `cisave-hub layer sign "$PROJECT/shop"`},
	{"hub layer capture", `cisave-hub layer capture "$PROJECT/shop" --base "$PROJECT/tests" --out "$NEW"`},
}

// commands times the commands that no other part does, on an input and on ten times as much.
func (b *bench) commands() {
	small := b.inputs(1)
	large := b.inputs(10)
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
	b.writeFile(components, componentChain(scale*10))

	return []string{
		"env", "PATH=" + b.dir + string(filepath.ListSeparator) + os.Getenv("PATH"), "NEW=" + b.path("new"),
		"PROJECT=" + project.dir, "ROOT=" + b.git(project.dir, "", "rev-list", "--max-parents=0", "HEAD"),
		"STORE=" + store, "PLAN=" + plan, "WATCHED=" + watched, "REPORT=" + report, "COMPONENTS=" + components,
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

// componentChain has components with three versions, each of which is built on the one before.
func componentChain(count int) string {
	var file strings.Builder
	for component := range count {
		fmt.Fprintf(&file, "[components.part%d]\nversions = ['1', '2', '3']\n", component)
		if component > 0 {
			fmt.Fprintf(&file, "requires = 'part%d'\n", component-1)
		}
	}
	return file.String()
}
