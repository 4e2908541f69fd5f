package faulttrial

// This file finds the commits whose changes to source can be undone, so that their own tests may fail.

import (
	"context"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/repo/source"
)

// maxFixedFiles keeps out new features and refactorings, whose tests would not even load without them.
const maxFixedFiles = 5

// editsOfFix returns a commit's edits to source. It returns nil unless the commit is small, and changes tests too.
func (x *experiment) editsOfFix(ctx context.Context, parent, commit string) ([]git.Delta, error) {
	deltas, err := x.repo.Diff(ctx, parent, commit)
	if err != nil {
		return nil, err
	}
	var edits []git.Delta
	changesTests := false
	for _, delta := range deltas {
		kind := source.KindOf(delta.Path, nil)
		switch {
		case kind == datasets.Test || source.InTestFolder(delta.Path):
			changesTests = true
		case kind != datasets.Source || !x.isOwnCode(delta.Path):
		case delta.Old.Exists() && delta.New.Mode == delta.Old.Mode && delta.New.Mode != git.SymlinkMode:
			edits = append(edits, delta)
		default:
			return nil, nil
		}
	}
	if !changesTests || len(edits) > maxFixedFiles {
		return nil, nil
	}
	return edits, nil
}

// contentsBefore returns the files as they were before some edits, by path.
func (x *experiment) contentsBefore(ctx context.Context, edits []git.Delta) (map[string]string, error) {
	var blobs []string
	for _, edit := range edits {
		blobs = append(blobs, edit.Old.Blob)
	}
	contents := map[string]string{}
	err := x.repo.ReadBlobs(ctx, blobs, func(i int, content []byte) { contents[edits[i].Path] = string(content) })
	return contents, err
}
