package synthetic

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// Git runs git in a generated repository, without the user's settings, and returns its trimmed output.
func Git(ctx context.Context, dir, input string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	cmd.Stdin = strings.NewReader(input)
	cmd.Stderr = &stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}

	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, stderr.String())
	}
	return strings.TrimSpace(string(out)), nil
}

// createRepository makes a repository with the history's commits, and checks out its main branch.
// It returns the IDs of the commits, oldest first.
func createRepository(ctx context.Context, dir string, h *history) ([]string, error) {
	// Each get-mark makes fast-import print the ID of a commit.
	var queries strings.Builder
	for number := 1; number <= h.commits; number++ {
		fmt.Fprintf(&queries, "get-mark :%d\n", number)
	}
	ids, err := importRepository(ctx, dir, h.script.String()+queries.String())
	return strings.Fields(ids), err
}

// importRepository makes a repository from a script for git fast-import, and returns what that has printed.
func importRepository(ctx context.Context, dir, script string) (string, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	if _, err := Git(ctx, dir, "", "init", "--quiet", "--initial-branch=main"); err != nil {
		return "", err
	}
	printed, err := Git(ctx, dir, script, "fast-import", "--quiet")
	if err != nil {
		return "", err
	}
	_, err = Git(ctx, dir, "", "reset", "--quiet", "--hard")
	return printed, err
}
