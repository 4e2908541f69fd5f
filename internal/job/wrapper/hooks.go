// Package wrapper reaches a test runner through a command that starts it, such as `npm test`, make or tox.
//
// The outer cisave gives the command some hooks, in its environment. When a runner starts, a hook puts `cisave wrapped`
// before it. That inner cisave asks the outer one for the job's settings, and then does a job of its own.
// hooks.go has the hooks, and link.go the conversation. Start reading at [Open].
package wrapper

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cisave/cisave/internal/runner"
)

//go:embed hook.cjs hook.rb sitecustomize.py
var hookFiles embed.FS

// shims holds the programs that are reached through the PATH, each with a pattern for the arguments that run tests.
// Node.js loads no hook into the process of `node --test` itself.
var shims = map[string]string{"go": `"test "*`, "mvn": "*", "gradle": "*", "node": `*"--test "*`}

// prefixes are the programs that run the rest of their own command.
var prefixes = []string{"env", "timeout", "nice", "nohup", "time", "xvfb-run"}

const shimScript = `#!/bin/sh
case "$* " in %s) exec %s %s "$@" ;; esac
exec %[3]s "$@"
`

// install writes the hooks to a folder, and adds them to a process. inner is the start of the inner cisave's command.
func install(folder string, inner []string, process *runner.Process) error {
	if err := os.CopyFS(folder, hookFiles); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(folder, "inner.txt"), []byte(strings.Join(inner, "\x00")), 0o600); err != nil {
		return err
	}
	for name, arguments := range shims {
		// A script that looks for a program must not find one that is not there.
		if program := process.LookPath(name); filepath.IsAbs(program) {
			script := fmt.Sprintf(shimScript, arguments, shellWords(inner...), shellWords(program))
			if err := os.WriteFile(filepath.Join(folder, name), []byte(script), 0o700); err != nil {
				return err
			}
		}
	}

	for name, hook := range hooksIn(folder) {
		value := strings.TrimSuffix(hook.entry+hook.separator+process.Getenv(name), hook.separator)
		process.SetVariable(name, value)
	}
	return nil
}

// hook is an entry of a variable that holds a list.
type hook struct{ entry, separator string }

func hooksIn(folder string) map[string]hook {
	return map[string]hook{
		"PATH":         {folder, string(os.PathListSeparator)},
		"PYTHONPATH":   {folder, string(os.PathListSeparator)},
		"NODE_OPTIONS": {"--require " + strconv.Quote(filepath.Join(folder, "hook.cjs")), " "},
		"RUBYOPT":      {"-r" + filepath.Join(folder, "hook.rb"), " "},
	}
}

// WithoutHooks returns some variables as they would be without the hooks in a folder.
// It looks at all of them, since Bundler keeps copies under other names.
func WithoutHooks(variables []string, folder string) []string {
	var kept []string
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		if !strings.Contains(value, folder) {
			kept = append(kept, variable)
			continue
		}
		hooks := hooksIn(folder)
		// The folder's own path is a part of the other entries, so it goes last.
		for _, h := range []hook{hooks["NODE_OPTIONS"], hooks["RUBYOPT"], hooks["PATH"]} {
			value = strings.ReplaceAll(value, h.entry+h.separator, "")
			value = strings.TrimSuffix(value, h.separator+h.entry)
			value = strings.TrimSuffix(value, h.entry)
		}
		if value != "" {
			kept = append(kept, name+"="+value)
		}
	}
	return kept
}

// withInner puts the inner cisave before a runner that a command names after a prefix. No hook would reach a script of
// the project's, such as ./gradlew.
func withInner(command, inner []string, isRunner func([]string) bool) []string {
	if !slices.Contains(prefixes, filepath.Base(command[0])) {
		return command
	}
	for i := range command {
		// env would take a path with this sign for a variable.
		if isRunner(command[i:]) && !strings.Contains(command[i]+inner[0], "=") {
			return slices.Concat(command[:i], inner, command[i:])
		}
	}
	return command
}

func shellWords(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}
