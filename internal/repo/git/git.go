// Package git reads repositories through the git program. It uses plumbing
// commands with NUL-separated output, so that neither odd paths nor the user's
// settings change a result. It never fetches and never changes a repository.
package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/parallel"
)

// Repo is a repository, bare or with a work tree.
type Repo struct {
	dir string
	env []string
	// Shallow means that history is cut off.
	Shallow bool
	// partial means that git would fetch an object that it lacks.
	partial bool
	// unstored is nil unless this is a scratch view whose work tree has files that were hashed, but not copied.
	unstored *unstored
}

// Inherited from a hook, these would point git at another repository.
var redirections = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}

// Open finds the repository that holds dir.
func Open(ctx context.Context, dir string) (*Repo, error) {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(redirections, name)
	})
	// Allowing no protocol stops a partial clone's lazy fetches in any version of git.
	env = append(env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "GIT_NO_REPLACE_OBJECTS=1", "GIT_OPTIONAL_LOCKS=0", "LC_ALL=C")
	repo := &Repo{dir: dir, env: env}
	ask := func(args ...string) *parallel.Pending[string] {
		return parallel.Start(func() (string, error) { return repo.output(ctx, "", args...) })
	}
	shallow := ask("rev-parse", "--is-shallow-repository")
	top := ask("rev-parse", "--show-toplevel")
	partial := ask("config", "--get-regexp", `^(extensions\.partialclone|remote\..*\.(promisor|partialclonefilter))$`)
	if shallow.Wait().Err != nil {
		return nil, shallow.Err
	}
	repo.Shallow = shallow.Value == "true"
	repo.partial = partial.Wait().Err == nil
	// From a subfolder, some commands would show only that folder.
	if top.Wait().Err == nil && top.Value != "" {
		repo.dir = top.Value
	}
	return repo, nil
}

// Root returns the top folder of the work tree.
func (r *Repo) Root() string { return r.dir }

// stream runs git and hands its output to read, which must read all of it or fail.
func (r *Repo) stream(ctx context.Context, input string, read func(*bufio.Reader) error, args ...string) error {
	running, stop := context.WithCancel(ctx)
	defer stop()
	cmd := exec.CommandContext(running, "git", append([]string{"-C", r.dir}, args...)...)
	var stderr bytes.Buffer
	cmd.Env = r.env
	cmd.Stdin = strings.NewReader(input)
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("running git: %w", err)
	}
	readErr := read(bufio.NewReaderSize(stdout, 1<<16))
	cutShort := errors.Is(readErr, io.EOF) || errors.Is(readErr, io.ErrUnexpectedEOF)
	if readErr != nil && !cutShort {
		stop()
	}
	waitErr := cmd.Wait()
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case waitErr != nil && (readErr == nil || cutShort):
		return fmt.Errorf("git %s: %.300s (%w)", args[0], strings.Join(strings.Fields(stderr.String()), " "), waitErr)
	}
	return readErr
}

// output runs git and returns what it printed, without the last line feed.
func (r *Repo) output(ctx context.Context, input string, args ...string) (string, error) {
	var text strings.Builder
	err := r.stream(ctx, input, func(out *bufio.Reader) error {
		_, err := out.WriteTo(&text)
		return err
	}, args...)
	return strings.TrimSuffix(text.String(), "\n"), err
}

// field reads up to a terminator, and drops it.
func field(out *bufio.Reader, terminator byte) (string, error) {
	text, err := out.ReadString(terminator)
	if err != nil {
		return "", err
	}
	return text[:len(text)-1], nil
}

func atEnd(out *bufio.Reader) bool {
	_, err := out.Peek(1)
	return err != nil
}

func lines(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return strings.Join(items, "\n") + "\n"
}

func joinWithNUL(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return strings.Join(items, "\x00") + "\x00"
}

func splitAtNUL(listing string) []string {
	return strings.FieldsFunc(listing, func(c rune) bool { return c == 0 })
}
