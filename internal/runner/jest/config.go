package jest

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/runner"
)

// globalConfig is what Jest has made of its flags and its configuration, wherever that is kept.
type globalConfig struct {
	// TestSequencer is the path of a module.
	TestSequencer string
	// Reporters is nil if none is configured.
	Reporters         []json.RawMessage
	PassWithNoTests   bool
	TestNamePattern   string
	CollectCoverage   bool
	CoverageThreshold map[string]json.RawMessage
	// OnlyChanged is set by every flag that chooses tests by git.
	OnlyChanged  bool
	OnlyFailures bool
	ListTests    bool
	CollectTests bool
	Watch        bool
	WatchAll     bool
}

const errNoConfig = runner.CannotNarrow("jest --showConfig did not give the configuration")

// readConfig starts Jest once, with the user's arguments.
func readConfig(ctx context.Context, session *runner.Session) (globalConfig, error) {
	command := slices.Concat(session.Program, []string{"--showConfig"}, session.Args)
	output, err := session.Output(ctx, command)
	if err != nil {
		return globalConfig{}, errNoConfig
	}
	return parseConfig(output)
}

func parseConfig(output []byte) (globalConfig, error) {
	// A launcher or the configuration itself may print lines of its own, before the JSON and after it.
	start := bytes.Index(output, []byte("{\n  \"configs\""))
	if start < 0 {
		return globalConfig{}, errNoConfig
	}

	var shown struct{ GlobalConfig globalConfig }
	decoder := json.NewDecoder(bytes.NewReader(output[start:]))
	if err := decoder.Decode(&shown); err != nil {
		return globalConfig{}, errNoConfig
	}
	return shown.GlobalConfig, nil
}

func (c globalConfig) listsOrWatches() bool {
	return c.ListTests || c.CollectTests || c.Watch || c.WatchAll
}

func (c globalConfig) checksCoverage() bool {
	return c.CollectCoverage && len(c.CoverageThreshold) > 0
}

func (c globalConfig) filtersByName() bool {
	return c.TestNamePattern != ""
}

func (c globalConfig) failsWithoutTests() bool {
	return !c.PassWithNoTests && !c.OnlyChanged
}

// hasOwnSequencer reports whether the user has replaced Jest's default order.
func (c globalConfig) hasOwnSequencer() bool {
	path := strings.ReplaceAll(c.TestSequencer, `\`, "/")
	return !strings.Contains(path, "/@jest/test-sequencer/")
}
