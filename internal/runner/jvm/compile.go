package jvm

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/cisave/cisave/internal/cache"
	"github.com/cisave/cisave/internal/cleanup"
	"github.com/cisave/cisave/internal/runner"
)

// Compile returns the class files of some embedded sources, by their paths. command is javac and its options, and
// version tells that compiler from others. Compiling takes seconds, so the result is kept in the user's cache.
func Compile(
	ctx context.Context, process runner.Process, sources fs.FS, version string, command ...string,
) (map[string][]byte, error) {
	store := cache.ForUser(process.Getenv("CISAVE_CACHE"))
	name := fmt.Sprint("classes ", runner.DigestOfFiles(sources), version, command)
	if classes, isCached := cache.Load[map[string][]byte](store, name); isCached {
		return classes, nil
	}

	folder, err := cleanup.NewFolder()
	if err != nil {
		return nil, err
	}
	defer folder.Remove()
	if err := os.CopyFS(folder.Path, sources); err != nil {
		return nil, err
	}
	// The compiler ends before its own optimiser would pay.
	command = slices.Concat(command, []string{"-J-XX:TieredStopAtLevel=1", "-proc:none", "-d", folder.Path})
	for file := range filesIn(folder.Path, ".java") {
		command = append(command, filepath.Join(folder.Path, file))
	}
	if _, err := process.Output(ctx, command); err != nil {
		return nil, err
	}
	classes := filesIn(folder.Path, ".class")
	_ = store.Put(name, classes) // Without a cache, the next run compiles again.
	return classes, nil
}

// filesIn returns the content of the files that have an extension, in a folder that has just been filled.
func filesIn(folder, extension string) map[string][]byte {
	contents := map[string][]byte{}
	files := os.DirFS(folder)
	_ = fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, _ error) error {
		if path.Ext(name) == extension {
			contents[name], _ = fs.ReadFile(files, name)
		}
		return nil
	})
	return contents
}
