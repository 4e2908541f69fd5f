package runner

import (
	"regexp"
	"slices"
	"strings"
)

var (
	goValueFlags = strings.Fields(`C p asmflags buildmode compiler covermode coverpkg gccgoflags gcflags installsuffix
		ldflags mod modfile overlay pgo pkgdir tags toolexec exec o vet bench benchtime blockprofile blockprofilerate
		count coverprofile cpu cpuprofile fuzz fuzzminimizetime fuzztime list memprofile memprofilerate mutexprofile
		mutexprofilefraction outputdir parallel run shuffle skip timeout trace`)
	goSwitches = strings.Fields(`a n race msan asan cover v work x buildvcs linkshared modcacherw trimpath c json
		artifacts benchmem failfast fullpath short`)
	// goListFlags change which packages and files there are.
	goListFlags = strings.Fields(`C mod modfile overlay tags race msan asan`)
)

// goCommand is the arguments of `go test`, split around the packages.
type goCommand struct {
	before, packages, after []string
	// knownFlags holds the arguments that are go's own flags or their values, and listFlags those that `go list` needs.
	knownFlags, listFlags []string
	// values holds the value of each flag that was given. A switch has "true".
	values map[string]string
}

// has reports whether a flag was given, and not switched off.
func (c goCommand) has(flag string) bool { return c.values[flag] != "" && c.values[flag] != "false" }

// mayBeCached reports whether go's own cache of results may be on. It is off unless the command names packages.
func (c goCommand) mayBeCached() bool { return len(c.packages) > 0 && !c.has("count") }

// filtersTests reports whether the command picks tests by their names.
func (c goCommand) filtersTests() bool { return c.values["run"] != "" || c.values["skip"] != "" }

// filtersSubtests reports whether it may pick among the subtests of a test too.
func (c goCommand) filtersSubtests() bool {
	return strings.Contains(c.values["run"]+c.values["skip"], "/")
}

// nameFilter returns a function that reports whether the command is sure to run a top-level test in full.
func (c goCommand) nameFilter() func(test string) bool {
	run, runErr := regexp.Compile(c.values["run"])
	skip, skipErr := regexp.Compile(c.values["skip"])
	understood := runErr == nil && skipErr == nil && !c.filtersSubtests()
	return func(test string) bool {
		return understood && run.MatchString(test) && (c.values["skip"] == "" || !skip.MatchString(test))
	}
}

// parseGo follows the go command: the packages are the first run of plain
// words, and must come before any flag that it does not know.
func parseGo(args []string) goCommand {
	c := goCommand{values: map[string]string{}}
	start := -1
	end := -1
	for i := 0; i < len(args); i++ {
		if !strings.HasPrefix(args[i], "-") {
			if start >= 0 && end != i {
				break
			}
			if start < 0 {
				start = i
			}
			end = i + 1
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimPrefix(strings.TrimLeft(args[i], "-"), "test."), "=")
		takesValue := slices.Contains(goValueFlags, name)
		if !takesValue && !slices.Contains(goSwitches, name) {
			if start < 0 {
				start, end = i, i
			}
			if name == "args" || name == "" {
				break
			}
			continue
		}
		first := i
		switch {
		case hasValue:
		case takesValue && i+1 < len(args):
			i++
			value = args[i]
		default:
			value = "true"
		}
		c.values[name] = value
		c.knownFlags = append(c.knownFlags, args[first:i+1]...)
		if slices.Contains(goListFlags, name) {
			c.listFlags = append(c.listFlags, args[first:i+1]...)
		}
	}
	if start < 0 {
		start = len(args)
		end = len(args)
	}
	c.before = args[:start]
	c.packages = args[start:end]
	c.after = args[end:]
	c.addTestBinarysFilters()
	return c
}

// addTestBinarysFilters finds the filters that go passes on unread, as it does after -args.
func (c goCommand) addTestBinarysFilters() {
	for i, arg := range c.after {
		flag, value, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		if !slices.Contains([]string{"test.run", "test.skip", "test.list"}, flag) {
			continue
		}
		if !hasValue && i+1 < len(c.after) {
			value = c.after[i+1]
		}
		c.values[strings.TrimPrefix(flag, "test.")] = value
	}
}
