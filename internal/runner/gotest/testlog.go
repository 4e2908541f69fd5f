package gotest

// This file gets at the log in which a test program lists the files and the variables that it has used.
//
// The go command asks for that log only if it may cache the result, and then keeps it in its cache. Otherwise a script
// starts each program, and asks for it.

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"regexp"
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

// testLogs finds the logs of one session.
type testLogs struct {
	// flags are to be added to the command.
	flags []string
	// read returns the logs by their packages' import paths, once the commands have ended.
	read func() map[string]string
}

func askForLogs(session *runner.Session, b *build) (testLogs, error) {
	selection := session.Selection()
	switch {
	// A run that leaves no trace must have the same settings, or it would not find the others' results in the cache.
	case b.args.mayUseCache() && selection.Installation.Details != nil:
		return testLogs{read: b.watchCache(session)}, nil
	case selection.Trace:
		script, err := session.WriteFile("start", []byte(startScript))
		read := func() map[string]string { return b.logsBeside(script) }
		return testLogs{flags: []string{`-exec=/bin/sh "` + script + `"`}, read: read}, err
	default:
		return testLogs{read: func() map[string]string { return nil }}, nil
	}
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

var cacheKeyLine = regexp.MustCompile(`^testcache: (\S+): test ID [0-9a-f]+ => ([0-9a-f]{64})\n`)

// watchCache has go say under which key it keeps each log, and keeps those messages from the user.
func (b *build) watchCache(session *runner.Session) (read func() map[string]string) {
	session.SetVariable("GODEBUG", strings.TrimPrefix(session.Getenv("GODEBUG")+",gocachetest=1", ","))
	stderr := session.Stderr
	keys := map[string][]string{}
	lines := &lineWriter{handle: func(line []byte) {
		if match := cacheKeyLine.FindSubmatch(line); match != nil {
			keys[string(match[1])] = append(keys[string(match[1])], string(match[2]))
		}
		if !bytes.HasPrefix(line, []byte("testcache: ")) {
			_, _ = stderr.Write(line) // The tests go on if nobody reads the messages.
		}
	}}
	session.Stderr = lines

	return func() map[string]string {
		lines.handle(lines.line)
		logs := map[string]string{}
		for importPath, ownKeys := range keys {
			for _, key := range ownKeys {
				logs[importPath] = cmp.Or(b.cached(key), logs[importPath])
			}
		}
		return logs
	}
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
