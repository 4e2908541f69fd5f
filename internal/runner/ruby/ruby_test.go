package ruby

import (
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/runner/plugin"
)

func TestEncodeSelection(t *testing.T) {
	records := encodeSelection(plugin.Selection{
		Root:        "/r",
		Run:         []string{"/r/b", "/r/a"},
		Skip:        []string{"/r/c"},
		Unknown:     true,
		PassedTests: map[string]int{"/r/c": 7},
	})
	const want = "setting|root|/r|setting|unknown|true|setting|reorder|false|setting|trace|false|" +
		"run|/r/b|0|run|/r/a|1|skip|/r/c|true|passed_tests|/r/c|7|"
	if got := strings.ReplaceAll(string(records), "\x00", "|"); got != want {
		t.Errorf("got %q", got)
	}
}
