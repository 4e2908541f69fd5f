package insight

// This file reads past commits, and gives their files the names that they have today.

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/internal/evidence"
	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/repo/mine"
)

// pastCommit is a commit whose first parent is at hand.
type pastCommit struct {
	id     string
	header git.Header
	// deltas is sorted by path. A file that was moved later has its last path.
	deltas []git.Delta
	// moves maps the path that this commit has moved a file from to the file's last path.
	moves map[string]string
	// change is nil if the commit could not be mined.
	change *features.Change
}

// readCommits returns up to limit first-parent commits, newest first.
// A root commit, or the last one of a shallow clone, has nothing to be compared with, and is left out.
func readCommits(ctx context.Context, repo *git.Repo, tip string, limit int) ([]*pastCommit, error) {
	chain, err := repo.FirstParents(ctx, tip, limit)
	if err != nil || len(chain) < 2 {
		return nil, err
	}
	ids := make([]string, len(chain)-1)
	forGit := make([]*git.Commit, len(ids))
	for i := range ids {
		ids[i] = chain[i].Commit
		forGit[i] = &git.Commit{ID: ids[i], Tree: chain[i].Tree, Parents: []string{chain[i+1].Commit}}
	}
	deltas, err := repo.Deltas(ctx, forGit)
	if err != nil {
		return nil, err
	}
	// A trace can judge a commit that could not be mined.
	mined, _ := mine.Chain(ctx, repo, ids, chain[len(ids)].Commit, false, &mine.ScanCache{})

	commits := make([]*pastCommit, len(ids))
	names := laterNames{}
	for i, id := range ids {
		commit := &pastCommit{id: id}
		commit.header, err = repo.Header(ctx, id)
		if err != nil {
			return nil, err
		}
		commit.deltas, commit.moves = names.follow(deltas[i])
		if len(mined.Steps) == len(ids) {
			commit.change = features.Fold(mined.Steps[len(ids)-1-i])
		}
		commits[i] = commit
	}
	return commits, nil
}

// laterNames maps a path that a file once had to its last one.
type laterNames map[string]string

func (n laterNames) of(file string) string { return cmp.Or(n[file], file) }

// follow takes the deltas of each commit, newest first. It returns them, and the moves among them, under later names.
func (n laterNames) follow(deltas []git.Delta) (renamed []git.Delta, moves map[string]string) {
	for _, delta := range deltas {
		renamed = append(renamed, git.Delta{Path: n.of(delta.Path), Old: delta.Old, New: delta.New})
	}
	slices.SortStableFunc(renamed, func(a, b git.Delta) int { return cmp.Compare(a.Path, b.Path) })

	moves = map[string]string{}
	for from, to := range findMoves(deltas) {
		moves[n.of(from)] = n.of(to)
		n[from] = n.of(to)
	}
	return renamed, moves
}

// findMoves maps a deleted path to the only added one that has the same content, or else the same last part.
func findMoves(deltas []git.Delta) map[string]string {
	added := map[string][]string{}
	for _, delta := range deltas {
		if !delta.Old.Exists() {
			for _, mark := range marksOf(delta.Path, delta.New) {
				added[mark] = append(added[mark], delta.Path)
			}
		}
	}
	moves := map[string]string{}
	taken := map[string]bool{}
	for _, delta := range deltas {
		if delta.New.Exists() {
			continue
		}
		for _, mark := range marksOf(delta.Path, delta.Old) {
			if targets := added[mark]; len(targets) == 1 && !taken[targets[0]] {
				moves[delta.Path] = targets[0]
				taken[targets[0]] = true
				break
			}
		}
	}
	return moves
}

// marksOf returns what a file may keep when it is moved, the surest first.
func marksOf(file string, entry datasets.Entry) []string {
	name := path.Base(file)
	return []string{entry.Blob + "/" + name, entry.Blob, "/" + name}
}

// blobs holds the past versions of the files that a trace looks into, by [blobKey].
type blobs struct {
	contents map[string][]byte
	sources  map[string]*trace.Source
	// lacking holds those that a partial clone does not have.
	lacking map[string]bool
}

// blobKey ends in the path, since the parser takes a module's name from that.
func blobKey(file string, entry datasets.Entry) string { return entry.Blob + "/" + file }

// readBlobs reads the code and the settings that the commits have changed, and parses the code in one batch.
func readBlobs(
	ctx context.Context, repo *git.Repo, checkout *evidence.Checkout, t *trace.Trace, commits []*pastCommit,
) (blobs, error) {
	b := blobs{contents: map[string][]byte{}, lacking: map[string]bool{}}
	if checkout.Tracer == nil {
		return b, nil
	}
	wanted := wantedBlobs(checkout, t, commits)
	present, err := repo.Objects(ctx, slices.Collect(maps.Values(wanted)))
	if err != nil {
		return b, err
	}
	var keys, ids []string
	for key, id := range wanted {
		b.lacking[key] = present[id].Type != "blob"
		if !b.lacking[key] {
			keys = append(keys, key)
			ids = append(ids, id)
		}
	}

	code := map[string][]byte{}
	err = repo.ReadBlobs(ctx, ids, func(i int, content []byte) {
		// An empty file differs from an absent one, which is nil.
		kept := append([]byte{}, content...)
		b.contents[keys[i]] = kept
		if checkout.Tracer.IsSource(keys[i]) {
			code[keys[i]] = kept
		}
	})
	if err != nil || len(code) == 0 {
		return b, err
	}
	b.sources, err = checkout.Tracer.Parse(ctx, checkout.Process, checkout.Installation, code)
	return b, err
}

// wantedBlobs maps keys to git's IDs.
func wantedBlobs(checkout *evidence.Checkout, t *trace.Trace, commits []*pastCommit) map[string]string {
	isSettings := map[string]bool{}
	for i := range t.Nodes {
		if t.Nodes[i].Kind == trace.Settings {
			isSettings[t.Nodes[i].Path] = true
		}
	}
	wanted := map[string]string{}
	for _, commit := range commits {
		for _, delta := range commit.deltas {
			if !isSettings[delta.Path] && !checkout.Tracer.IsSource(delta.Path) {
				continue
			}
			for _, entry := range []datasets.Entry{delta.Old, delta.New} {
				if entry.Exists() {
					wanted[blobKey(delta.Path, entry)] = entry.Blob
				}
			}
		}
	}
	return wanted
}

func (b blobs) versionsOf(delta git.Delta) evidence.Versions {
	return evidence.Versions{
		Path:       delta.Path,
		Old:        b.sourceOf(delta.Path, delta.Old),
		New:        b.sourceOf(delta.Path, delta.New),
		OldContent: b.contents[blobKey(delta.Path, delta.Old)],
		NewContent: b.contents[blobKey(delta.Path, delta.New)],
	}
}

// sourceOf returns nil for a file that is absent.
func (b blobs) sourceOf(file string, entry datasets.Entry) *trace.Source {
	if !entry.Exists() {
		return nil
	}
	return cmp.Or(b.sources[blobKey(file, entry)], &trace.Source{})
}

func (b blobs) lacks(delta git.Delta) bool {
	return b.lacking[blobKey(delta.Path, delta.Old)] || b.lacking[blobKey(delta.Path, delta.New)]
}
