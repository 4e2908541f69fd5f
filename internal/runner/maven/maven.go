// Package maven narrows and traces the tests that Maven runs with Surefire. Its unit is a class.
//
// It adds an extension to Maven, CisaveExtension.java, which extension.go compiles. A property could not
// do the work: any exclusion replaces Surefire's default one, and only Maven knows whether that applies in a module,
// after all parents, profiles and settings. Package jvm describes the files that the extension reads and writes.
package maven

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/jvm"
)

// Runner is Maven.
var Runner runner.Tracer = maven{}

var pattern = runner.NewCommandPattern(`PROGRAM(mvn|mvnw)`)

// nestedClasses extends a regular expression for a class to the classes nested in it.
const nestedClasses = `(\$.*)?`

type maven struct{ jvm.BuildTool }

func (maven) Name() string               { return "maven" }
func (maven) Command() string            { return "mvn" }
func (maven) Match(command []string) int { return pattern.Match(command) }

// Exclusions returns lines for Surefire's excludesFile or includesFile. They leave nested classes alone, since an
// includesFile that named those would run some that the suite does not.
func (maven) Exclusions(_ runner.Process, classes []string) []string {
	return surefirePatterns(classes, "")
}

func (maven) Narrow(ctx context.Context, session *runner.Session) error {
	folder, err := jvm.WatchBuild(ctx, session, "**/{surefire,failsafe}-reports/TEST-*.xml")
	if err != nil {
		return err
	}
	skipped := session.Selection().Skip
	if len(skipped) == 0 && !session.Selection().Trace {
		return nil
	}

	if err := jvm.WriteExcludes(session, surefirePatterns(skipped, nestedClasses)); err != nil {
		return err
	}
	if err := addExtension(ctx, session, folder); err != nil {
		// Returning the error would drop the Finish function, which must still tell whether any test ran.
		session.RunWhole(err.Error())
	}
	return nil
}

// surefirePatterns returns a regular expression for each package, since a plain a/CTest would also match b/a/CTest.
// In each, the suffix follows the names of the classes.
func surefirePatterns(classes []string, suffix string) []string {
	namesByPackage := map[string][]string{}
	for _, class := range classes {
		folder, name := path.Split(class)
		namesByPackage[folder] = append(namesByPackage[folder], name)
	}

	var patterns []string
	for _, folder := range slices.Sorted(maps.Keys(namesByPackage)) {
		names := strings.Join(namesByPackage[folder], "|")
		patterns = append(patterns, fmt.Sprintf("%%regex[%s(%s)%s.class]", folder, names, suffix))
	}
	return patterns
}
