// Package jvmtest runs a real Maven or Gradle on a small project, and checks which tests ran.
//
// The project has the test classes shop.ATest, shop.BTest and shop.UTest. Each test appends its letter to a log.
// The first two also use a class of the main code, so that a full run covers all of that.
package jvmtest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/cleanup"
	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/runnertest"
	"github.com/cisave/cisave/internal/testenv"
)

// Build is the project, with the command that builds it.
type Build struct {
	*runnertest.Project
	// Command holds the words with which each run starts.
	Command []string
	t       *testing.T
	runner  runner.Runner
	log     string
}

// NewBuild returns the project without a build file or a command. It makes the test parallel, and skips it with -short.
func NewBuild(t *testing.T, r runner.Runner) *Build {
	t.Helper()
	if testing.Short() {
		t.Skip("starts a slow program")
	}
	t.Parallel()

	project := runnertest.NewProject(t, runnertest.Files{
		"src/main/java/shop/A.java":     "package shop; class A {}",
		"src/main/java/shop/B.java":     "package shop; class B {}",
		"src/test/java/shop/ATest.java": TestClass("a", "A used = new A();"),
		"src/test/java/shop/BTest.java": TestClass("b", "B used = new B();"),
		"src/test/java/shop/UTest.java": TestClass("u", ""),
	})
	log := filepath.Join(t.TempDir(), "ran")
	project.Variables = append(project.Variables, "RAN="+log)
	return &Build{Project: project, t: t, runner: r, log: log}
}

// TestClass returns the source of the test class for a letter, with some more members.
func TestClass(letter, members string) string {
	const class = "package shop; public class %sTest { %s %s }"
	return fmt.Sprintf(class, strings.ToUpper(letter), TestMethod(letter), members)
}

// TestMethod returns the source of a JUnit 4 test that logs a letter.
func TestMethod(letter string) string {
	const method = `@org.junit.Test public void test() throws Exception {
		try (var log = new java.io.FileWriter(System.getenv("RAN"), true)) { log.write(%q); }
	}`
	return fmt.Sprintf(method, letter)
}

// Libraries returns the path of a Maven repository that has all that the builds need.
func Libraries(t *testing.T) string {
	t.Helper()
	const what = "a Maven repository filled by building internal/runner/maven/testdata/project"
	return testenv.Variable(t, "CISAVE_MAVEN_RELEASES", what)
}

// GradleHome returns a folder for Gradle's own files. The daemon that uses it is stopped when the test ends.
func GradleHome(t *testing.T, program string) string {
	// t.TempDir would fail the test, since the daemon writes here even as it stops.
	home := testenv.Must(cleanup.NewFolder())(t)
	t.Cleanup(func() {
		// The test's context has ended by now.
		ctx := context.WithoutCancel(t.Context())
		stop := exec.CommandContext(ctx, program, "--gradle-user-home", home.Path, "--stop")
		testenv.Check(t, stop.Run())
		home.Remove()
	})
	return home.Path
}

// Run is one run of the build, and what is expected of it.
type Run struct {
	Args []string
	// Skip has a letter for each test class to leave out.
	Skip string

	// Ran has a letter for each test that must run, in alphabetical order.
	Ran string
	// Failure, unless empty, is a part of the message with which the command must fail.
	Failure string
	// WhyWhole, unless empty, is a part of the reason why nothing may be left out.
	WhyWhole string
	// Incomplete is what the session must say after a run that passes.
	Incomplete bool
}

// Expect runs the build and checks what it did.
func (b *Build) Expect(want Run) (outcome runner.Outcome, output string) {
	b.t.Helper()
	selection := runner.Selection{RunUnknown: true}
	for _, letter := range strings.ToUpper(want.Skip) {
		selection.Skip = append(selection.Skip, fmt.Sprintf("shop/%cTest", letter))
	}
	session := b.Prepare(b.runner, selection, slices.Concat(b.Command, want.Args)...)
	outcome, output = b.Run(session)

	ran := b.Ran()
	passed := outcome.Code == 0
	if ran != want.Ran || passed != (want.Failure == "") || !strings.Contains(output, want.Failure) {
		b.t.Fatalf("ran %q and exited with %d, want %+v:\n%s\n%s", ran, outcome.Code, want, session.WhyWhole, output)
	}
	if !strings.Contains(session.WhyWhole, want.WhyWhole) || (want.WhyWhole != "" && session.LeavesOut) {
		b.t.Errorf("WhyWhole is %q and LeavesOut %v, want %+v", session.WhyWhole, session.LeavesOut, want)
	}
	if passed && (session.Incomplete != want.Incomplete || outcome.ReadError != nil) {
		b.t.Errorf("Incomplete is %v and the fault %v, want %+v", session.Incomplete, outcome.ReadError, want)
	}
	return outcome, output
}

// Ran returns the letters of the tests that have run since the last call, in alphabetical order.
func (b *Build) Ran() string {
	b.t.Helper()
	letters, _ := os.ReadFile(b.log) // If no test has run, there is no log.
	testenv.Check(b.t, os.RemoveAll(b.log))
	slices.Sort(letters)
	return string(letters)
}
