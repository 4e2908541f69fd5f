package runner

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/source"
)

var pytest = &Runner{
	Name:          "pytest",
	Language:      source.Python,
	SharesProcess: true,
	starts: commandPattern(`(?:PROGRAM(uv|poetry|pipenv|pdm) run (?:--[\w-]+(?:=[^\x00]*)? )*)?` +
		`(?:PROGRAM(pytest|py\.test)` +
		`|PROGRAM(python[\d.]*|py) (?:-[BubsO]+ |-[XW] [^\x00]+ )*-m (?:coverage run -m )?pytest` +
		`|PROGRAM(coverage) run -m pytest)`),
	unit:    withExtension(".py"),
	prepare: preparePytest,
	lists:   pytestLists,
}

func preparePytest(_ context.Context, s *Session) error {
	plugin, err := s.install("cisave_pytest.py")
	if err != nil {
		return err
	}
	searchPath := append(filepath.SplitList(s.getenv("PYTHONPATH")), filepath.Dir(plugin))
	s.Variables = append(slices.Clip(s.Variables), "PYTHONPATH="+strings.Join(searchPath, string(os.PathListSeparator)))
	s.insert("-p", "cisave_pytest")
	s.finish = func(code int) (int, error) {
		const noTestsCollected = 5
		_, err := s.readPlugin(code)
		if code == noTestsCollected && s.LeavesOut {
			code = 0
		}
		return code, err
	}
	return nil
}
