package maven

// These tests run the real Maven, with plug-ins as their authors released them.

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/jvm/jvmtest"
	"github.com/cisave/cisave/internal/runner/runnertest"
	"github.com/cisave/cisave/internal/testenv"
)

func basePom(t *testing.T) string {
	return string(testenv.Must(os.ReadFile("testdata/project/pom.xml"))(t))
}

func newBuild(t *testing.T) *jvmtest.Build {
	build := jvmtest.NewBuild(t, Runner)
	build.Command = []string{testenv.Program(t, "mvn"), "--offline", "-Dmaven.repo.local=" + jvmtest.Libraries(t)}
	build.Variables = append(build.Variables, "MAVEN_OPTS=-XX:TieredStopAtLevel=1")
	build.Write(runnertest.Files{"pom.xml": basePom(t)})
	return build
}

// newParentBuild returns a build whose pom is the parent of the modules "one" and "two", which the test must write.
func newParentBuild(t *testing.T) *jvmtest.Build {
	const modules = "<packaging>pom</packaging><modules><module>one</module><module>two</module></modules>"
	build := newBuild(t)
	build.Write(runnertest.Files{"pom.xml": strings.Replace(basePom(t), "<properties>", modules+"<properties>", 1)})
	return build
}

// childPom returns a pom whose parent is in the given folder.
func childPom(name, parent, parentFolder, content string) string {
	const pom = `<project><modelVersion>4.0.0</modelVersion><artifactId>%s</artifactId>
		<parent><groupId>example</groupId><artifactId>%s</artifactId><version>1</version>
		<relativePath>%s</relativePath></parent>%s</project>`
	return fmt.Sprintf(pom, name, parent, parentFolder, content)
}

// surefireSettings returns the part of a pom that configures Surefire.
func surefireSettings(configuration string) string {
	return "<build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><configuration>" +
		configuration + "</configuration></plugin></plugins></build>"
}

// withNestedTest returns a test class for a letter, with a nested one for another.
func withNestedTest(outer, nested string) string {
	return jvmtest.TestClass(outer, "public static class InnerTest {"+jvmtest.TestMethod(nested)+"}")
}

func TestMavenRunsNestedClassesJustWhereItWouldAlone(t *testing.T) {
	build := newParentBuild(t)
	const profile = "<packaging>pom</packaging><profiles><profile><id>nested</id>%s</profile></profiles>"
	excludes := surefireSettings("<excludes><exclude>**/SlowTest.java</exclude></excludes>")
	company := childPom("company", "shop", "../"+filepath.Base(build.Dir), fmt.Sprintf(profile, excludes))
	// Both folders are the test's temporary ones, which lie side by side.
	outside := filepath.Base(filepath.Dir(testenv.WriteFile(t, "pom.xml", company)))
	slowTest := "package shop; public class SlowTest {" + jvmtest.TestMethod("s") + "}"
	build.Write(runnertest.Files{
		"one/pom.xml":                          childPom("one", "company", "../../"+outside, ""),
		"one/src/test/java/shop/ATest.java":    withNestedTest("a", "n"),
		"one/src/test/java/shop/BTest.java":    withNestedTest("b", "x"),
		"one/src/test/java/shop/SlowTest.java": slowTest,
		"two/pom.xml":                          childPom("two", "shop", "..", ""),
		"two/src/test/java/shop/CTest.java":    withNestedTest("c", "y"),
	})

	build.Expect(jvmtest.Run{Args: []string{"test", "-Pnested"}, Ran: "abcnx"})
	build.Expect(jvmtest.Run{Args: []string{"test", "-Pnested"}, Skip: "b", Ran: "acn"})
	build.Expect(jvmtest.Run{Args: []string{"test"}, Skip: "b", Ran: "acs"})

	// `cisave list` cannot know the command's profiles, so its lines must never drop a nested class.
	lines := runner.Exclude(Runner, runner.Process{}, runner.Selection{Skip: []string{"shop/CTest"}})
	list := testenv.WriteFile(t, "excludes.txt", strings.Join(lines, "\n"))
	args := []string{"test", "-Pnested", "-pl=one", "-Dsurefire.excludesFile=" + list}
	build.Expect(jvmtest.Run{Args: args, Ran: "abnx"})
}

func TestMavenFailsForNoTestsJustWhenItWouldAlone(t *testing.T) {
	build := newParentBuild(t)
	strict := surefireSettings("<failIfNoTests>true</failIfNoTests>")
	build.Write(runnertest.Files{
		"one/pom.xml":                       childPom("one", "shop", "..", ""),
		"one/src/test/java/shop/ATest.java": withNestedTest("a", "x"),
		"two/pom.xml":                       childPom("two", "shop", "..", strict),
		"two/src/test/java/shop/BTest.java": withNestedTest("b", "y"),
	})
	build.Expect(jvmtest.Run{Args: []string{"test"}, Skip: "ab", Ran: "b"})
	allStrict := []string{"test", "-DfailIfNoTests"}
	build.Expect(jvmtest.Run{Args: allStrict, Skip: "ab", Ran: "ab", WhyWhole: "failIfNoTests"})

	build.Write(runnertest.Files{"two/src/test/java/shop/BTest.java": "package shop; public class BTest {}"})
	build.Expect(jvmtest.Run{Args: []string{"test"}, Skip: "ab", Failure: "No tests were executed"})
}

func TestOldSurefireLeavesTestsOut(t *testing.T) {
	build := newBuild(t)
	build.Write(runnertest.Files{"src/test/java/shop/ATest.java": withNestedTest("a", "n")})
	for _, version := range []string{"2.12.4", "2.18.1"} {
		build.Expect(jvmtest.Run{Args: []string{"test", "-Dsurefire.version=" + version}, Skip: "b", Ran: "au"})
	}
}

func TestMavenRunsWholeForACoverageThreshold(t *testing.T) {
	build := newBuild(t)
	verify := []string{"verify", "-Pcoverage"}
	build.Expect(jvmtest.Run{Args: verify, Skip: "b", Ran: "abu", WhyWhole: "jacoco-maven-plugin:check"})
	// This command ends before the phase that checks coverage.
	build.Expect(jvmtest.Run{Args: []string{"test", "-Pcoverage"}, Skip: "b", Ran: "au"})

	build.Write(runnertest.Files{"src/main/java/shop/Untested.java": "package shop; class Untested {}"})
	build.Expect(jvmtest.Run{Args: verify, Skip: "b", Ran: "abu", Failure: "Coverage checks have not"})
}

func TestMavenKeepsTheUsersExtensions(t *testing.T) {
	build := newBuild(t)
	build.Write(runnertest.Files{".mvn/jvm.config": "-Dmaven.ext.class.path=own.jar"})
	build.Expect(jvmtest.Run{Args: []string{"test"}, Skip: "b", Ran: "abu", WhyWhole: "maven.ext.class.path"})
}

func TestMavenWithoutTestsIsNoFullRun(t *testing.T) {
	build := newBuild(t)
	// This leaves reports behind, which the later runs must not take for their own.
	build.Expect(jvmtest.Run{Args: []string{"test"}, Ran: "abu"})
	build.Expect(jvmtest.Run{Args: []string{"test", "-DskipTests"}, Skip: "b", Incomplete: true})

	outcome, _ := build.Expect(jvmtest.Run{Args: []string{"compile"}, Incomplete: true})
	if len(outcome.Report.Tests) > 0 {
		t.Errorf("got %+v", outcome.Report.Tests)
	}
}
