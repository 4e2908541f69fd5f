package evidencetest

// In the scenarios for Java, a file is in the package shop. It is a test if its name starts with "Test".
// The line "check CONDITION" stands for a class with one test.

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/runner/jvm/jvmtest"
	"github.com/cisave/cisave/internal/testenv"
)

// javaStage takes the name of the annotation for a test, and the files and the command of a build.
func javaStage(
	annotation string, build func(t *testing.T) (files, []string), read func(string) map[string]outcome,
) stage {
	expand := func(name, content string) string {
		if path.Ext(name) != ".java" {
			return content
		}
		const class = `public class %s { @%s public void test() throws Exception { if (!($1)) throw new Error(); } }`
		test := fmt.Sprintf(class, strings.TrimSuffix(path.Base(name), ".java"), annotation)
		content = checkLine.ReplaceAllString(content, test)
		return "package shop;\n" + strings.ReplaceAll(content, "@Test", "@"+annotation)
	}
	place := func(name string) string {
		switch {
		case path.Ext(name) != ".java" || strings.Contains(name, "/"):
			return name
		case strings.HasPrefix(name, "Test"):
			return "src/test/java/shop/" + name
		default:
			return "src/main/java/shop/" + name
		}
	}
	open := func(t *testing.T, project files, args []string) sandbox {
		if testing.Short() {
			t.Skip("starts a slow program")
		}
		settings, command := build(t)
		s := newSandbox(t, together(settings, project), slices.Concat(command, args)...)
		s.readOutcomes = read
		return s.with("MAVEN_OPTS=-XX:TieredStopAtLevel=1", "CISAVE_CACHE="+sharedCache)
	}
	bystander := files{"TestSpared_999.java": "check true\n"}
	return stage{open: open, expand: expand, place: place, bystander: bystander, bystanderID: otherBystanderID}
}

// sharedCache spares the tests of one run from compiling the agent again.
var sharedCache string

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "cisave-cache")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)
	sharedCache = folder
	m.Run()
}

func mavenStage(args ...string) stage {
	build := func(t *testing.T) (files, []string) {
		pomFile := filepath.Join(testenv.Root(), "internal/runner/maven/testdata/project/pom.xml")
		pom := testenv.Must(os.ReadFile(pomFile))(t)
		command := []string{testenv.Program(t, "mvn"), "--offline", "-B", "-Dmaven.repo.local=" + jvmtest.Libraries(t)}
		return files{"pom.xml": string(pom)}, slices.Concat(command, args)
	}
	return javaStage("org.junit.Test", build, outcomesIn(`Tests run: .* in shop`, `Tests run: .*(FAILURE|ERROR)!`))
}

const gradleScript = `plugins { id 'java'; id 'jacoco' }
repositories { maven { url = uri('%s') } }
dependencies {
    testImplementation 'org.junit.jupiter:junit-jupiter-engine:5.12.2'
    testImplementation 'org.junit.platform:junit-platform-launcher:1.12.2'
}
jacoco.toolVersion = '0.8.13'
test { useJUnitPlatform(); testLogging.events 'passed', 'failed' }
`

func gradleStage() stage {
	build := func(t *testing.T) (files, []string) {
		script := fmt.Sprintf(gradleScript, jvmtest.Libraries(t))
		settings := files{
			"settings.gradle": "", "build.gradle": script,
			"gradle.properties": "org.gradle.jvmargs=-XX:TieredStopAtLevel=1",
		}
		program := testenv.Program(t, "gradle")
		home := "--gradle-user-home=" + jvmtest.GradleHome(t, program)
		return settings, []string{program, home, "--configuration-cache", "test"}
	}
	return javaStage("org.junit.jupiter.api.Test", build, outcomesIn(` > .* PASSED`, ` > .* FAILED`))
}

func TestMavenWithJUnit4AndJaCoCo(t *testing.T) {
	checkTogether(t, mavenStage("-Pcoverage", "test"), readScenarios(t, "java/classes", "java/junit4"))
}

func TestGradleWithJUnit5AndJaCoCo(t *testing.T) {
	checkTogether(t, gradleStage(), readScenarios(t, "java/classes", "java/junit5"))
}

func TestJavaEditsThatNeedTheirOwnRepository(t *testing.T) {
	checkEachAlone(t, mavenStage("test"), readScenarios(t, "java/alone"))
}
