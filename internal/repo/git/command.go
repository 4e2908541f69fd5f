package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
)

// command is one run of git.
type command struct {
	args []string
	// input is what git reads on its standard input.
	input string
}

// subcommand returns the first argument after any settings, which are given as -c NAME=VALUE.
func (c command) subcommand() string {
	args := c.args
	for args[0] == "-c" {
		args = args[2:]
	}
	return args[0]
}

const outputBufferBytes = 64 << 10

// stream runs git and hands its output to read, which must read all of it or fail.
// If the output ends early because git failed, the error is git's own.
func (r *Repo) stream(ctx context.Context, c command, read func(*bufio.Reader) error) error {
	running, stop := context.WithCancel(ctx)
	defer stop()

	var stderr bytes.Buffer
	cmd := exec.CommandContext(running, "git", append([]string{"-C", r.dir}, c.args...)...)
	cmd.Env = r.env
	cmd.Stdin = strings.NewReader(c.input)
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return fmt.Errorf("running git: %w", err)
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("running git: %w", err)
	}

	readErr := read(bufio.NewReaderSize(stdout, outputBufferBytes))
	readToEnd := readErr == nil || errors.Is(readErr, io.EOF) || errors.Is(readErr, io.ErrUnexpectedEOF)
	if !readToEnd {
		stop() // Otherwise git would wait for ever to write the rest.
	}
	waitErr := cmd.Wait()

	if ctx.Err() != nil {
		return ctx.Err()
	}
	if waitErr != nil && readToEnd {
		complaint := strings.Join(strings.Fields(stderr.String()), " ")
		return fmt.Errorf("git %s: %.300s (%w)", c.subcommand(), complaint, waitErr)
	}
	return readErr
}

// run runs git and returns what it printed, without the last line feed.
func (r *Repo) run(ctx context.Context, c command) (string, error) {
	var text strings.Builder
	err := r.stream(ctx, c, func(out *bufio.Reader) error {
		_, err := out.WriteTo(&text)
		return err
	})
	return strings.TrimSuffix(text.String(), "\n"), err
}

// output is run for a command without input.
func (r *Repo) output(ctx context.Context, args ...string) (string, error) {
	return r.run(ctx, command{args: args})
}

// parseOutput runs git, and returns what parse makes of its output as it arrives.
func parseOutput[T any](ctx context.Context, r *Repo, c command, parse func(*bufio.Reader) (T, error)) (T, error) {
	var result T
	err := r.stream(ctx, c, func(out *bufio.Reader) error {
		var err error
		result, err = parse(out)
		return err
	})
	return result, err
}

// nul ends each field of git's output under -z.
const nul = '\x00'

// readField reads up to a terminator, and drops it.
func readField(out *bufio.Reader, terminator byte) (string, error) {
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

// joinLines ends each item with a line feed.
func joinLines(items []string) string { return terminateEach(items, "\n") }

// joinWithNUL ends each item with a NUL.
func joinWithNUL(items []string) string { return terminateEach(items, "\x00") }

func terminateEach(items []string, terminator string) string {
	if len(items) == 0 {
		return ""
	}
	return strings.Join(items, terminator) + terminator
}

// splitAtNUL leaves out empty fields.
func splitAtNUL(listing string) []string {
	return strings.FieldsFunc(listing, func(c rune) bool { return c == nul })
}
