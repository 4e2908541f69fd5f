// Package gradle narrows and traces Gradle's test tasks, with init scripts. Its unit is a class.
//
// cisave-report.gradle tells which tasks took part in the build, cisave-narrow.gradle leaves classes out, and
// cisave-trace.gradle adds the agent. They look for the run's files only when a task is about to run, so that Gradle's
// configuration cache holds nothing of one run that could mislead the next. Package jvm describes those files.
package gradle

import (
	"context"
	"embed"

	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/jvm"
)

// Runner is Gradle.
var Runner runner.Tracer = gradle{}

//go:embed *.gradle
var initScripts embed.FS

var pattern = runner.NewCommandPattern(`PROGRAM(gradle|gradlew)`)

type gradle struct{ jvm.BuildTool }

func (gradle) Name() string               { return "gradle" }
func (gradle) Command() string            { return "gradle" }
func (gradle) Match(command []string) int { return pattern.Match(command) }

// Exclusions returns patterns for Test.exclude that match the classes and those nested in them.
func (gradle) Exclusions(_ runner.Process, classes []string) []string {
	var patterns []string
	for _, class := range classes {
		patterns = append(patterns, class+".class", class+"$*.class")
	}
	return patterns
}

func (gradle) Narrow(ctx context.Context, session *runner.Session) error {
	folder, err := jvm.WatchBuild(ctx, session, "**/test-results/**/TEST-*.xml")
	if err != nil {
		return err
	}

	scripts := []string{"cisave-report.gradle"}
	if session.Selection().Trace {
		scripts = append(scripts, "cisave-trace.gradle")
	}
	skipped := session.Selection().Skip
	if len(skipped) > 0 {
		scripts = append(scripts, "cisave-narrow.gradle")
		if err := jvm.WriteExcludes(session, skipped); err != nil {
			return err
		}
	}

	args := []string{"-Dcisave.folder=" + folder}
	for _, name := range scripts {
		script, err := session.CopyFile(initScripts, name)
		if err != nil {
			return err
		}
		args = append(args, "--init-script", script)
	}
	session.InsertArgs(args...)
	return nil
}
