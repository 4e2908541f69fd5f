// Package layers is Conch's environment differencing engine. It signs a folder, captures what has
// changed since as a layer, and applies a layer to another copy of that folder.
package layers

import (
	"archive/tar"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
)

// entry is all that is kept of a path. Owners and times are not.
type entry struct {
	// Kind is a tar type.
	Kind byte
	Mode fs.FileMode
	// Content is a file's digest. Link is a symbolic link's text or, for a hard link, the first path of the same file.
	Content [sha256.Size]byte
	Link    string
}

const modeBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// Signature is the state of everything below a folder, by path. An empty folder's may be nil.
type Signature map[string]entry

func (s Signature) paths() []string { return slices.Sorted(maps.Keys(s)) }

// Digest is the same for identical trees.
func (s Signature) Digest() string {
	hash := sha256.New()
	for _, name := range s.paths() {
		e := s[name]
		fmt.Fprintf(hash, "%q %c %o %x %q\n", name, e.Kind, uint32(e.Mode), e.Content, e.Link)
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}

func sum(content io.Reader) (digest [sha256.Size]byte, err error) {
	hash := sha256.New()
	_, err = io.Copy(hash, content)
	return [sha256.Size]byte(hash.Sum(nil)), err
}

// Sign reads a folder. It follows no link.
func Sign(dir string) (Signature, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	s := Signature{}
	infos := map[string]fs.FileInfo{}
	if err := s.addFolder(root, ".", infos); err != nil {
		return nil, fmt.Errorf("signing %s: %w", dir, err)
	}
	alike := map[entry][]string{}
	for _, name := range s.paths() {
		e := s[name]
		if first := slices.IndexFunc(alike[e], func(other string) bool { return os.SameFile(infos[name], infos[other]) }); first >= 0 {
			s[name] = entry{tar.TypeLink, e.Mode, e.Content, alike[e][first]}
		} else if e.Kind == tar.TypeReg && mayBeLinked(infos[name]) {
			alike[e] = append(alike[e], name)
		}
	}
	return s, nil
}

func (s Signature) addFolder(root *os.Root, folder string, infos map[string]fs.FileInfo) error {
	file, err := root.Open(folder)
	if err != nil {
		return err
	}
	children, err := file.Readdirnames(0)
	_ = file.Close()
	for i := 0; i < len(children) && err == nil; i++ {
		name := path.Join(folder, children[i])
		infos[name], err = root.Lstat(name)
		if err == nil {
			s[name], err = describe(root, name, infos[name])
		}
		if err == nil && infos[name].IsDir() {
			err = s.addFolder(root, name, infos)
		}
	}
	return err
}

func describe(root *os.Root, name string, info fs.FileInfo) (e entry, err error) {
	switch info.Mode().Type() {
	case fs.ModeDir:
		return entry{Kind: tar.TypeDir, Mode: info.Mode() & modeBits}, nil
	case fs.ModeSymlink:
		e.Kind = tar.TypeSymlink
		e.Link, err = root.Readlink(name)
		return e, err
	case 0:
		file, err := root.Open(name)
		if err != nil {
			return e, err
		}
		defer file.Close()
		content, err := sum(file)
		return entry{Kind: tar.TypeReg, Mode: info.Mode() & modeBits, Content: content}, err
	}
	return e, fmt.Errorf("%q is a device, socket or pipe, which a layer cannot hold; remove it", name)
}
