package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/repo/source"
	"github.com/cisave/cisave/internal/runner/reports"
)

var jest = &definition{
	name:     "jest",
	language: source.JavaScript,
	starts: commandPattern(`(?:PROGRAM(npx|yarn|pnpm) (?:exec |--no-install )?` +
		`|PROGRAM(node) (?:--[\w-]+(?:=[^\x00]*)? )*)?PROGRAM(jest|jest\.js)`),
	unit:    withExtension(".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"),
	prepare: prepareJest,
	lists:   fileLists,
}

// jestConfig is what Jest has made of its flags and its configuration, wherever that is.
type jestConfig struct {
	TestSequencer string
	// Reporters is nil if none is configured.
	Reporters         []json.RawMessage
	PassWithNoTests   bool
	TestNamePattern   string
	CollectCoverage   bool
	CoverageThreshold map[string]json.RawMessage
	// OnlyChanged is set by every flag that chooses tests by git.
	OnlyChanged, OnlyFailures bool
	ListTests, CollectTests   bool
	Watch, WatchAll           bool
}

// jestSettings is what the sequencer needs besides the selection.
type jestSettings struct {
	Sequencer    string `json:"sequencer"`
	HasReporters bool   `json:"hasReporters"`
}

func prepareJest(ctx context.Context, s *Session) error {
	config, err := s.askJest(ctx)
	if err != nil {
		s.Incomplete = true
		return err
	}
	s.Incomplete = config.OnlyChanged || config.OnlyFailures || config.ListTests || config.CollectTests
	if config.ListTests || config.CollectTests || config.Watch || config.WatchAll {
		s.Incomplete = true
		return cannotNarrow("the command lists or watches Jest's tests")
	}
	if config.TestSequencer == "" {
		return cannotNarrow("this version of Jest takes no test sequencer")
	}
	s.MeasuresCoverage = config.CollectCoverage
	if config.CollectCoverage && len(config.CoverageThreshold) > 0 {
		s.runWhole(checksCoverage)
	}
	if config.TestNamePattern != "" {
		s.selection = s.selection.withUnguarded()
	}
	hasOwnOrder := !strings.Contains(strings.ReplaceAll(config.TestSequencer, `\`, "/"), "/@jest/test-sequencer/")
	if hasOwnOrder && !s.selection.OrderAsked {
		s.selection.Reorder = false
	}
	return s.installJest(config)
}

func (s *Session) askJest(ctx context.Context) (jestConfig, error) {
	output, err := s.ask(ctx, slices.Concat(s.program, []string{"--showConfig"}, s.args))
	// A launcher or the configuration itself may print lines of its own first.
	start := bytes.Index(output, []byte("{\n  \"configs\""))
	var shown struct{ GlobalConfig jestConfig }
	if err != nil || start < 0 || json.NewDecoder(bytes.NewReader(output[start:])).Decode(&shown) != nil {
		return jestConfig{}, cannotNarrow("jest --showConfig did not give the configuration")
	}
	return shown.GlobalConfig, nil
}

func (s *Session) installJest(config jestConfig) error {
	reporter, err := s.install("reporter.cjs")
	if err != nil {
		return err
	}
	sequencer, err := s.install("sequencer.cjs")
	if err != nil {
		return err
	}
	if err := s.writeJSON("selection.json", s.pluginSelection()); err != nil {
		return err
	}
	var args []string
	if config.Reporters == nil {
		args = append(args, "--reporters=default", "--reporters="+reporter)
	}
	mayFindNone := config.PassWithNoTests || config.OnlyChanged
	toleratesNone := !mayFindNone && !s.selection.isWhole()
	if toleratesNone {
		args = append(args, "--passWithNoTests=true")
	}
	// This comes last, since --reporters would take a word that followed it.
	args = append(args, "--testSequencer="+sequencer)
	s.args = withoutJestSequencer(s.args)
	s.insert(args...)

	s.finish = func(code int) (int, error) {
		log, err := s.readPlugin(code)
		if config.TestNamePattern != "" {
			s.markSkipsAsFiltered()
		}
		if code == 0 && toleratesNone && log.finished && len(log.offered) == 0 {
			code = 1 // Jest found no test at all, and would have failed without cisave.
		}
		return code, err
	}
	return s.writeJSON("settings.json", jestSettings{config.TestSequencer, config.Reporters != nil})
}

// withoutJestSequencer drops the user's flag, since Jest takes only one. Our sequencer calls the user's.
func withoutJestSequencer(args []string) []string {
	for i, arg := range args {
		name, _, hasValue := strings.Cut(arg, "=")
		switch {
		case name != "--testSequencer" && name != "--test-sequencer":
		case hasValue || i+1 == len(args):
			return slices.Concat(args[:i], args[i+1:])
		default:
			return slices.Concat(args[:i], args[i+2:])
		}
	}
	return args
}

// markSkipsAsFiltered is for a run with a pattern of names. Jest reports the tests that do not match as skipped.
func (s *Session) markSkipsAsFiltered() {
	for _, test := range s.report.Tests {
		if test.Outcome() == reports.Skipped {
			s.report.Unfinished.Add(test.File)
		}
	}
}
