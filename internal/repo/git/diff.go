package git

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/cisave/cisave/datasets"
)

// These are the modes of the entries that are not plain files.
const (
	// SubmoduleMode is the mode of an entry that points to a commit elsewhere.
	SubmoduleMode = 0o160000
	// SymlinkMode is the mode of a symbolic link.
	SymlinkMode = 0o120000
)

// Delta is one path that differs between two trees. A rename is a deletion and an addition.
type Delta struct {
	Path string
	Old  datasets.Entry
	New  datasets.Entry
}

// LineCount is the size of a Delta. Both counts are zero for a binary file.
type LineCount struct {
	Added   int
	Deleted int
}

// diffTreeArgs make git list every changed path in full, whatever the user's settings.
var diffTreeArgs = []string{"diff-tree", "-r", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=none"}

// Diff compares any two commits or trees.
func (r *Repo) Diff(ctx context.Context, from, to string) ([]Delta, error) {
	args := slices.Concat(diffTreeArgs, []string{"--raw", "--end-of-options", from, to})
	return parseOutput(ctx, r, command{args: args}, readDeltas)
}

// readDeltas reads the whole output of a diff with --raw and -z.
func readDeltas(out *bufio.Reader) ([]Delta, error) {
	var deltas []Delta
	for !atEnd(out) {
		record, err := readField(out, nul)
		if err != nil {
			return nil, err
		}
		delta, err := readDelta(record, out)
		if err != nil {
			return nil, err
		}
		deltas = append(deltas, delta)
	}
	return deltas, nil
}

// readDelta takes a record such as ":100644 100755 OLD-ID NEW-ID M", and reads the path that follows it.
func readDelta(record string, out *bufio.Reader) (Delta, error) {
	const (
		oldMode = iota
		newMode
		oldID
		newID
		_ // the status letter
		fieldCount
	)
	fields := strings.Fields(strings.TrimPrefix(record, ":"))
	if len(fields) != fieldCount {
		return Delta{}, unexpectedOutput("diff-tree", record)
	}
	path, err := readField(out, nul)
	if err != nil {
		return Delta{}, err
	}
	return Delta{
		Path: path,
		Old:  parseEntry(fields[oldMode], fields[oldID]),
		New:  parseEntry(fields[newMode], fields[newID]),
	}, nil
}

// parseEntry returns the zero Entry for mode zero, by which git means an absent file.
func parseEntry(octalMode, id string) datasets.Entry {
	mode, _ := strconv.ParseUint(octalMode, 8, 32)
	if mode == 0 {
		return datasets.Entry{}
	}
	return datasets.Entry{Mode: uint32(mode), Blob: id}
}

func unexpectedOutput(subcommand, record string) error {
	return fmt.Errorf("git %s printed %.60q", subcommand, record)
}

// Deltas returns what each commit changed since its first parent. It reads trees, but no blobs.
func (r *Repo) Deltas(ctx context.Context, commits []*Commit) ([][]Delta, error) {
	deltas := make([][]Delta, len(commits))
	err := r.diffEach(ctx, commits, "--raw", func(index int, record string, out *bufio.Reader) error {
		delta, err := readDelta(record, out)
		if err != nil {
			return err
		}
		deltas[index] = append(deltas[index], delta)
		return nil
	})
	return deltas, err
}

// LineCounts returns the size of each of a commit's Deltas, by path. git gives
// up at a missing blob, so every blob of every commit must exist.
func (r *Repo) LineCounts(ctx context.Context, commits []*Commit) ([]map[string]LineCount, error) {
	counts := make([]map[string]LineCount, len(commits))
	forGit := make([]*Commit, len(commits))
	for i, commit := range commits {
		rest, counted, err := r.unstored.countLines(ctx, commit)
		if err != nil {
			return nil, err
		}
		forGit[i] = rest
		counts[i] = counted
	}

	err := r.diffEach(ctx, forGit, "--numstat", func(index int, record string, _ *bufio.Reader) error {
		path, count, err := parseLineCount(record)
		if err != nil {
			return err
		}
		if counts[index] == nil {
			counts[index] = map[string]LineCount{}
		}
		counts[index][path] = count
		return nil
	})
	return counts, err
}

// parseLineCount takes a record of --numstat: added lines, deleted lines and the path, separated by tabs.
func parseLineCount(record string) (path string, count LineCount, err error) {
	added, rest, _ := strings.Cut(record, "\t")
	deleted, path, found := strings.Cut(rest, "\t")
	if !found {
		return "", LineCount{}, unexpectedOutput("diff-tree", record)
	}
	// A binary file has dashes, which read as zero.
	count.Added, _ = strconv.Atoi(added)
	count.Deleted, _ = strconv.Atoi(deleted)
	return path, count, nil
}

// recordReader takes one record about the commit at an index, and reads any fields of out that belong to it.
type recordReader func(index int, record string, out *bufio.Reader) error

// diffEach has one git process compare each commit with its first parent, in the given format.
func (r *Repo) diffEach(ctx context.Context, commits []*Commit, format string, read recordReader) error {
	pairs := make([]string, len(commits))
	for i, commit := range commits {
		pairs[i] = commit.ID
		if len(commit.Parents) > 0 {
			pairs[i] += " " + commit.Parents[0]
		}
	}
	diffTree := command{
		args:  slices.Concat(diffTreeArgs, []string{"--stdin", "--always", "--root", format}),
		input: joinLines(pairs),
	}
	return r.stream(ctx, diffTree, func(out *bufio.Reader) error { return readDiffs(out, commits, read) })
}

// readDiffs reads output in which each commit's ID comes before its records.
func readDiffs(out *bufio.Reader, commits []*Commit, read recordReader) error {
	started := 0
	for !atEnd(out) {
		record, err := readField(out, nul)
		if err != nil {
			return err
		}
		if started < len(commits) && record == commits[started].ID {
			started++
			continue
		}
		if started == 0 {
			return fmt.Errorf("git diff-tree printed %.60q before any commit", record)
		}
		if err := read(started-1, record, out); err != nil {
			return err
		}
	}
	if started < len(commits) {
		return fmt.Errorf(
			"git could not compare commit %s with its parent: %w", commits[started].ID, io.ErrUnexpectedEOF)
	}
	return nil
}

// Tree lists the files of a commit or tree, as if it had added them all.
func (r *Repo) Tree(ctx context.Context, commit string) ([]Delta, error) {
	lsTree := command{args: []string{"ls-tree", "-r", "-z", "--full-tree", commit}}
	return parseOutput(ctx, r, lsTree, readTree)
}

// readTree reads records such as "100644 blob ID\tPATH".
func readTree(out *bufio.Reader) ([]Delta, error) {
	const (
		mode = iota
		_    // the type
		id
		fieldCount
	)
	var files []Delta
	for !atEnd(out) {
		record, err := readField(out, nul)
		if err != nil {
			return nil, err
		}
		entry, path, _ := strings.Cut(record, "\t")
		fields := strings.Fields(entry)
		if len(fields) != fieldCount {
			return nil, unexpectedOutput("ls-tree", record)
		}
		files = append(files, Delta{Path: path, New: parseEntry(fields[mode], fields[id])})
	}
	return files, nil
}
