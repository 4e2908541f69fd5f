package gradle

// These tests run the real Gradle, with every cache that it has.

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/runner/jvm/jvmtest"
	"github.com/cisave/cisave/internal/runner/runnertest"
	"github.com/cisave/cisave/internal/testenv"
)

// buildScript takes the path of a Maven repository.
const buildScript = `plugins { id 'java'; id 'jacoco' }
	repositories { maven { url = uri('%s') } }
	dependencies { testImplementation 'junit:junit:4.13.2' }
	jacoco.toolVersion = '0.8.13'
	jacocoTestCoverageVerification.violationRules.rule { limit { counter = 'CLASS'; minimum = 1 } }
	`

var testTask = []string{"test"}

type gradleBuild struct {
	*jvmtest.Build
	t *testing.T
}

// newBuild returns a build with a daemon of its own, which is stopped when the test ends.
func newBuild(t *testing.T, program string) gradleBuild {
	build := gradleBuild{Build: jvmtest.NewBuild(t, Runner), t: t}
	build.Command = []string{program, "--build-cache", "--configuration-cache"}
	build.Write(runnertest.Files{
		"settings.gradle":   "",
		"gradle.properties": "org.gradle.jvmargs=-XX:TieredStopAtLevel=1",
	})
	build.setExtraScript("")

	build.Variables = append(build.Variables, "GRADLE_USER_HOME="+jvmtest.GradleHome(t, program))
	return build
}

// setExtraScript adds a text to the build's script, in place of what an earlier call has added.
func (b gradleBuild) setExtraScript(text string) {
	b.Write(runnertest.Files{"build.gradle": fmt.Sprintf(buildScript, jvmtest.Libraries(b.t)) + text})
}

// The checks share one daemon, which is slow to start.
func TestGradle(t *testing.T) {
	build := newBuild(t, testenv.Program(t, "gradle"))
	build.checkCaches()
	build.checkRunsWithoutTests()
	build.checkCoverageThreshold()
	build.checkTasksThatMustFindTests()
}

// In this version, the configuration cache does not notice the files that a script reads.
func TestOldGradle(t *testing.T) {
	program := testenv.Variable(t, "CISAVE_OLD_GRADLE", "the program of Gradle 7.4")
	newBuild(t, program).checkCaches()
}

func (b gradleBuild) checkCaches() {
	b.Expect(jvmtest.Run{Args: testTask, Skip: "b", Ran: "au"})
	_, output := b.Expect(jvmtest.Run{Args: testTask, Skip: "a", Ran: "bu"})
	if !strings.Contains(output, "Reusing configuration cache") {
		b.t.Errorf("the build was configured again:\n%s", output)
	}

	testenv.Must(b.Output(b.t.Context(), slices.Concat(b.Command, testTask)))(b.t)
	if ran := b.Ran(); ran != "abu" {
		b.t.Errorf("after a partial run, Gradle alone ran %q", ran)
	}
	b.expectReused(testTask, ":test UP-TO-DATE")
	b.expectReused([]string{"clean", "test"}, ":test FROM-CACHE")
}

func (b gradleBuild) expectReused(args []string, message string) {
	b.t.Helper()
	outcome, output := b.Expect(jvmtest.Run{Args: args})
	cached := 0
	for _, test := range outcome.Report.Tests {
		if test.Cached && len(test.Attempts) == 1 {
			cached++
		}
	}
	if cached != 3 || !strings.Contains(output, message) {
		b.t.Errorf("got %+v, want three cached passes and %q in:\n%s", outcome.Report.Tests, message, output)
	}
}

// checkRunsWithoutTests needs the reports of an earlier run to be there.
func (b gradleBuild) checkRunsWithoutTests() {
	b.expectNoTests("test", "--dry-run")
	b.expectNoTests("check", "-x", "test")
	b.setExtraScript("gradle.taskGraph.whenReady { test.onlyIf { false } }")
	b.expectNoTests("test")

	b.setExtraScript("")
	b.Expect(jvmtest.Run{Args: []string{"test", "--test-dry-run"}, Skip: "b", Incomplete: true})
}

func (b gradleBuild) expectNoTests(args ...string) {
	b.t.Helper()
	outcome, _ := b.Expect(jvmtest.Run{Args: args, Incomplete: true})
	if len(outcome.Report.Tests) > 0 {
		b.t.Errorf("%v reported %+v", args, outcome.Report.Tests)
	}
}

func (b gradleBuild) checkCoverageThreshold() {
	const check = "jacocoTestCoverageVerification"
	args := []string{"test", "--rerun", check}
	b.Expect(jvmtest.Run{Args: args, Skip: "b", Ran: "abu", WhyWhole: check})

	b.Write(runnertest.Files{"src/main/java/shop/Untested.java": "package shop; class Untested {}"})
	b.Expect(jvmtest.Run{Args: args, Skip: "b", Ran: "abu", Failure: "Rule violated"})
}

func (b gradleBuild) checkTasksThatMustFindTests() {
	b.Write(runnertest.Files{"src/test/java/shop/Helper.java": "package shop; class Helper {}"})
	b.Expect(jvmtest.Run{Args: testTask, Skip: "abu"})

	onlyB := []string{"test", "--tests=*BTest"}
	b.Expect(jvmtest.Run{Args: onlyB, Skip: "b", Ran: "b", WhyWhole: "failOnNoMatchingTests"})
	b.setExtraScript("test.filter.excludeTestsMatching '*Test'")
	b.Expect(jvmtest.Run{Args: testTask, Skip: "abu", Failure: "No tests found for given includes"})

	// The JUnit Platform finds no JUnit 4 tests without the engine for them.
	b.setExtraScript(`test.useJUnitPlatform()
		dependencies {
			testImplementation 'org.junit.jupiter:junit-jupiter-engine:5.12.2'
			testRuntimeOnly 'org.junit.platform:junit-platform-launcher:1.12.2'
		}`)
	b.Expect(jvmtest.Run{
		Args:     testTask,
		Skip:     "ab",
		WhyWhole: "failOnNoDiscoveredTests",
		Failure:  "did not discover any tests",
	})

	// Now it has a test to find, which may be left out.
	jupiterTest := strings.Replace(jvmtest.TestClass("j", ""), "org.junit.Test", "org.junit.jupiter.api.Test", 1)
	b.Write(runnertest.Files{"src/test/java/shop/JTest.java": jupiterTest})
	b.Expect(jvmtest.Run{Args: testTask, Skip: "j"})
}
