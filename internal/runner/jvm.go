package runner

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/cisave/cisave/internal/source"
)

var testClass = regexp.MustCompile(`(?:^|/)src/\w+/(?:java|groovy|kotlin|scala)/([\w/]+)\.(?:java|groovy|kt|scala)$`)

// classOf returns a/b/C. Modules that have a class of the same name run it or leave it out together.
func classOf(file string) string {
	if match := testClass.FindStringSubmatch(file); match != nil {
		return match[1]
	}
	return ""
}

var maven = &Runner{Name: "maven", Language: source.Java, starts: commandPattern(`PROGRAM(mvn|mvnw)`), unit: classOf, prepare: prepareMaven, lists: mavenLists}

func prepareMaven(_ context.Context, s *Session) error {
	s.reportGlobs = append(s.reportGlobs, "**/{surefire,failsafe}-reports/TEST-*.xml")
	if len(s.selection.Skip) == 0 {
		return nil
	}
	if hasFlag(slices.Concat(s.args, strings.Fields(s.getenv("MAVEN_ARGS"))), "-Dtest", "-Dsurefire.excludesFile") || s.mentioned("surefire.excludesFile", ".mvn/maven.config", "pom.xml") {
		return cannotNarrow("the command chooses Maven's tests itself")
	}
	patterns := surefirePatterns(s.selection.Skip)
	// Any exclusion replaces Surefire's default one, of nested classes.
	if !s.hasOwnExclusions() {
		patterns = append(patterns, "**/*$*")
	}
	file, err := s.write("excludes.txt", []byte(strings.Join(patterns, "\n")+"\n"))
	s.insert("-Dsurefire.excludesFile=" + file)
	return err
}

// surefirePatterns are regular expressions, since a plain a/CTest would also match b/a/CTest.
func surefirePatterns(classes []string) (patterns []string) {
	packages := map[string][]string{}
	for _, class := range classes {
		folder, name := path.Split(class)
		packages[folder] = append(packages[folder], name)
	}
	for _, folder := range slices.Sorted(maps.Keys(packages)) {
		patterns = append(patterns, fmt.Sprintf("%%regex[%s(%s).class]", folder, strings.Join(packages[folder], "|")))
	}
	return patterns
}

var surefireExcludes = regexp.MustCompile(`(?s)maven-surefire-plugin.*?(<excludes|</plugin>)`)

func (s *Session) hasOwnExclusions() bool {
	root := os.DirFS(s.Root)
	poms, _ := doublestar.Glob(root, "**/pom.xml", doublestar.WithNoFollow()) // The pattern is well formed.
	return slices.ContainsFunc(poms, func(pom string) bool {
		content, _ := fs.ReadFile(root, pom) // Unread, it sets nothing.
		return slices.ContainsFunc(surefireExcludes.FindAllSubmatch(content, -1), func(match [][]byte) bool { return string(match[1]) == "<excludes" })
	})
}

var gradle = &Runner{
	Name: "gradle", Language: source.Java, starts: commandPattern(`PROGRAM(gradle|gradlew)`), unit: classOf, prepare: prepareGradle, lists: gradleLists,
	partialFlags: []string{"-m", "--dry-run", "--test-dry-run"},
}

func prepareGradle(_ context.Context, s *Session) error {
	s.reportGlobs = append(s.reportGlobs, "**/test-results/**/TEST-*.xml")
	if len(s.selection.Skip) == 0 {
		return nil
	}
	if hasFlag(s.args, "--tests") {
		return cannotNarrow("the command chooses Gradle's tests itself")
	}
	if _, err := s.write("excludes.txt", []byte(strings.Join(gradlePatterns(s.selection.Skip), "\n"))); err != nil {
		return err
	}
	script, err := s.install("cisave.gradle")
	s.insert("--init-script", script)
	return err
}

func gradlePatterns(classes []string) (patterns []string) {
	for _, class := range classes {
		patterns = append(patterns, class+".class", class+"$*.class")
	}
	return patterns
}
