package compatibility

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/testenv"
)

// releasedFolder returns the folder of an outbox in which the release kept the runs for a hub's address and a token.
func releasedFolder(outbox, address, token string) string {
	digest := sha256.Sum256([]byte(address + " - " + token))
	return filepath.Join(outbox, fmt.Sprintf("%x", digest[:8]))
}

func TestTheRunInTheOutboxIsSent(t *testing.T) {
	h := startSQLiteHub(t)
	// The hub has another port now, so the folder gets the name that the release would have given it.
	outbox := frozen(t, "outbox")
	oldAddress := strings.TrimSpace(readFrozen(t, "outbox-address.txt"))
	oldFolder := releasedFolder(outbox, oldAddress, h.tokens.Writer)
	testenv.Check(t, os.Rename(oldFolder, releasedFolder(outbox, h.URL, h.tokens.Writer)))

	job := h.job(t, h.tokens.Writer).With("CISAVE_OUTBOX=" + outbox)
	job.OK(t, "history", "send")

	waiting := storedRun{
		Suite: "waiting", Line: "broken", Commit: brokenCommit, Action: "run", Status: "failed",
		Tests: []string{itemsFailed, coupon, retried, size, count, rate},
	}
	runs := exportRuns(t, h.job(t, h.tokens.Reader))
	expect(t, "the hub's runs", runs, slices.Concat(frozenRuns, []storedRun{waiting}))
	left := testenv.Must(filepath.Glob(filepath.Join(outbox, "*", "*.json")))(t)
	expect(t, "runs left in the outbox", left, nil)
}
