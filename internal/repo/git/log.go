package git

import (
	"bufio"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Commit is a commit's own data.
type Commit struct {
	ID, Tree    string
	Parents     []string
	Time        int64 // of committing, in Unix seconds
	AuthorEmail string
	Message     string
}

// Log returns the given commits and all of their ancestors, parents first.
func (r *Repo) Log(ctx context.Context, tips []string) ([]Commit, error) {
	if len(tips) == 0 {
		return nil, nil
	}
	var commits []Commit
	err := r.stream(ctx, lines(tips), func(out *bufio.Reader) error {
		for {
			// git's own "commit" line comes first; after the last commit, only a line feed.
			if _, err := field(out, 0); err != nil {
				return nil //nolint:nilerr // The end of the output. If git failed, stream says so.
			}
			var parts [6]string
			for i := range parts {
				var err error
				parts[i], err = field(out, 0)
				if err != nil {
					return err
				}
			}
			seconds, _ := strconv.ParseInt(parts[2], 10, 64) // git prints nothing for a malformed date.
			commits = append(commits, Commit{ID: parts[0], Parents: strings.Fields(parts[1]), Time: seconds, AuthorEmail: parts[3], Message: parts[4], Tree: parts[5]})
		}
	}, "rev-list", "--topo-order", "--reverse", "--encoding=UTF-8", "--format=%x00%H%x00%P%x00%ct%x00%ae%x00%B%x00%T%x00", "--stdin")
	return commits, err
}

// ResolveCommit returns the ID of the commit that a revision names.
func (r *Repo) ResolveCommit(ctx context.Context, revision string) (string, error) {
	return r.output(ctx, "", "rev-parse", "--verify", "--end-of-options", revision+"^{commit}")
}

// IsAncestor reports whether git can show that one commit leads to another.
func (r *Repo) IsAncestor(ctx context.Context, ancestor, descendant string) bool {
	_, err := r.output(ctx, "", "merge-base", "--is-ancestor", "--end-of-options", ancestor, descendant)
	return err == nil
}

// Snapshot is a commit and its tree.
type Snapshot struct{ Commit, Tree string }

// FirstParents returns a commit and up to limit of its first-parent ancestors, newest first.
func (r *Repo) FirstParents(ctx context.Context, commit string, limit int) (chain []Snapshot, err error) {
	listing, err := r.output(ctx, "", "rev-list", "--first-parent", "--no-commit-header", "--format=%H %T", "--max-count="+strconv.Itoa(limit+1), commit, "--")
	for ids := range slices.Chunk(strings.Fields(listing), 2) {
		chain = append(chain, Snapshot{ids[0], ids[len(ids)-1]})
	}
	return chain, err
}

// Header is what a commit says of itself.
type Header struct {
	Parents     []string
	CommittedAt time.Time
	AuthorEmail string
}

// Header reads the commit itself, which names its parents even where a shallow clone ends.
func (r *Repo) Header(ctx context.Context, commit string) (header Header, err error) {
	text, err := r.output(ctx, "", "cat-file", "commit", commit)
	text, _, _ = strings.Cut(text, "\n\n")
	for line := range strings.SplitSeq(text, "\n") {
		switch words := strings.Split(line, " "); {
		case words[0] == "parent":
			header.Parents = append(header.Parents, words[len(words)-1])
		case words[0] == "author":
			_, rest, _ := strings.Cut(line, "<")
			header.AuthorEmail, _, _ = strings.Cut(rest, ">")
		case words[0] == "committer" && len(words) > 2:
			seconds, _ := strconv.ParseInt(words[len(words)-2], 10, 35) // A malformed date reads as 1970, and a huge one is cut down.
			header.CommittedAt = time.Unix(seconds, 0).UTC()
		}
	}
	return header, err
}
