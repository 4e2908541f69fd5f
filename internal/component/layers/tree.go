package layers

import (
	"archive/tar"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
)

// Tree describes everything below a folder, by its path with forward slashes. A nil Tree is an empty folder.
type Tree map[string]entry

// An entry is all that is kept of a path. Owners and times are not kept.
type entry struct {
	// kind is tar.TypeDir, tar.TypeReg, tar.TypeSymlink or tar.TypeLink.
	kind byte
	// mode holds the keptModeBits of anything but a symbolic link.
	mode fs.FileMode
	// content is zero for a folder or a symbolic link.
	content checksum
	// link is a symbolic link's target. For a hard link, it is the first path of the same file.
	link string
}

const keptModeBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// sortedPaths has each folder before what it holds.
func (t Tree) sortedPaths() []string {
	return slices.Sorted(maps.Keys(t))
}

// Digest is the same for identical trees. Layers store it, so how it is computed is part of their format.
func (t Tree) Digest() string {
	hash := sha256.New()
	for _, name := range t.sortedPaths() {
		e := t[name]
		fmt.Fprintf(hash, "%q %c %o %x %q\n", name, e.kind, uint32(e.mode), e.content, e.link)
	}
	return formatDigest(hash.Sum(nil))
}

// Scan reads and hashes everything below a folder. It follows no symbolic link.
// A device, socket or pipe is an error.
func Scan(dir string) (Tree, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()

	s := scanner{root: root, tree: Tree{}, infos: map[string]fs.FileInfo{}}
	if err := s.addChildren("."); err != nil {
		return nil, fmt.Errorf("signing %s: %w", dir, err)
	}
	s.markHardLinks()
	return s.tree, nil
}

type scanner struct {
	root *os.Root
	tree Tree
	// infos tells which of the tree's paths are names of the same file.
	infos map[string]fs.FileInfo
}

// addChildren adds all that is below a folder. It cannot use fs.WalkDir, which refuses names that are not UTF-8.
func (s scanner) addChildren(folder string) error {
	children, err := s.list(folder)
	if err != nil {
		return err
	}
	for _, child := range children {
		if err := s.add(path.Join(folder, child)); err != nil {
			return err
		}
	}
	return nil
}

func (s scanner) list(folder string) ([]string, error) {
	file, err := s.root.Open(folder)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Readdirnames(0)
}

func (s scanner) add(name string) error {
	info, err := s.root.Lstat(name)
	if err != nil {
		return err
	}
	s.infos[name] = info

	mode := info.Mode()
	switch {
	case mode.Type() == fs.ModeDir:
		s.tree[name] = entry{kind: tar.TypeDir, mode: mode & keptModeBits}
		return s.addChildren(name)
	case mode.IsRegular():
		return s.addFile(name, mode)
	case mode.Type() == fs.ModeSymlink:
		return s.addSymlink(name)
	default:
		return fmt.Errorf("%q is a device, socket or pipe, which a layer cannot hold; remove it", name)
	}
}

func (s scanner) addFile(name string, mode fs.FileMode) error {
	file, err := s.root.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()

	content, err := checksumOf(file)
	if err != nil {
		return err
	}
	s.tree[name] = entry{kind: tar.TypeReg, mode: mode & keptModeBits, content: content}
	return nil
}

func (s scanner) addSymlink(name string) error {
	target, err := s.root.Readlink(name)
	if err != nil {
		return err
	}
	s.tree[name] = entry{kind: tar.TypeSymlink, link: target}
	return nil
}

// markHardLinks turns each name of a file, other than the first in sorted order, into a hard link to that first one.
func (s scanner) markHardLinks() {
	// Only paths with equal entries can be the same file.
	firstNames := map[entry][]string{}
	for _, name := range s.tree.sortedPaths() {
		e := s.tree[name]
		if e.kind != tar.TypeReg {
			continue
		}

		candidates := firstNames[e]
		same := slices.IndexFunc(candidates, func(other string) bool {
			return os.SameFile(s.infos[name], s.infos[other])
		})
		if same >= 0 {
			s.tree[name] = s.tree.hardLinkTo(candidates[same])
		} else if mayHaveOtherNames(s.infos[name]) {
			firstNames[e] = append(candidates, name)
		}
	}
}

// hardLinkTo returns the entry for another name of a file in the tree.
func (t Tree) hardLinkTo(name string) entry {
	e := t[name]
	e.kind = tar.TypeLink
	e.link = name
	return e
}
