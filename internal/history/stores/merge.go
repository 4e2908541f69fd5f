package stores

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cisave/cisave/internal/history/sqlite"
)

// MergeRequest says which stores to add to which.
type MergeRequest struct {
	// Into is the address of the store that gets the runs. A local one is made if need be.
	Into string
	// Sources holds local stores, and folders in which every .db file at any depth is one.
	Sources []string
	Getenv  func(string) string
	// Note receives what the user should know but is no error. It must not be nil.
	Note func(message string)
}

// Merged is what came of a merge.
type Merged struct {
	// Added counts the runs that were new.
	Added int
	// Problems joins the errors of the sources that were left out, wholly or in part. It is nil if none was.
	Problems error
}

// Merge adds the runs and traces of some stores to another. It fails only if that one cannot be opened.
func Merge(ctx context.Context, request MergeRequest) (Merged, error) {
	if isHub(request.Into) {
		return mergeIntoHub(ctx, request)
	}
	db, err := sqlite.Create(ctx, request.Into)
	if err != nil {
		return Merged{}, err
	}
	defer db.Close()
	merge := func(ctx context.Context, from *sqlite.DB) (int, error) {
		added, err := db.Merge(ctx, from)
		if err == nil {
			sqlite.NoteLeftOutTraces(request.Note, db.MergeTraces(ctx, from))
		}
		return added, err
	}
	return mergeEach(ctx, request.Sources, merge), nil
}

func mergeIntoHub(ctx context.Context, request MergeRequest) (Merged, error) {
	hub, err := OpenHub(request.Into, request.Getenv)
	if err != nil {
		return Merged{}, err
	}
	hub.Note = request.Note
	upload := func(ctx context.Context, from *sqlite.DB) (int, error) {
		records, err := from.AllSealed(ctx)
		if err != nil {
			return 0, err
		}
		return hub.Upload(ctx, records, from.Trace)
	}
	return mergeEach(ctx, request.Sources, upload), nil
}

// mergeFunc adds the runs of one store to the target, and returns how many were new.
type mergeFunc func(ctx context.Context, from *sqlite.DB) (added int, err error)

func mergeEach(ctx context.Context, sources []string, merge mergeFunc) Merged {
	var files []string
	var problems []error
	for _, source := range sources {
		found, err := findStores(source)
		files = append(files, found...)
		problems = append(problems, err)
	}

	total := 0
	for _, file := range files {
		added, err := mergeFile(ctx, file, merge)
		total += added
		problems = append(problems, err)
	}
	return Merged{Added: total, Problems: errors.Join(problems...)}
}

func mergeFile(ctx context.Context, file string, merge mergeFunc) (added int, err error) {
	from, err := sqlite.Open(ctx, file)
	if err != nil {
		return 0, err
	}
	defer from.Close()
	return merge(ctx, from)
}

// findStores returns a source that is a file, or the stores in one that is a folder.
// With an error, it returns those that it had found by then.
func findStores(source string) ([]string, error) {
	info, err := os.Stat(source)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []string{source}, nil
	}

	var files []string
	err = fs.WalkDir(os.DirFS(source), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		// A hidden file may be an export that is still being written.
		isHidden := strings.HasPrefix(entry.Name(), ".")
		if entry.Type().IsRegular() && filepath.Ext(path) == ".db" && !isHidden {
			files = append(files, filepath.Join(source, path))
		}
		return nil
	})
	return files, err
}
