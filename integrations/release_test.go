//go:build unix

package integrations

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/cisave/cisave/internal/testenv"
)

const archiveName = "cisave_1.0.0_linux_arm64.tar.gz"

// writeArchive packs a program that notes each of its starts, and then acts as cisave.
func (g *gitHub) writeArchive(release, note string) {
	folder := g.t.TempDir()
	script := fmt.Sprintf(`echo %s >>'%s/starts'; exec '%s/cisave' "$@"`, note, release, g.bin)
	writeProgram(g.t, filepath.Join(folder, "cisave"), script)
	archive := filepath.Join(release, archiveName)
	pack := exec.CommandContext(g.t.Context(), "tar", "-czf", archive, "-C", folder, "cisave")
	testenv.Check(g.t, pack.Run())
}

// writeChecksums returns the digest of the file that it writes.
func writeChecksums(t *testing.T, release string) string {
	archive := testenv.Must(os.ReadFile(filepath.Join(release, archiveName)))(t)
	checksums := fmt.Appendf(nil, "%064d  cisave-lab_1.0.0_linux_arm64.tar.gz\n", 0)
	checksums = fmt.Appendf(checksums, "%x  %s\n", sha256.Sum256(archive), archiveName)
	testenv.Check(t, os.WriteFile(filepath.Join(release, "checksums.txt"), checksums, 0o666))
	return fmt.Sprintf("%x", sha256.Sum256(checksums))
}

func TestOnlyTheReleaseWithTheGivenDigestIsRun(t *testing.T) {
	for _, change := range []string{"nothing", "the archive", "the archive and its checksum", "no digest is given"} {
		t.Run(change, func(t *testing.T) {
			g := newSmallWorkflow(t)
			release := t.TempDir()
			g.writeArchive(release, "genuine")
			digest := writeChecksums(t, release)
			switch change {
			case "the archive":
				g.writeArchive(release, "altered")
			case "the archive and its checksum":
				g.writeArchive(release, "altered")
				writeChecksums(t, release)
			case "no digest is given":
				digest = ""
			}

			g.runners["test"] = []string{g.smallPath("curl", "tar", "gzip"), "RUNNER_OS=Linux", "RUNNER_ARCH=ARM64"}
			g.workflow.Jobs["test"].Steps[1].With["release"] = "file://" + release
			g.workflow.Jobs["test"].Steps[1].With["release-digest"] = digest
			g.setCommand(`printf a >>"$RAN"`)
			g.expect("the command", push(newProject(t)), passes, ran{"a": 1})

			_, err := os.Stat(filepath.Join(release, "starts"))
			if wasRun := err == nil; wasRun != (change == "nothing") {
				t.Errorf("the release's program was run: %v", wasRun)
			}
		})
	}
}
