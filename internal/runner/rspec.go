package runner

import (
	"context"

	"github.com/cisave/cisave/internal/source"
)

var rspec = &Runner{
	Name:          "rspec",
	Language:      source.Ruby,
	SharesProcess: true,
	starts:        commandPattern(`(?:PROGRAM(bundle) exec )?PROGRAM(rspec)`),
	unit:          withExtension(".rb"),
	prepare:       prepareRSpec,
	lists:         fileLists,
}

func prepareRSpec(_ context.Context, s *Session) error {
	plugin, err := s.install("cisave_rspec.rb")
	s.insert("--require", plugin)
	s.finish = func(code int) (int, error) {
		_, err := s.readPlugin(code)
		return code, err
	}
	return err
}
