//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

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
	releases := b.path(named("releases"))
	b.writeFile(releases, releasesOfChain(chainLength))
	layer := b.path(named("layer"))
	captured := b.measure(b.path("cisave-hub"), "layer", "capture", filepath.Join(project.dir, "shop"), "--out", layer)
	model := b.generate(named("model"), func(path string) {
		b.measure(b.lab, "fit", filepath.Join(b.table(b.sized(20_000)), "train.parquet"), "--validation", "0",
			"--label", "y", "--learner", "boost", "--trees", fmt.Sprint(scale*b.sized(100)), "--out", path)
	})
	filledHub := b.generate(named("hub"), func(dir string) {
		hub := b.serveHub(dir)
		defer hub.stop()
		b.measure(append(hub.variables(), b.cisave, "history", "merge", store)...)
	})
	passingProject := b.passingProject()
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
		"RELEASES=" + releases, "LAYER=" + layer, "DIGEST=" + strings.TrimSpace(captured.stdout),
		"MODEL=" + model, "FILLED_HUB=" + filledHub,
		"PASSING=" + passingProject, "PYTHON=" + b.python, fmt.Sprint("FAULTS=", max(scale/b.shrink, 1)),
		"DATA=" + string(b.dataset(scale*b.sized(150))), "sh", "-c",
	}
}

// passingProject returns a repository with one module, and one test that really passes.
func (b *bench) passingProject() string {
	const test = "from item import add_1\n\n\ndef test_add():\n    assert add_1(1) == 2\n"
	var module strings.Builder
	for number := range 20 {
		fmt.Fprintf(&module, "def add_%d(value):\n    return value + %d\n\n\n", number, number)
	}
	return b.generate("passing", func(dir string) {
		b.check(os.MkdirAll(dir, 0o777))
		b.git(dir, "", "init", "--quiet", "--initial-branch=main")
		b.commitFile(dir, ".gitignore", "__pycache__\n")
		b.commitFile(dir, "item.py", module.String())
		b.commitFile(dir, "test_item.py", test)
	})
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

// releasesOfChain is a history for [componentChain], in which only the first component has a release after the start.
func releasesOfChain(count int) string {
	var file strings.Builder
	fmt.Fprintf(&file, "testers = ['%s']\n", componentName(count-1, count))
	file.WriteString("start = 2023-01-01\nmegabytes_per_second = 4\n[inputs]\n")
	for input := range strings.FieldsSeq("graph testers releases times sizes bandwidth") {
		fmt.Fprintf(&file, "%s = 'invented'\n", input)
	}
	for component := range count {
		lastYear := 2022
		if component == 0 {
			lastYear = 2023
		}
		fmt.Fprintf(&file, "[components.%s]\n", componentName(component, count))
		file.WriteString("build_seconds = 10\ntest_seconds = 5\nmegabytes = 1\n")
		fmt.Fprintf(&file, "released = {1 = 2020-06-01, 2 = 2021-06-01, 3 = %d-06-01}\n", lastYear)
	}
	return file.String()
}

// componentName keeps chains of different lengths apart on the hub.
func componentName(component, count int) string { return fmt.Sprintf("part%dof%d", component, count) }
