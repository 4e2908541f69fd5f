// Package jvm has what the runners for Maven and Gradle share. Their unit is a class.
//
// Their plug-ins run inside the build tool. They read what to leave out from excludes.txt, and append what they did
// to events.txt. The results come from the build's own JUnit reports. Start reading at [WatchBuild].
//
// For a trace, the plug-ins give each JVM that runs tests the options in agent.txt. agent.go makes that agent,
// recording.go reads its logs, and definitions.go reads the project's code.
package jvm

import (
	"regexp"

	"github.com/cisave/cisave/internal/repo/source"
)

// BuildTool has the methods of [runner.Tracer] that are the same for every build tool. A runner embeds it.
type BuildTool struct{}

// Language returns Java, which stands for all languages on the JVM.
func (BuildTool) Language() source.Language { return source.Java }

// SharesProcess returns false. The order of the tests is left to the build tool in any case.
func (BuildTool) SharesProcess() bool { return false }

// ListsTests returns false, since a build tool finds its tests only as it runs them.
func (BuildTool) ListsTests() bool { return false }

// NothingToRun returns a pattern that matches no class.
func (BuildTool) NothingToRun() string { return "NothingToRun" }

var classPath = regexp.MustCompile(`(?:^|/)src/\w+/(?:java|groovy|kotlin|scala)/([\w/]+)\.(?:java|groovy|kt|scala)$`)

// Unit returns a file's class in the form a/b/C. Modules that have a class of the same name run it or leave it out
// together.
func (BuildTool) Unit(file string) (class string, runnable bool) {
	match := classPath.FindStringSubmatch(file)
	if match == nil {
		return "", false
	}
	return match[1], true
}
