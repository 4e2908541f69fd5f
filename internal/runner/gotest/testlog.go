package gotest

// This file gets at the log in which a test program lists the files and the variables that it has used.
//
// The go command asks for that log only if it may cache the result, and then keeps it in its cache. Otherwise a script
// starts each program, and asks for it.

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/runner"
)

// logHeader is missing from a log if TestMain has run no test.
const logHeader = "# test log\n"

const startScript = `program=$1
shift
printf %s "$PWD" >"$0.$$.folder"
exec "$program" "-test.testlogfile=$0.$$.log" "$@"
`

const toolScript = `case "$1 $2" in */link\ -V=full) ;; */link\ *) exit 1 ;; esac
exec "$@"
`

// testLogs finds the logs of one session.
type testLogs struct {
	// flags are to be added to the command.
	flags []string
	// read returns the logs by their packages' import paths, once some commands have passed.
	read func(commands [][]string) map[string]string
}

func askForLogs(ctx context.Context, session *runner.Session, b *build) (testLogs, error) {
	if b.args.mayUseCache() {
		script, err := session.WriteFile("tool", []byte(toolScript))
		read := func(commands [][]string) map[string]string {
			return b.cachedLogs(ctx, session.Process, script, commands)
		}
		return testLogs{read: read}, err
	}
	script, err := session.WriteFile("start", []byte(startScript))
	read := func([][]string) map[string]string { return b.logsBeside(script) }
	return testLogs{flags: []string{`-exec=/bin/sh "` + script + `"`}, read: read}, err
}

func (b *build) logsBeside(script string) map[string]string {
	importPaths := map[string]string{}
	for _, p := range b.named {
		importPaths[p.Dir] = p.ImportPath
	}
	logs := map[string]string{}
	entries, _ := os.ReadDir(filepath.Dir(script)) // A package without a log has no evidence.
	for _, entry := range entries {
		if stem, isLog := strings.CutSuffix(filepath.Join(filepath.Dir(script), entry.Name()), ".log"); isLog {
			folder, _ := os.ReadFile(stem + ".folder")
			log, _ := os.ReadFile(stem + ".log")
			logs[importPaths[string(folder)]] = string(log)
		}
	}
	return logs
}

var cacheKeyLine = regexp.MustCompile(`(?m)^testcache: (\S+): test ID [0-9a-f]+ => ([0-9a-f]{64})$`)

// cachedLogs has go say under which key it keeps each log. The setting for that is itself a part of the key of the
// results, so the user's command cannot have it. Instead the command is repeated with a linker that fails.
func (b *build) cachedLogs(
	ctx context.Context, process runner.Process, script string, commands [][]string,
) map[string]string {
	process.SetVariable("GODEBUG", strings.TrimPrefix(process.Getenv("GODEBUG")+",gocachetest=1", ","))
	flags := []string{`-toolexec=/bin/sh "` + script + `"`}
	// The user's profile would be emptied. Its path is no part of the key.
	if b.args.has("coverprofile") {
		flags = append(flags, "-coverprofile="+script+".profile")
	}
	logs := map[string]string{}
	for _, command := range commands {
		printed := process.Messages(ctx, slices.Concat(command, flags))
		for _, match := range cacheKeyLine.FindAllStringSubmatch(printed, -1) {
			logs[match[1]] = cmp.Or(b.cached(match[2]), logs[match[1]])
		}
	}
	return logs
}

// cached returns what Go's cache holds under a key, or "". The key's own file names the one with the content.
func (b *build) cached(key string) string {
	read := func(id, suffix string) string {
		content, _ := os.ReadFile(filepath.Join(b.settings["GOCACHE"], id[:2], id+suffix))
		return string(content)
	}
	const contentID = 2
	fields := strings.Fields(read(key, "-a"))
	if len(fields) <= contentID || len(fields[contentID]) != len(key) {
		return ""
	}
	return read(fields[contentID], "-d")
}

// inputsIn returns what a log says that the tests in a folder have used.
func inputsIn(process runner.Process, log, folder string) []trace.Key {
	var inputs []trace.Key
	seen := map[[2]string]bool{}
	for line := range strings.Lines(log) {
		operation, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if operation != "getenv" && !filepath.IsAbs(name) {
			name = filepath.Join(folder, name)
		}
		if operation == "chdir" {
			folder = name
		}
		if entry := [2]string{operation, name}; !seen[entry] && operation != "#" {
			seen[entry] = true
			inputs = append(inputs, inputsFor(process, operation, name)...)
		}
	}
	return inputs
}

func inputsFor(process runner.Process, operation, name string) []trace.Key {
	// The log does not show the start of a process. But that looks for its program, or leaves a stream unused.
	if (operation == "getenv" && name == "PATH") || (operation == "open" && name == os.DevNull) {
		return []trace.Key{{Kind: trace.Outside}}
	}
	if operation == "getenv" {
		return []trace.Key{{Kind: trace.LibraryVariable, Name: name}}
	}

	file := process.PathInTrace(name)
	switch {
	case filepath.IsAbs(file) && process.IsTransient(file):
		return nil
	case filepath.IsAbs(file) || operation != "open":
		// Files such as /etc/hosts hold something else on each machine.
		return []trace.Key{{Kind: trace.Existence, Path: file}}
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return []trace.Key{{Kind: trace.Listing, Path: file}}
	}
	return []trace.Key{{Kind: trace.Content, Path: file}}
}
