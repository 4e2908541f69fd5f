package gotest

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// valueFlags and switches are the flags that `go test` knows, with and without a value.
	valueFlags = strings.Fields(`C p asmflags buildmode compiler covermode coverpkg gccgoflags gcflags installsuffix
		ldflags mod modfile overlay pgo pkgdir tags toolexec exec o vet bench benchtime blockprofile blockprofilerate
		count coverprofile cpu cpuprofile fuzz fuzzminimizetime fuzztime list memprofile memprofilerate mutexprofile
		mutexprofilefraction outputdir parallel run shuffle skip timeout trace`)
	switches = strings.Fields(`a n race msan asan cover v work x buildvcs linkshared modcacherw trimpath c json
		artifacts benchmem failfast fullpath short`)
	// uncachedFlags turn off go's cache of results, and so does any flag that is the tests' own.
	uncachedFlags = strings.Fields(`count shuffle benchmem blockprofile blockprofilerate cpuprofile memprofile
		memprofilerate mutexprofile mutexprofilefraction trace artifacts`)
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
	// hasTestsOwn means that some words are for the tests themselves.
	hasTestsOwn bool
	// hasUncachedProfile means that the command writes coverage, under a Go that then caches no result.
	hasUncachedProfile bool
	// values holds the value of each flag that was given, by name. A switch has "true".
	values map[string]string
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
	args.hasTestsOwn = next < len(words)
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
	hasUncachedFlag := a.hasTestsOwn || a.hasUncachedProfile || slices.ContainsFunc(uncachedFlags, a.has)
	return len(a.packages) > 0 && !hasUncachedFlag
}

// filtersTests reports whether the command picks tests by their names.
func (a *arguments) filtersTests() bool {
	return a.values["run"] != "" || a.values["skip"] != ""
}

func (a *arguments) filtersSubtests() bool {
	return strings.Contains(a.values["run"]+a.values["skip"], "/")
}

// hasOwnSkip reports whether a flag -skip goes straight to the tests, where it would replace any other.
func (a *arguments) hasOwnSkip() bool { return a.hasTestsOwn && a.has("skip") }

// nameFilter returns a function that reports whether the command is sure to run a top-level test in full.
func (a *arguments) nameFilter() func(test string) bool {
	skipPattern := a.values["skip"]
	run, runErr := regexp.Compile(a.values["run"])
	skip, skipErr := regexp.Compile(skipPattern)
	if runErr != nil || skipErr != nil || a.filtersSubtests() {
		return func(string) bool { return false }
	}

	return func(test string) bool {
		isSkipped := skipPattern != "" && skip.MatchString(test)
		return run.MatchString(test) && !isSkipped
	}
}

// mayRun reports whether the command may run any part of a top-level test.
func (a *arguments) mayRun(test string) bool { return a.filtersSubtests() || a.nameFilter()(test) }

// with returns the words for testing some packages, with more flags. Those come after the user's own, and so prevail.
func (a *arguments) with(packages []string, flags ...string) []string {
	if len(packages) == 0 || a.hasTestsOwn {
		return slices.Concat(a.before, flags, packages, a.after)
	}
	return slices.Concat(a.before, packages, a.after, flags)
}
