package runner

import (
	"bytes"
	"context"
	"fmt"
	"strconv"

	"github.com/cisave/cisave/internal/repo/source"
)

var rspec = &definition{
	name:          "rspec",
	language:      source.Ruby,
	sharesProcess: true,
	starts:        commandPattern(`(?:PROGRAM(bundle) exec )?PROGRAM(rspec)`),
	unit:          withExtension(".rb"),
	prepare:       prepareRSpec,
	lists:         fileLists,
}

func prepareRSpec(_ context.Context, s *Session) error {
	plugin, err := s.install("cisave_rspec.rb")
	if err != nil {
		return err
	}
	s.insert("--require", plugin)
	s.finish = func(code int) (int, error) {
		_, err := s.readPlugin(code)
		return code, err
	}
	_, err = s.write("selection.txt", s.pluginSelection().asRecords())
	return err
}

// asRecords returns a kind, a path and a value for each fact, all ended by NULs.
// Reading JSON would load a library that the examples may not expect, or in another version than their bundle's.
func (p pluginSelection) asRecords() []byte {
	var records bytes.Buffer
	add := func(kind, path, value string) { fmt.Fprintf(&records, "%s\x00%s\x00%s\x00", kind, path, value) }
	add("setting", "root", p.Root)
	add("setting", "unknown", strconv.FormatBool(p.Unknown))
	add("setting", "reorder", strconv.FormatBool(p.Reorder))
	for rank, file := range p.Run {
		add("run", file, strconv.Itoa(rank))
	}
	for _, file := range p.Skip {
		add("skip", file, "true")
	}
	for file, count := range p.PassedTests {
		add("passed_tests", file, strconv.Itoa(count))
	}
	return records.Bytes()
}
