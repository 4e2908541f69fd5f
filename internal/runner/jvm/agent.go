package jvm

// This file finds the JDK, and makes the agent that traces the tests. Its source is in the folder agent.

import (
	"archive/zip"
	"bytes"
	"context"
	"embed"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/runner"
)

//go:embed agent/*.java
var agentFiles embed.FS

const (
	// agentOptionsFile holds the options for each JVM that runs tests, one on each line. It is empty without a trace.
	agentOptionsFile = "agent.txt"
	manifest         = "Premain-Class: cisave.Agent\nCan-Retransform-Classes: true\n"
	// parserVersion must change whenever the definitions come to mean something else.
	parserVersion = "1"
)

// toolVariables change what the JVM and the build tools do.
var toolVariables = strings.Fields(`TZ LANG LC_ALL JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS`)

var javaVersion = regexp.MustCompile(`(?m)^JAVA_VERSION="(.*)"`)

// Installation implements [runner.Tracer]. The versions of libraries are in the build's own files.
func (BuildTool) Installation(_ context.Context, process runner.Process, _, _ []string) (trace.Installation, error) {
	home := process.Getenv("JAVA_HOME")
	if home == "" {
		javac, err := filepath.EvalSymlinks(process.LookPath("javac"))
		if err != nil {
			return trace.Installation{}, errors.New("there is no JAVA_HOME, and no javac on the PATH")
		}
		home = filepath.Dir(filepath.Dir(javac))
	}
	release, _ := os.ReadFile(filepath.Join(home, "release")) // Without it, the version is not found.
	version := javaVersion.FindSubmatch(release)
	if version == nil {
		return trace.Installation{}, errors.New("the JDK does not say which one it is; set JAVA_HOME")
	}
	return trace.Installation{
		Interpreter: filepath.Join(home, "bin", "javac"),
		Versions: map[string]string{
			"Java":              string(version[1]),
			trace.TracerVersion: parserVersion + runner.DigestOfFiles(agentFiles),
		},
		Variables: toolVariables,
	}, nil
}

// writeAgent puts the agent and its settings in the session's folder, and returns the JVM's options for it.
func writeAgent(ctx context.Context, session *runner.Session, code projectCode) ([]string, error) {
	installation := session.Selection().Installation
	// The tests may run on an older Java than the build does.
	classes, err := Compile(ctx, session.Process, agentFiles, installation.Versions["Java"],
		installation.Interpreter, "-source", "8", "-target", "8", "-nowarn")
	if err != nil {
		return nil, err
	}
	classes["META-INF/MANIFEST.MF"] = []byte(manifest)
	jar, err := session.WriteFile("agent.jar", archive(classes))
	if err != nil {
		return nil, err
	}
	lines := slices.Concat([]string{session.Root}, slices.Collect(maps.Keys(code.packages)), []string{""})
	settings, err := session.WriteFile("agent-settings.txt", []byte(strings.Join(lines, "\n")))
	// The JDK's own classes call the agent too. If its manifest asked for that, the JVM would print a warning.
	return []string{"-Xbootclasspath/a:" + jar, "-javaagent:" + jar + "=" + settings}, err
}

// archive cannot fail, since it writes to memory.
func archive(files map[string][]byte) []byte {
	var content bytes.Buffer
	writer := zip.NewWriter(&content)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file, _ := writer.Create(name)
		_, _ = file.Write(files[name])
	}
	_ = writer.Close()
	return content.Bytes()
}
