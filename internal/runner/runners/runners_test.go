package runners

import (
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/runner"
)

func TestEachRunnerIsFoundByItsNameAndItsCommand(t *testing.T) {
	for _, r := range All() {
		if Named(r.Name()) != r {
			t.Errorf("the name %q is another runner's", r.Name())
		}
		if Detect(strings.Fields(r.Command())) != r {
			t.Errorf("%q does not start %s", r.Command(), r.Name())
		}
	}
}

func TestEachRunnerCanWriteLists(t *testing.T) {
	for _, r := range All() {
		if _, isLister := r.(runner.Lister); isLister != r.ListsTests() {
			t.Errorf("%s: ListsTests must say whether the runner is a Lister", r.Name())
		}
		if r.NothingToRun() == "" {
			t.Errorf("%s: an empty list would run every test", r.Name())
		}
	}
}

func TestOtherCommandsAndNamesAreUnknown(t *testing.T) {
	for _, text := range []string{"", "go vet", "cargo test", "npm test", "docker run image pytest", "tox -- pytest"} {
		if r := Detect(strings.Fields(text)); r != runner.Unknown {
			t.Errorf("%q starts %s", text, r.Name())
		}
		if r := Named(text); r != runner.Unknown {
			t.Errorf("%q names %s", text, r.Name())
		}
	}
}
