package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

// Commit is a commit as [Repo.Log] lists it.
type Commit struct {
	ID   string
	Tree string
	// Parents is empty where a shallow clone ends.
	Parents []string
	// Time is that of committing, in Unix seconds.
	Time        int64
	AuthorEmail string
	Message     string
}

// logFormat starts with a NUL, which ends the "commit" line that git prints of its own accord.
const logFormat = "%x00%H%x00%T%x00%P%x00%ct%x00%ae%x00%B%x00"

// The fields of logFormat.
const (
	logID = iota
	logTree
	logParents
	logTime
	logAuthorEmail
	logMessage
	logFieldCount
)

// Log returns the given commits and all of their ancestors, parents first.
// A tip that starts with ^ leaves out that commit and its ancestors.
func (r *Repo) Log(ctx context.Context, tips []string) ([]Commit, error) {
	if len(tips) == 0 {
		return nil, nil
	}
	args := []string{"rev-list", "--topo-order", "--reverse", "--encoding=UTF-8", "--format=" + logFormat, "--stdin"}
	return parseOutput(ctx, r, command{args: args, input: joinLines(tips)}, readLog)
}

func readLog(out *bufio.Reader) ([]Commit, error) {
	var commits []Commit
	for {
		// This is git's own "commit" line or, after the last commit, only a line feed.
		_, err := readField(out, nul)
		if errors.Is(err, io.EOF) {
			return commits, nil
		}
		if err != nil {
			return nil, err
		}
		commit, err := readCommit(out)
		if err != nil {
			return nil, err
		}
		commits = append(commits, commit)
	}
}

func readCommit(out *bufio.Reader) (Commit, error) {
	var fields [logFieldCount]string
	for i := range fields {
		field, err := readField(out, nul)
		if err != nil {
			return Commit{}, err
		}
		fields[i] = field
	}
	seconds, _ := strconv.ParseInt(fields[logTime], 10, 64) // git prints nothing for a malformed date.
	return Commit{
		ID:          fields[logID],
		Tree:        fields[logTree],
		Parents:     strings.Fields(fields[logParents]),
		Time:        seconds,
		AuthorEmail: fields[logAuthorEmail],
		Message:     fields[logMessage],
	}, nil
}

// ResolveCommit returns the ID of the commit that a revision names.
func (r *Repo) ResolveCommit(ctx context.Context, revision string) (string, error) {
	return r.output(ctx, "rev-parse", "--verify", "--end-of-options", revision+"^{commit}")
}

// TreeOf returns the ID of a commit's tree.
func (r *Repo) TreeOf(ctx context.Context, commit string) (string, error) {
	return r.output(ctx, "rev-parse", "--verify", commit+"^{tree}")
}

// IsAncestor reports whether git can show that one commit leads to another. A commit leads to itself.
func (r *Repo) IsAncestor(ctx context.Context, ancestor, descendant string) bool {
	_, err := r.output(ctx, "merge-base", "--is-ancestor", "--end-of-options", ancestor, descendant)
	return err == nil
}

// Snapshot holds the IDs of a commit and of its tree.
type Snapshot struct {
	Commit string
	Tree   string
}

// FirstParents returns a commit and up to limit of its first-parent ancestors, newest first.
func (r *Repo) FirstParents(ctx context.Context, commit string, limit int) ([]Snapshot, error) {
	maxCount := "--max-count=" + strconv.Itoa(limit+1)
	listing, err := r.output(ctx,
		"rev-list", "--first-parent", "--no-commit-header", "--format=%H %T", maxCount, commit, "--")
	if err != nil {
		return nil, err
	}
	var chain []Snapshot
	for line := range strings.Lines(listing) {
		id, tree, _ := strings.Cut(strings.TrimSpace(line), " ")
		chain = append(chain, Snapshot{Commit: id, Tree: tree})
	}
	return chain, nil
}

// Header is what a commit's own object says of it.
type Header struct {
	Snapshot
	Parents     []string
	CommittedAt time.Time
	AuthorEmail string
	Message     string
}

// Header reads the commit that a revision names. The commit names its parents even where a shallow clone ends.
func (r *Repo) Header(ctx context.Context, revision string) (Header, error) {
	answer, err := r.run(ctx, command{args: []string{"cat-file", "--batch"}, input: revision + "^{commit}\n"})
	if err != nil {
		return Header{}, err
	}
	description, object, exists := strings.Cut(answer, "\n")
	if !exists {
		return Header{}, fmt.Errorf("git has no commit %.64s", revision)
	}

	beforeMessage, message, _ := strings.Cut(object, "\n\n")
	header := Header{Message: strings.TrimSuffix(message, "\n")}
	header.Commit, _, _ = strings.Cut(description, " ")
	for line := range strings.SplitSeq(beforeMessage, "\n") {
		name, value, _ := strings.Cut(line, " ")
		switch name {
		case "tree":
			header.Tree = value
		case "parent":
			header.Parents = append(header.Parents, value)
		case "author":
			header.AuthorEmail = emailIn(value)
		case "committer":
			header.CommittedAt = timeIn(value)
		}
	}
	return header, nil
}

// emailIn reads an identity such as "A Name <a@example.org> 1700000000 +0100".
func emailIn(identity string) string {
	_, afterName, _ := strings.Cut(identity, "<")
	email, _, _ := strings.Cut(afterName, ">")
	return email
}

// timeIn reads the same identity as emailIn. A malformed date reads as 1970, and a huge one is cut down.
func timeIn(identity string) time.Time {
	// These bits reach the year 2514. A time with a five-digit year could not be written as JSON.
	const secondsBits = 35
	words := strings.Split(identity, " ")
	if len(words) < 2 {
		return time.Time{}
	}
	seconds, _ := strconv.ParseInt(words[len(words)-2], 10, secondsBits)
	return time.Unix(seconds, 0).UTC()
}
