package gotest

import (
	"slices"
	"strings"
	"testing"
)

func parse(text string) arguments { return parseArguments(strings.Fields(text)) }

func TestPackagesAreToldFromFlags(t *testing.T) {
	for text, want := range map[string]string{
		"./...":                               "./...",
		"-run TestA -race ./a ./b -v":         "./a ./b",
		"-C sub -tags x ./... -update golden": "./...",
		"-count=1 -timeout 5m":                "",
		"-update golden ./...":                "",
		"./a -args ./b":                       "./a",
		"--short -test.run X ./a -v extra":    "./a",
		"-run":                                "",
	} {
		args := parse(text)
		all := slices.Concat(args.before, args.packages, args.after)
		if strings.Join(args.packages, " ") != want || strings.Join(all, " ") != text {
			t.Errorf("%s: got %+v", text, args)
		}
	}
}

func TestGosOwnFlagsAreToldFromThoseOfTheTests(t *testing.T) {
	args := parse("-tags x ./a -update -race -v=false -args -short")
	if got := strings.Join(args.goFlags, " "); got != "-tags x -race -v=false" {
		t.Errorf("go's flags are %q", got)
	}
	if got := strings.Join(args.listFlags, " "); got != "-tags x -race" {
		t.Errorf("the flags for go list are %q", got)
	}
	if !args.has("race") || args.has("v") || args.has("short") {
		t.Errorf("the values are %v", args.values)
	}
}

func TestNameFilter(t *testing.T) {
	for text, want := range map[string]bool{
		"":                          true,
		"-run Cart":                 true,
		"-run Other":                false,
		"-skip Cart":                false,
		"-run Cart/empty":           false,
		"-run (":                    false,
		"./a -args -test.run Other": false,
	} {
		args := parse(text)
		if got := args.nameFilter()("TestCart"); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func FuzzArguments(f *testing.F) {
	f.Add("-run X ./... -args -v")
	f.Fuzz(func(t *testing.T, text string) {
		words := strings.Split(text, " ")
		args := parseArguments(words)
		if !slices.Equal(slices.Concat(args.before, args.packages, args.after), words) {
			t.Errorf("got %+v", args)
		}
	})
}
