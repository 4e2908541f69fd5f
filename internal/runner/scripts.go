package runner

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/cisave/cisave/internal/source"
)

var pytest = &Runner{
	Name: "pytest", Language: source.Python, unit: withExtension(".py"), prepare: preparePytest, lists: pytestLists,
	starts: commandPattern(`(?:PROGRAM(uv|poetry|pipenv|pdm) run (?:--[\w-]+(?:=[^\x00]*)? )*)?` +
		`(?:PROGRAM(pytest|py\.test)|PROGRAM(python[\d.]*|py) (?:-[BubsO]+ |-[XW] [^\x00]+ )*-m (?:coverage run -m )?pytest|PROGRAM(coverage) run -m pytest)`),
}

func preparePytest(_ context.Context, s *Session) error {
	plugin, err := s.install("cisave_pytest.py")
	if err != nil {
		return err
	}
	searchPath := append(filepath.SplitList(s.getenv("PYTHONPATH")), filepath.Dir(plugin))
	s.Variables = append(s.Variables[:len(s.Variables):len(s.Variables)], "PYTHONPATH="+strings.Join(searchPath, string(os.PathListSeparator)))
	s.insert("-p", "cisave_pytest")
	s.finish = func(code int) (int, error) {
		const noTestsCollected = 5
		total, err := s.readPlugin()
		if code == noTestsCollected && total.LeftOut > 0 {
			code = 0
		}
		return code, err
	}
	return nil
}

var jest = &Runner{
	Name: "jest", Language: source.JavaScript, unit: withExtension(".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"), prepare: prepareJest, lists: fileLists,
	starts:       commandPattern(`(?:PROGRAM(npx|yarn|pnpm) (?:exec |--no-install )?|PROGRAM(node) (?:--[\w-]+(?:=[^\x00]*)? )*)?PROGRAM(jest|jest\.js)`),
	partialFlags: []string{"-o", "--onlyChanged", "-f", "--onlyFailures", "--changedSince", "--lastCommit", "--changedFilesWithAncestor", "--listTests"},
}

func prepareJest(_ context.Context, s *Session) error {
	configured := func(setting string) bool {
		return s.mentioned(setting, "package.json", "jest*.js", "jest*.[cm]js", "jest*.ts", "jest*.json")
	}
	s.Incomplete = s.Incomplete || configured(`"onlyChanged"`) || configured("onlyChanged:")
	var args []string
	// Jest takes one of each, and the user's comes first.
	if !s.selection.isWhole() {
		if configured("testSequencer") || hasFlag(s.args, "--shard", "-f", "--onlyFailures") {
			return cannotNarrow("the command orders or shards Jest's tests itself")
		}
		sequencer, err := s.install("sequencer.cjs")
		if err != nil {
			return err
		}
		args = append(args, "--testSequencer="+sequencer, "--passWithNoTests=true")
	}
	processor, err := s.install("processor.cjs")
	if !configured("testResultsProcessor") {
		args = append(args, "--testResultsProcessor="+processor)
	}
	s.insert(args...)
	s.finish = func(code int) (int, error) {
		total, err := s.readPlugin()
		if code == 0 && total.NoneFound && !configured("passWithNoTests") {
			code = 1 // As it would have been without cisave.
		}
		return code, err
	}
	return err
}

var rspec = &Runner{
	Name: "rspec", Language: source.Ruby, unit: withExtension(".rb"), prepare: prepareRSpec, lists: fileLists,
	starts: commandPattern(`(?:PROGRAM(bundle) exec )?PROGRAM(rspec)`),
}

func prepareRSpec(_ context.Context, s *Session) error {
	plugin, err := s.install("cisave_rspec.rb")
	s.insert("--require", plugin)
	s.finish = func(code int) (int, error) {
		_, err := s.readPlugin()
		return code, err
	}
	return err
}
