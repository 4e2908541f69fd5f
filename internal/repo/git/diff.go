package git

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/cisave/cisave/datasets"
)

// SubmoduleMode is the mode of an entry that points to a commit elsewhere.
const SubmoduleMode = 0o160000

// SymlinkMode is the mode of a symbolic link.
const SymlinkMode = 0o120000

// Delta is one path that differs between a commit and its first parent.
type Delta struct {
	Path     string
	Old, New datasets.Entry
}

// LineCount is the size of a Delta. Both counts are zero for a binary file.
type LineCount struct{ Added, Deleted int }

// diffTree compares each commit with its first parent, and hands every record
// to read with the commit's index. Renames are not detected, so both paths count.
func (r *Repo) diffTree(ctx context.Context, commits []*Commit, format string, read func(index int, record string, out *bufio.Reader) error) error {
	pairs := make([]string, len(commits))
	for i, commit := range commits {
		pairs[i] = commit.ID
		if len(commit.Parents) > 0 {
			pairs[i] += " " + commit.Parents[0]
		}
	}
	return r.stream(ctx, lines(pairs), func(out *bufio.Reader) error {
		index := -1
		for !atEnd(out) {
			record, err := field(out, 0)
			switch {
			case err != nil:
				return err
			case index+1 < len(commits) && record == commits[index+1].ID:
				index++
			case index < 0:
				return fmt.Errorf("git diff-tree printed %.60q before any commit", record)
			default:
				if err := read(index, record, out); err != nil {
					return err
				}
			}
		}
		if index+1 < len(commits) {
			return fmt.Errorf("git could not compare commit %s with its parent: %w", commits[index+1].ID, io.ErrUnexpectedEOF)
		}
		return nil
	}, "diff-tree", "--stdin", "--always", "--root", "-r", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=none", format)
}

// Deltas returns what each commit changed. It reads trees, but no blobs.
func (r *Repo) Deltas(ctx context.Context, commits []*Commit) ([][]Delta, error) {
	deltas := make([][]Delta, len(commits))
	err := r.diffTree(ctx, commits, "--raw", func(index int, record string, out *bufio.Reader) error {
		delta, err := readDelta(record, out)
		deltas[index] = append(deltas[index], delta)
		return err
	})
	return deltas, err
}

func readDelta(record string, out *bufio.Reader) (Delta, error) {
	parts := strings.Fields(strings.TrimPrefix(record, ":"))
	if len(parts) != 5 {
		return Delta{}, fmt.Errorf("git diff-tree printed %.60q", record)
	}
	path, err := field(out, 0)
	return Delta{Path: path, Old: entry(parts[0], parts[2]), New: entry(parts[1], parts[3])}, err
}

func readDeltas(out *bufio.Reader) ([]Delta, error) {
	var deltas []Delta
	for !atEnd(out) {
		record, err := field(out, 0)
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

// Diff compares any two commits or trees.
func (r *Repo) Diff(ctx context.Context, from, to string) (deltas []Delta, err error) {
	err = r.stream(ctx, "", func(out *bufio.Reader) error {
		deltas, err = readDeltas(out)
		return err
	}, "diff-tree", "-r", "-z", "--raw", "--no-renames", "--no-abbrev", "--ignore-submodules=none", "--end-of-options", from, to)
	return deltas, err
}

// Files lists the work tree's tracked and untracked files, but not the ignored ones.
func (r *Repo) Files(ctx context.Context) ([]string, error) {
	listing, err := r.output(ctx, "", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate")
	return splitAtNUL(listing), err
}

// LineCounts returns the size of each of a commit's Deltas, by path. git gives
// up at a missing blob, so every blob of every commit must exist.
func (r *Repo) LineCounts(ctx context.Context, commits []*Commit) ([]map[string]LineCount, error) {
	counts := make([]map[string]LineCount, len(commits))
	storedParts := make([]*Commit, len(commits))
	for i, commit := range commits {
		var err error
		storedParts[i], counts[i], err = r.unstored.countLines(ctx, commit)
		if err != nil {
			return nil, err
		}
	}
	err := r.diffTree(ctx, storedParts, "--numstat", func(index int, record string, _ *bufio.Reader) error {
		parts := strings.SplitN(record, "\t", 3)
		if len(parts) != 3 {
			return fmt.Errorf("git diff-tree printed %.60q", record)
		}
		// A binary file has dashes, which read as zero.
		added, _ := strconv.Atoi(parts[0])
		deleted, _ := strconv.Atoi(parts[1])
		if counts[index] == nil {
			counts[index] = map[string]LineCount{}
		}
		counts[index][parts[2]] = LineCount{added, deleted}
		return nil
	})
	return counts, err
}

// Tree lists a commit's files, as if it had added them all.
func (r *Repo) Tree(ctx context.Context, commit string) ([]Delta, error) {
	var files []Delta
	err := r.stream(ctx, "", func(out *bufio.Reader) error {
		for !atEnd(out) {
			record, err := field(out, 0)
			if err != nil {
				return err
			}
			about, path, _ := strings.Cut(record, "\t")
			parts := strings.Fields(about)
			if len(parts) != 3 {
				return fmt.Errorf("git ls-tree printed %.60q", record)
			}
			files = append(files, Delta{Path: path, New: entry(parts[0], parts[2])})
		}
		return nil
	}, "ls-tree", "-r", "-z", "--full-tree", commit)
	return files, err
}

func entry(mode, id string) datasets.Entry {
	bits, _ := strconv.ParseUint(mode, 8, 32)
	if bits == 0 {
		return datasets.Entry{}
	}
	return datasets.Entry{Mode: uint32(bits), Blob: id}
}

var hunkHeader = regexp.MustCompile(`(?m)^@@ -(\d+)(?:,(\d+))? `)

// Hunks returns the first and last old line of each change between two blobs. For an insertion, they are the lines around it.
func (r *Repo) Hunks(ctx context.Context, oldBlob, newBlob string) (hunks [][2]int, err error) {
	err = r.unstored.store(ctx, []string{oldBlob, newBlob})
	if err != nil {
		return nil, err
	}
	patch, err := r.output(ctx, "", "diff", "--no-ext-diff", "--no-textconv", "--no-color", "--unified=0", "--inter-hunk-context=0", oldBlob, newBlob)
	for _, header := range hunkHeader.FindAllStringSubmatch(patch, -1) {
		first, _ := strconv.Atoi(header[1])
		count, _ := strconv.Atoi(cmp.Or(header[2], "1"))
		hunks = append(hunks, [2]int{first, first + cmp.Or(count, 2) - 1})
	}
	return hunks, err
}
