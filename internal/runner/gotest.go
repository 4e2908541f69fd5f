package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/reports"
	"github.com/cisave/cisave/internal/source"
)

var goTest = &Runner{
	Name: "go", Language: source.Go, starts: commandPattern(`PROGRAM(go) test`), prepare: prepareGo, lists: goLists,
	partialFlags: []string{"-c", "-n", "-list"},
	unit: func(file string) string {
		if strings.HasSuffix(file, "_test.go") {
			return path.Dir(file)
		}
		return ""
	},
}

var (
	goValueFlags = strings.Fields(`C p asmflags buildmode compiler covermode coverpkg gccgoflags gcflags installsuffix ldflags mod modfile overlay pgo pkgdir tags
		toolexec exec o vet bench benchtime blockprofile blockprofilerate count coverprofile cpu cpuprofile fuzz fuzzminimizetime fuzztime list memprofile
		memprofilerate mutexprofile mutexprofilefraction outputdir parallel run shuffle skip timeout trace`)
	goSwitches = strings.Fields(`a n race msan asan cover v work x buildvcs linkshared modcacherw trimpath c json artifacts benchmem failfast fullpath short`)
	// goListFlags change which packages and files there are.
	goListFlags = strings.Fields(`C mod modfile overlay tags race msan asan`)
)

// goCommand is the arguments of `go test`, split around the packages.
type goCommand struct {
	before, packages, after []string
	listFlags               []string
	given                   map[string]bool
}

// parseGo follows the go command: the packages are the first run of plain
// words, and must come before any flag that it does not know.
func parseGo(args []string) goCommand {
	c := goCommand{given: map[string]bool{}}
	start, end := -1, -1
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
		name, _, hasValue := strings.Cut(strings.TrimPrefix(strings.TrimLeft(args[i], "-"), "test."), "=")
		takesValue, first := slices.Contains(goValueFlags, name), i
		if !takesValue && !slices.Contains(goSwitches, name) {
			if start < 0 {
				start, end = i, i
			}
			if name == "args" || name == "" {
				break
			}
			continue
		}
		if takesValue && !hasValue && i+1 < len(args) {
			i++
		}
		if c.given[name] = !strings.HasSuffix(args[first], "=false"); slices.Contains(goListFlags, name) {
			c.listFlags = append(c.listFlags, args[first:i+1]...)
		}
	}
	if start < 0 {
		start, end = len(args), len(args)
	}
	c.before, c.packages, c.after = args[:start], args[start:end], args[end:]
	return c
}

func prepareGo(ctx context.Context, s *Session) error {
	c := parseGo(s.args)
	for flag := range parseGo(strings.Fields(s.getenv("GOFLAGS"))).given {
		c.given[flag] = true
	}
	for _, flag := range []string{"c", "n", "list", "bench", "fuzz"} {
		if c.given[flag] {
			return cannotNarrow("go test -" + flag + " does something other than run tests")
		}
	}
	batches := [][]string{c.packages}
	var untested []string
	if s.selection.isWhole() && s.selection.CompileAll {
		s.LeavesOut = false
	} else {
		var kept []string
		var err error
		if kept, untested, err = s.selectGoPackages(ctx, c); err != nil {
			return err
		}
		if len(c.packages) > 0 || len(kept) == 0 {
			batches = inBatches(kept)
		}
		if len(batches) > 1 && c.given["coverprofile"] {
			return cannotNarrow("the packages do not fit on one command line, and a second would replace the coverage profile")
		}
	}
	s.commands = nil
	for _, batch := range batches {
		s.commands = append(s.commands, slices.Concat(s.program, c.before, []string{"-json"}, batch, c.after))
	}
	for _, batch := range inBatches(untested) {
		s.commands = append(s.commands, slices.Concat(s.program, c.listFlags, []string{"-json", "-run=^$"}, batch))
	}
	output := &goOutput{stream: reports.GoStream{Report: &s.report}, stdout: s.Stdout, stderr: s.Stderr, raw: c.given["json"], verbose: c.given["v"]}
	s.Stdout, s.finish = output, func(code int) (int, error) {
		output.close()
		return code, nil
	}
	return nil
}

// selectGoPackages asks go what the user's patterns mean, and keeps some of that to test, and some only to compile.
func (s *Session) selectGoPackages(ctx context.Context, c goCommand) (kept, untested []string, err error) {
	if slices.ContainsFunc(c.packages, func(arg string) bool { return strings.HasSuffix(arg, ".go") }) {
		return nil, nil, cannotNarrow("the command names files, not packages")
	}
	list := exec.CommandContext(ctx, s.program[0], slices.Concat([]string{"list"}, c.listFlags, []string{"-find", "-json=Dir,ImportPath,TestGoFiles,XTestGoFiles"}, c.packages)...)
	list.Dir, list.Env = s.Dir, s.Variables
	listing, err := list.Output()
	if err != nil || len(listing) == 0 {
		return nil, nil, cannotNarrow("go list could not name the packages")
	}
	skipped, rank := setOf(s.selection.Skip), map[string]int{}
	for i, folder := range s.selection.Run {
		rank[folder] = i - len(s.selection.Run)
	}
	ranks := map[string]int{}
	s.LeavesOut = false
	for decoder := json.NewDecoder(bytes.NewReader(listing)); decoder.More(); {
		var p struct {
			Dir, ImportPath           string
			TestGoFiles, XTestGoFiles []string
		}
		if err := decoder.Decode(&p); err != nil {
			return nil, nil, fmt.Errorf("reading go list: %w", err)
		}
		folder, tests := s.fromRoot(p.Dir), slices.Concat(p.TestGoFiles, p.XTestGoFiles)
		unknown := slices.ContainsFunc(tests, func(file string) bool { return !s.selection.Files[path.Join(folder, file)] })
		compiles := len(tests) == 0 && !skipped[folder] && (s.selection.CompileAll || slices.Contains(s.selection.Compile, folder))
		if rank[folder] < 0 || (unknown && s.selection.Unknown) || compiles {
			kept, ranks[p.ImportPath] = append(kept, p.ImportPath), rank[folder]
		} else if s.LeavesOut = true; len(tests) > 0 && slices.Contains(s.selection.Compile, folder) {
			untested = append(untested, p.ImportPath)
		}
	}
	if s.selection.Reorder {
		slices.SortStableFunc(kept, func(a, b string) int { return ranks[a] - ranks[b] })
	}
	return kept, untested, nil
}

// inBatches keeps each command line well within the system's limit.
func inBatches(words []string) (batches [][]string) {
	limit := 120 << 10
	if runtime.GOOS == "windows" {
		limit = 24 << 10
	}
	size := limit
	for _, word := range words {
		if size += len(word) + 1; size > limit {
			batches, size = append(batches, nil), len(word)+1
		}
		batches[len(batches)-1] = append(batches[len(batches)-1], word)
	}
	return batches
}
