//go:build unix

package hubcli

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/testenv"
)

func TestApplyingACapturedLayerGivesTheSameSignature(t *testing.T) {
	base := filepath.Dir(testenv.WriteFile(t, "old", "1"))
	changed := filepath.Dir(testenv.WriteFile(t, "new", "2"))
	layer := filepath.Join(t.TempDir(), "layer.tgz")
	inside := filepath.Join(changed, "layer.tgz")
	cisaveHub.Fails(t, cli.ExitUsage, "outside the folder", "layer", "capture", changed, "--out", inside)

	captured := cisaveHub.OK(t, "layer", "capture", changed, "--base", base, "--out", layer)
	apply := []string{"layer", "apply", layer, base, "--digest", strings.TrimSpace(captured.Stdout)}
	got := cisaveHub.OK(t, apply...).Stdout
	want := cisaveHub.OK(t, "layer", "sign", changed).Stdout
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	cisaveHub.Fails(t, cli.ExitFailed, "its base is", apply...)
}
