//go:build unix

package hubcli

import (
	"os"
	"testing"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/repo/gittest"
)

var cisaveHub = clitest.Runner{Program: Command}

// A server can only be killed as a process, so the test program doubles as cisave-hub when this variable is set.
const beCisaveHub = "BE_CISAVE_HUB"

func TestMain(m *testing.M) {
	if os.Getenv(beCisaveHub) != "" {
		cli.Main(Command)
	}
	m.Run()
}

// firstRelease returns a repository with one commit, which has the tag 1.
func firstRelease(t *testing.T, files gittest.Files) *gittest.Repo {
	r := gittest.New(t)
	r.Commit("Start", files)
	r.Git("tag", "1")
	return r
}
