package git

import (
	"strings"
	"testing"
)

func TestAFailureNamesTheSubcommandAndNotASetting(t *testing.T) {
	repo := &Repo{dir: t.TempDir()}
	_, err := repo.output(t.Context(), "-c", "core.fsmonitor=false", "update-index", "--no-such-option")
	if err == nil || !strings.HasPrefix(err.Error(), "git update-index: ") {
		t.Errorf("got %v", err)
	}
}
