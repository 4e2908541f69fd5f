package gotest

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/runner"
)

var (
	// valueFlags and switches are the flags that `go test` knows, with and without a value.
	valueFlags = strings.Fields(`C p asmflags buildmode compiler covermode coverpkg gccgoflags gcflags installsuffix
		ldflags mod modfile overlay pgo pkgdir tags toolexec exec o vet bench benchtime blockprofile blockprofilerate
		count coverprofile cpu cpuprofile fuzz fuzzminimizetime fuzztime list memprofile memprofilerate mutexprofile
		mutexprofilefraction outputdir parallel run shuffle skip timeout trace`)
	switches = strings.Fields(`a n race msan asan cover v work x buildvcs linkshared modcacherw trimpath c json
		artifacts benchmem failfast fullpath short`)
	// flagsForList change which packages and files there are, so `go list` needs them too.
	flagsForList = strings.Fields(`C mod modfile overlay tags race msan asan`)
)

// arguments is what follows `go test` in a command.
type arguments struct {
	// before, packages and after are all the words, in order.
	before, packages, after []string
	// goFlags holds the words that are go's own flags or their values.
	goFlags []string
	// listFlags holds those of goFlags that `go list` needs.
	listFlags []string
	// values holds the value of each flag that was given, by name. A switch has "true".
	values map[string]string
}

// readArguments parses the session's arguments, and adds the values of the flags in GOFLAGS. It asks go for that
// setting, which may be in a file as well as in a variable.
func readArguments(ctx context.Context, session *runner.Session) arguments {
	// If go cannot start, nor can the tests, and the user sees that error.
	setting, _ := session.Output(ctx, []string{session.Program[0], "env", "GOFLAGS"})
	values := parseArguments(strings.Fields(string(setting))).values

	args := parseArguments(session.Args)
	maps.Copy(values, args.values)
	args.values = values
	return args
}

// parseArguments follows the go command. The packages are the first run of plain words, and must come before any flag
// that it does not know. From the next plain word on, or from -args, everything is for the test binary.
func parseArguments(words []string) arguments {
	args := arguments{values: map[string]string{}}

	start := args.readGoFlags(words, 0)
	end := start
	for end < len(words) && !isFlag(words[end]) {
		end++
	}
	args.before = words[:start]
	args.packages = words[start:end]
	args.after = words[end:]

	next := args.readGoFlags(words, end)
	for next < len(words) && isFlag(words[next]) && !endsGoFlags(words[next]) {
		// This flag is one of the tests' own. More of go's may follow it.
		next = args.readGoFlags(words, next+1)
	}
	args.readTestBinaryFilters()
	return args
}

// readGoFlags records go's own flags from a position on, and returns the position of the first word that is not one.
func (a *arguments) readGoFlags(words []string, position int) int {
	for position < len(words) && isFlag(words[position]) {
		name, value, hasValue := splitFlag(words[position])
		takesValue := slices.Contains(valueFlags, name)
		if !takesValue && !slices.Contains(switches, name) {
			break
		}

		end := position + 1
		if !hasValue {
			value = "true"
			if takesValue && end < len(words) {
				value = words[end]
				end++
			}
		}
		a.values[name] = value
		a.goFlags = append(a.goFlags, words[position:end]...)
		if slices.Contains(flagsForList, name) {
			a.listFlags = append(a.listFlags, words[position:end]...)
		}
		position = end
	}
	return position
}

// readTestBinaryFilters records the filters that go passes on without reading them, as it does after -args.
func (a *arguments) readTestBinaryFilters() {
	for i, word := range a.after {
		flag, value, hasValue := strings.Cut(strings.TrimLeft(word, "-"), "=")
		if flag != "test.run" && flag != "test.skip" && flag != "test.list" {
			continue
		}
		if !hasValue && i+1 < len(a.after) {
			value = a.after[i+1]
		}
		a.values[strings.TrimPrefix(flag, "test.")] = value
	}
}

func isFlag(word string) bool { return strings.HasPrefix(word, "-") }

// splitFlag reads -run=X, --run=X and -test.run=X alike.
func splitFlag(word string) (name, value string, hasValue bool) {
	word = strings.TrimLeft(word, "-")
	word = strings.TrimPrefix(word, "test.")
	return strings.Cut(word, "=")
}

// endsGoFlags reports whether a flag is -args or --, after which go reads nothing more.
func endsGoFlags(word string) bool {
	name, _, _ := splitFlag(word)
	return name == "args" || name == ""
}

// has reports whether a flag was given, and not switched off.
func (a *arguments) has(flag string) bool {
	return a.values[flag] != "" && a.values[flag] != "false"
}

// mayUseCache reports whether go's own cache of results may be on. It is off unless the command names packages.
func (a *arguments) mayUseCache() bool {
	return len(a.packages) > 0 && !a.has("count")
}

// filtersTests reports whether the command picks tests by their names.
func (a *arguments) filtersTests() bool {
	return a.values["run"] != "" || a.values["skip"] != ""
}

// nameFilter returns a function that reports whether the command is sure to run a top-level test in full.
func (a *arguments) nameFilter() func(test string) bool {
	runPattern := a.values["run"]
	skipPattern := a.values["skip"]
	run, runErr := regexp.Compile(runPattern)
	skip, skipErr := regexp.Compile(skipPattern)
	filtersSubtests := strings.Contains(runPattern, "/") || strings.Contains(skipPattern, "/")
	if runErr != nil || skipErr != nil || filtersSubtests {
		return func(string) bool { return false }
	}

	return func(test string) bool {
		isSkipped := skipPattern != "" && skip.MatchString(test)
		return run.MatchString(test) && !isSkipped
	}
}
