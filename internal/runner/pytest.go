package runner

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/repo/source"
)

var pytest = &definition{
	name:          "pytest",
	language:      source.Python,
	sharesProcess: true,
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
	if _, err := s.install("pytest_plugin.py"); err != nil {
		return err
	}
	if err := s.writeJSON("selection.json", s.pluginSelection()); err != nil {
		return err
	}
	searchPath := append(filepath.SplitList(s.getenv("PYTHONPATH")), filepath.Dir(plugin))
	s.Variables = append(slices.Clip(s.Variables), "PYTHONPATH="+strings.Join(searchPath, string(os.PathListSeparator)))
	s.insert("-p", "cisave_pytest")
	s.finish = func(code int) (int, error) {
		const noTestsCollected = 5
		log, err := s.readPlugin(code)
		if code != 0 && !log.loaded && err == nil {
			s.fallBack("pytest did not load cisave's plug-in, as happens if Python is told to ignore PYTHONPATH")
		}
		if code == noTestsCollected && s.LeavesOut {
			code = 0
		}
		return code, err
	}
	return nil
}
