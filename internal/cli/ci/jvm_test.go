package ci

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/runners"
	"github.com/cisave/cisave/internal/testenv"
)

// jvmJob runs Maven or Gradle with selections that the test makes itself, which spares it a run for a base.
type jvmJob struct{ runnerJob }

func newJVMJob(t *testing.T, newProject func(*testing.T) project) jvmJob {
	t.Helper()
	if testing.Short() {
		t.Skip("starts a slow program")
	}
	t.Parallel()
	return jvmJob{newRunnerJob(t, newProject(t))}
}

// jvmRun is a run of the job's command, and what is expected of it.
type jvmRun struct {
	args []string
	// skip has a letter for each test class to leave out, and ran one for each test that must run, in sorted order.
	skip, ran string
	// failure, unless empty, is a part of the message with which the command must fail.
	failure string
	// whole, unless empty, is a part of the reason why nothing may be left out.
	whole      string
	incomplete bool
}

func (j jvmJob) expect(want jvmRun) (outcome runner.Outcome, output string) {
	j.t.Helper()
	selection := runner.Selection{Unknown: true}
	for _, letter := range want.skip {
		selection.Skip = append(selection.Skip, j.path("shop/<X>Test", string(letter)))
	}
	var printed strings.Builder
	root := testenv.Must(filepath.EvalSymlinks(j.Dir))(j.t)
	process := runner.Process{Root: root, Dir: root, Variables: j.Environment(), Stdout: &printed, Stderr: &printed}
	session := runner.Prepare(j.t.Context(), runners.Detect(j.command), slices.Concat(j.command, want.args), selection, process, nil)
	defer session.Close()
	outcome = testenv.Must(session.Run(j.t.Context()))(j.t)
	output = printed.String()

	ran := sorted(j.ran())
	passed := outcome.Code == 0
	if ran != want.ran || passed != (want.failure == "") || !strings.Contains(output, want.failure) {
		j.t.Fatalf("ran %q and exited with %d, want %+v:\n%s\n%s", ran, outcome.Code, want, session.WhyWhole, output)
	}
	if !strings.Contains(session.WhyWhole, want.whole) || (want.whole != "" && session.LeavesOut) {
		j.t.Errorf("whole is %q and LeavesOut %v, want %+v", session.WhyWhole, session.LeavesOut, want)
	}
	if passed && (session.Incomplete != want.incomplete || outcome.ReadError != nil) {
		j.t.Errorf("incomplete is %v and the fault %v, want %+v", session.Incomplete, outcome.ReadError, want)
	}
	return outcome, output
}

// loggingTest returns a test method that logs a letter.
func loggingTest(letter string) string {
	return `@org.junit.Test public void test() throws Exception {
		try (var log = new java.io.FileWriter(System.getenv("RAN"), true)) { log.write("` + letter + `"); } }`
}

// withNestedTest returns a test class for a letter, with a nested one for another.
func withNestedTest(outer, nested string) string {
	const class = "package shop; public class %sTest { %s public static class InnerTest { %s } }"
	return fmt.Sprintf(class, strings.ToUpper(outer), loggingTest(outer), loggingTest(nested))
}

func releasedLibraries(t *testing.T) string {
	return testenv.Variable(t, "CISAVE_MAVEN_RELEASES", "a Maven repository filled by building testdata/maven")
}

// releasedMavenProject uses plug-ins as their authors released them, where Debian has one version of each.
func releasedMavenProject(t *testing.T) project {
	pom := string(testenv.Must(os.ReadFile("testdata/maven/pom.xml"))(t))
	command := []string{testenv.Program(t, "mvn"), "--offline", "-Dmaven.repo.local=" + releasedLibraries(t)}
	p := javaProject(files{"pom.xml": pom}, command)
	p.variables = []string{"MAVEN_OPTS=-XX:TieredStopAtLevel=1"}
	return p
}

// surefireBuild returns the part of a pom that configures Surefire.
func surefireBuild(configuration string) string {
	return "<build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><configuration>" +
		configuration + "</configuration></plugin></plugins></build>"
}

// childPom returns a pom whose parent is in the given folder.
func childPom(name, parent, parentFolder, content string) string {
	const pom = `<project><modelVersion>4.0.0</modelVersion><artifactId>%s</artifactId>
		<parent><groupId>example</groupId><artifactId>%s</artifactId><version>1</version>
		<relativePath>%s</relativePath></parent>%s</project>`
	return fmt.Sprintf(pom, name, parent, parentFolder, content)
}

// makeParent turns the project into the parent of two modules.
func (j jvmJob) makeParent() {
	const modules = "<packaging>pom</packaging><modules><module>one</module><module>two</module></modules>"
	pom := strings.Replace(j.files["pom.xml"], "<properties>", modules+"<properties>", 1)
	j.Write(files{"pom.xml": pom})
}

func TestMavenRunsNestedClassesJustWhereItWouldAlone(t *testing.T) {
	j := newJVMJob(t, releasedMavenProject)
	j.makeParent()
	const profile = "<packaging>pom</packaging><profiles><profile><id>nested</id>%s</profile></profiles>"
	excludes := surefireBuild("<excludes><exclude>**/SlowTest.java</exclude></excludes>")
	company := childPom("company", "shop", "../"+filepath.Base(j.Dir), fmt.Sprintf(profile, excludes))
	// Both folders are the test's temporary ones, which lie side by side.
	outside := filepath.Base(filepath.Dir(testenv.WriteFile(t, "pom.xml", company)))
	j.Write(files{
		"one/pom.xml":                          childPom("one", "company", "../../"+outside, ""),
		"one/src/test/java/shop/ATest.java":    withNestedTest("a", "n"),
		"one/src/test/java/shop/BTest.java":    withNestedTest("b", "x"),
		"one/src/test/java/shop/SlowTest.java": "package shop; public class SlowTest {" + loggingTest("s") + "}",
		"two/pom.xml":                          childPom("two", "shop", "..", ""),
		"two/src/test/java/shop/CTest.java":    withNestedTest("c", "y"),
	})
	j.expect(jvmRun{args: []string{"test", "-Pnested"}, ran: "abcnx"})
	j.expect(jvmRun{args: []string{"test", "-Pnested"}, skip: "b", ran: "acn"})
	j.expect(jvmRun{args: []string{"test"}, skip: "b", ran: "acs"})

	// `cisave list` cannot know the command's profiles, so its lines must never drop a nested class.
	maven := runners.Detect(j.command)
	lines := runner.Exclude(maven, runner.Process{}, runner.Selection{Skip: []string{"shop/CTest"}})
	list := testenv.WriteFile(t, "excludes.txt", strings.Join(lines, "\n"))
	j.expect(jvmRun{args: []string{"test", "-Pnested", "-pl=one", "-Dsurefire.excludesFile=" + list}, ran: "abnx"})
}

func TestMavenFailsForNoTestsJustWhenItWouldAlone(t *testing.T) {
	j := newJVMJob(t, releasedMavenProject)
	j.makeParent()
	strict := surefireBuild("<failIfNoTests>true</failIfNoTests>")
	j.Write(files{
		"one/pom.xml":                       childPom("one", "shop", "..", ""),
		"one/src/test/java/shop/ATest.java": withNestedTest("a", "x"),
		"two/pom.xml":                       childPom("two", "shop", "..", strict),
		"two/src/test/java/shop/BTest.java": withNestedTest("b", "y"),
	})
	j.expect(jvmRun{args: []string{"test"}, skip: "ab", ran: "b"})
	j.expect(jvmRun{args: []string{"test", "-DfailIfNoTests"}, skip: "ab", ran: "ab", whole: "failIfNoTests"})
	j.Write(files{"two/src/test/java/shop/BTest.java": "package shop; public class BTest {}"})
	j.expect(jvmRun{args: []string{"test"}, skip: "ab", failure: "No tests were executed"})
}

func TestOldSurefireLeavesTestsOut(t *testing.T) {
	j := newJVMJob(t, releasedMavenProject)
	j.Write(files{"src/test/java/shop/ATest.java": withNestedTest("a", "n")})
	for _, version := range []string{"2.12.4", "2.18.1"} {
		j.expect(jvmRun{args: []string{"test", "-Dsurefire.version=" + version}, skip: "b", ran: "au"})
	}
}

func TestMavenRunsWholeForACoverageThreshold(t *testing.T) {
	j := newJVMJob(t, releasedMavenProject)
	verify := []string{"verify", "-Pcoverage"}
	j.expect(jvmRun{args: verify, skip: "b", ran: "abu", whole: "jacoco-maven-plugin:check"})
	// This command ends before the phase that checks coverage.
	j.expect(jvmRun{args: []string{"test", "-Pcoverage"}, skip: "b", ran: "au"})
	j.Write(files{"src/main/java/shop/Untested.java": "package shop; class Untested {}"})
	j.expect(jvmRun{args: verify, skip: "b", ran: "abu", failure: "Coverage checks have not"})
}

func TestMavenKeepsTheUsersExtensions(t *testing.T) {
	j := newJVMJob(t, releasedMavenProject)
	j.Write(files{".mvn/jvm.config": "-Dmaven.ext.class.path=own.jar"})
	j.expect(jvmRun{args: []string{"test"}, skip: "b", ran: "abu", whole: "maven.ext.class.path"})
}

func TestMavenWithoutTestsIsNoFullRun(t *testing.T) {
	j := newJVMJob(t, releasedMavenProject)
	// This leaves reports behind, which the later runs must not take for their own.
	j.expect(jvmRun{args: []string{"test"}, ran: "abu"})
	j.expect(jvmRun{args: []string{"test", "-DskipTests"}, skip: "b", incomplete: true})
	j.run("", true, nil, "compile")
	if record := j.lastRecord(); record.Action != infer.Partial || record.Results.Tests != 0 {
		t.Errorf("got %+v", record.Run)
	}
}

// cachingGradleProject uses every cache that Gradle has.
func cachingGradleProject(t *testing.T) project {
	const script = `plugins { id 'java'; id 'jacoco' }
		repositories { maven { url = uri('%s') } }
		dependencies { testImplementation 'junit:junit:4.13.2' }
		jacoco.toolVersion = '0.8.13'
		jacocoTestCoverageVerification.violationRules.rule { limit { counter = 'CLASS'; minimum = 1 } }
		`
	p := gradleProject(t)
	p.files["build.gradle"] = fmt.Sprintf(script, releasedLibraries(t))
	p.files["gradle.properties"] = "org.gradle.jvmargs=-XX:TieredStopAtLevel=1"
	p.command = []string{p.command[0], "--build-cache", "--configuration-cache"}
	return p
}

// oldGradleProject uses a version whose configuration cache does not notice the files that a script reads.
func oldGradleProject(t *testing.T) project {
	gradle := testenv.Variable(t, "CISAVE_OLD_GRADLE", "the program of Gradle 7.4")
	p := cachingGradleProject(t)
	p.command[0] = gradle
	t.Cleanup(func() {
		stop := exec.Command(gradle, "--stop") //nolint:noctx // The test's context has ended by now.
		stop.Env = append(os.Environ(), p.variables...)
		testenv.Check(t, stop.Run())
	})
	return p
}

// The checks share one daemon, which is slow to start.
func TestGradle(t *testing.T) {
	j := newJVMJob(t, cachingGradleProject)
	j.checkGradleCaches()
	j.checkGradleWithoutTests()
	j.checkGradleCoverage()
	j.checkGradleFindsTests()
}

func TestOldGradle(t *testing.T) {
	newJVMJob(t, oldGradleProject).checkGradleCaches()
}

func (j jvmJob) checkGradleCaches() {
	test := []string{"test"}
	j.expect(jvmRun{args: test, skip: "b", ran: "au"})
	_, output := j.expect(jvmRun{args: test, skip: "a", ran: "bu"})
	if !strings.Contains(output, "Reusing configuration cache") {
		j.t.Errorf("the build was configured again:\n%s", output)
	}
	j.exec(slices.Concat(j.command, test))
	if ran := sorted(j.ran()); ran != "abu" {
		j.t.Errorf("after a partial run, Gradle alone ran %q", ran)
	}
	j.expectReused(test, ":test UP-TO-DATE")
	j.expectReused([]string{"clean", "test"}, ":test FROM-CACHE")
}

func (j jvmJob) expectReused(args []string, message string) {
	j.t.Helper()
	outcome, output := j.expect(jvmRun{args: args})
	cached := 0
	for _, test := range outcome.Report.Tests {
		if test.Cached && len(test.Attempts) == 1 {
			cached++
		}
	}
	if cached != 3 || !strings.Contains(output, message) {
		j.t.Errorf("got %+v, want three cached passes and %q in:\n%s", outcome.Report.Tests, message, output)
	}
}

// checkGradleWithoutTests needs the reports of an earlier run to be there.
func (j jvmJob) checkGradleWithoutTests() {
	expectNoTests := func(args ...string) {
		outcome, _ := j.expect(jvmRun{args: args, incomplete: true})
		if len(outcome.Report.Tests) > 0 {
			j.t.Errorf("%v reported %+v", args, outcome.Report.Tests)
		}
	}
	expectNoTests("test", "--dry-run")
	expectNoTests("check", "-x", "test")
	j.addToGradleBuild("gradle.taskGraph.whenReady { test.onlyIf { false } }")
	expectNoTests("test")
	j.addToGradleBuild("")
	j.expect(jvmRun{args: []string{"test", "--test-dry-run"}, skip: "b", incomplete: true})
}

func (j jvmJob) checkGradleCoverage() {
	const check = "jacocoTestCoverageVerification"
	args := []string{"test", "--rerun", check}
	j.expect(jvmRun{args: args, skip: "b", ran: "abu", whole: check})
	j.Write(files{"src/main/java/shop/Untested.java": "package shop; class Untested {}"})
	j.expect(jvmRun{args: args, skip: "b", ran: "abu", failure: "Rule violated"})
}

func (j jvmJob) checkGradleFindsTests() {
	test := []string{"test"}
	j.Write(files{"src/test/java/shop/Helper.java": "package shop; class Helper {}"})
	j.expect(jvmRun{args: test, skip: "abu"})

	j.expect(jvmRun{args: []string{"test", "--tests=*BTest"}, skip: "b", ran: "b", whole: "failOnNoMatchingTests"})
	j.addToGradleBuild("test.filter.excludeTestsMatching '*Test'")
	j.expect(jvmRun{args: test, skip: "abu", failure: "No tests found for given includes"})
	// The JUnit Platform finds no JUnit 4 tests without the engine for them.
	j.addToGradleBuild(`test.useJUnitPlatform()
		dependencies {
			testImplementation 'org.junit.jupiter:junit-jupiter-engine:5.12.2'
			testRuntimeOnly 'org.junit.platform:junit-platform-launcher:1.12.2'
		}`)
	j.expect(jvmRun{args: test, skip: "ab", whole: "failOnNoDiscoveredTests", failure: "did not discover any tests"})
	// Now it has a test to find, which may be left out.
	jupiterTest := strings.Replace(loggingTest("j"), "org.junit.Test", "org.junit.jupiter.api.Test", 1)
	j.Write(files{"src/test/java/shop/JTest.java": "package shop; class JTest {" + jupiterTest + "}"})
	j.expect(jvmRun{args: test, skip: "j"})
}

// addToGradleBuild replaces what an earlier call has added.
func (j jvmJob) addToGradleBuild(text string) {
	j.Write(files{"build.gradle": j.files["build.gradle"] + text})
}
