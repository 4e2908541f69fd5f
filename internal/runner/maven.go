package runner

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/repo/source"
)

var maven = &definition{
	name:     "maven",
	language: source.Java,
	starts:   commandPattern(`PROGRAM(mvn|mvnw)`),
	unit:     classOf,
	prepare:  prepareMaven,
	lists:    mavenLists,
}

// prepareMaven narrows the command with an extension. A property could not do it: any exclusion replaces Surefire's
// default one, and only Maven knows whether that applies in a module, after all parents, profiles and settings.
func prepareMaven(ctx context.Context, s *Session) error {
	s.reportGlobs = append(s.reportGlobs, "**/{surefire,failsafe}-reports/TEST-*.xml")
	_, err := s.watchJVMBuild()
	if err != nil || len(s.selection.Skip) == 0 {
		return err
	}
	patterns := surefireRegexes(s.selection.Skip, nestedClasses)
	_, err = s.write(jvmExcludesFile, []byte(strings.Join(patterns, "\n")))
	if err != nil {
		return err
	}
	err = s.addMavenExtension(ctx)
	if err != nil {
		// Returning the error would drop finish, which must still tell whether any test ran.
		s.runWhole(err.Error())
	}
	return nil
}

// nestedClasses extends a regular expression for a class to the classes nested in it.
const nestedClasses = `(\$.*)?`

// surefirePatterns returns lines for Surefire's excludesFile or includesFile. They leave nested classes alone, since
// an includesFile that named those would run some that the suite does not.
func surefirePatterns(classes []string) []string {
	return surefireRegexes(classes, "")
}

// surefireRegexes returns a regular expression for each package, since a plain a/CTest would also match b/a/CTest.
func surefireRegexes(classes []string, suffix string) (patterns []string) {
	packages := map[string][]string{}
	for _, class := range classes {
		folder, name := path.Split(class)
		packages[folder] = append(packages[folder], name)
	}
	for _, folder := range slices.Sorted(maps.Keys(packages)) {
		names := strings.Join(packages[folder], "|")
		patterns = append(patterns, fmt.Sprintf("%%regex[%s(%s)%s.class]", folder, names, suffix))
	}
	return patterns
}
