package git

// This file moves the files that a visit must not let git overwrite.

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

func (v *Visit) onDisk(file string) string { return filepath.Join(v.repo.dir, file) }

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}

func move(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	return os.Rename(from, to)
}

// keep moves a file to where it waits for the end of the visit. If one waits there already, that is the user's.
func (v *Visit) keep(file string) error {
	if exists(v.kept("files", file)) {
		return v.moveToLeftovers([]string{file})
	}
	return move(v.onDisk(file), v.kept("files", file))
}

// keepEdits sets aside the edited files that have not been yet.
func (v *Visit) keepEdits() error {
	for _, file := range v.found.Edited {
		if exists(v.kept("files", file)) || !exists(v.onDisk(file)) {
			continue
		}
		if err := v.keep(file); err != nil {
			return err
		}
	}
	return nil
}

// moveToLeftovers does not delete the files, since a person may have written them.
func (v *Visit) moveToLeftovers(files []string) error {
	for _, file := range files {
		leftover := filepath.Join(v.repo.gitDir, leftoversFolder, file)
		if err := errors.Join(os.RemoveAll(leftover), move(v.onDisk(file), leftover)); err != nil {
			return err
		}
		v.removeEmptyFolders(file)
	}
	return nil
}

// remove deletes a tracked file, which may be gone already.
func (v *Visit) remove(file string) {
	_ = os.Remove(v.onDisk(file))
	v.removeEmptyFolders(file)
}

func (v *Visit) removeEmptyFolders(around string) {
	working, _ := os.Getwd() // Like git, this spares the folder in which the user's shell is.
	for folder := path.Dir(around); folder != "."; folder = path.Dir(folder) {
		info, err := os.Lstat(v.onDisk(folder))
		if err != nil || !info.IsDir() || v.onDisk(folder) == working || os.Remove(v.onDisk(folder)) != nil {
			return
		}
	}
}

// clearWay sets aside whatever is not tracked, and lies where another commit has a file.
func (v *Visit) clearWay(deltas []Delta) error {
	// What then remains in a folder that becomes a file is not tracked.
	for _, delta := range deltas {
		if !delta.New.Exists() && delta.Old.Mode != SubmoduleMode {
			v.remove(delta.Path)
		}
	}
	for _, delta := range deltas {
		if delta.Old.Exists() || delta.New.Mode == SubmoduleMode {
			continue
		}
		if err := eachFile(v.repo.dir, v.obstacleTo(delta.Path), v.keep); err != nil {
			return err
		}
	}
	return nil
}

// obstacleTo returns the first part of a path that is not a folder, or else the whole path.
func (v *Visit) obstacleTo(file string) string {
	obstacle := ""
	for name := range strings.SplitSeq(file, "/") {
		obstacle = path.Join(obstacle, name)
		if info, err := os.Lstat(v.onDisk(obstacle)); err != nil || !info.IsDir() {
			break
		}
	}
	return obstacle
}

// eachFile visits all but the folders at or below a path, which need not exist. Paths start from the root.
func eachFile(root, start string, visit func(file string) error) error {
	if !exists(filepath.Join(root, start)) {
		return nil
	}
	return filepath.WalkDir(filepath.Join(root, start), func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		relative, _ := filepath.Rel(root, file) // The file is below the root.
		return visit(filepath.ToSlash(relative))
	})
}

// returnKeptFiles gives the files a new time, or a build tool would take what it has made of another version for fresh.
func (v *Visit) returnKeptFiles() error {
	var returned []Delta
	err := eachFile(v.kept("files"), ".", func(file string) error {
		if err := move(v.kept("files", file), v.onDisk(file)); err != nil {
			return err
		}
		v.touch(file)
		returned = append(returned, Delta{Path: file})
		return nil
	})
	v.tellVersionsApart(returned)
	return err
}

func (v *Visit) removeNewFiles(ctx context.Context) error {
	listing, err := v.repo.output(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	wasThere := map[string]bool{}
	for _, file := range v.found.Untracked {
		wasThere[file] = true
	}
	// A repository inside this one is listed with a slash, and is left alone.
	isOld := func(file string) bool { return wasThere[file] || strings.HasSuffix(file, "/") }
	return v.moveToLeftovers(slices.DeleteFunc(splitAtNUL(listing), isOld))
}

func (v *Visit) touch(file string) {
	if _, isRegular := v.versionOf(file); isRegular {
		_ = os.Chtimes(v.onDisk(file), time.Time{}, time.Now()) // The content is in place either way.
	}
}

// fileVersion is all by which some caches, such as Python's of bytecode, tell that a file has changed.
type fileVersion struct {
	path         string
	size, second int64
}

func (v *Visit) versionOf(path string) (fileVersion, bool) {
	info, err := os.Lstat(v.onDisk(path))
	if err != nil || !info.Mode().IsRegular() {
		return fileVersion{}, false
	}
	return fileVersion{path: path, size: info.Size(), second: info.ModTime().Unix()}, true
}

func (v *Visit) noteVersions(deltas []Delta) {
	for _, delta := range deltas {
		if version, ok := v.versionOf(delta.Path); ok {
			v.versions[version] = true
		}
	}
}

// tellVersionsApart gives a later time to the files that have just been written, if one looks like an earlier version.
func (v *Visit) tellVersionsApart(deltas []Delta) {
	looksOld := func(delta Delta) bool {
		version, ok := v.versionOf(delta.Path)
		return ok && v.versions[version]
	}
	if !slices.ContainsFunc(deltas, looksOld) {
		return
	}
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
	for _, delta := range deltas {
		if looksOld(delta) {
			v.touch(delta.Path)
		}
	}
}
