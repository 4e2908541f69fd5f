package layers

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
)

// The modes of a folder and a file while they are written. Their own modes may forbid that.
const (
	writableFolder = 0o700
	writableFile   = 0o600
)

// Apply replays a layer on a folder that is identical to the layer's base, and returns the folder's new tree.
//
// It checks the layer's digest and every entry before it writes, so a layer that is refused changes nothing.
// It never writes outside the folder.
func Apply(layer io.ReadSeeker, digest, dir string) (Tree, error) {
	if err := checkDigest(layer, digest); err != nil {
		return nil, err
	}
	base, err := Scan(dir)
	if err != nil {
		return nil, err
	}
	want, err := validate(layer, base)
	if err != nil {
		return nil, fmt.Errorf("the layer is refused: %w", err)
	}

	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	if err := extract(layer, root, base, want); err != nil {
		return nil, fmt.Errorf("applying the layer, which has left %s incomplete: %w", dir, err)
	}

	// A file system may ignore letter case or modes, so the result is read back.
	got, err := Scan(dir)
	if err != nil {
		return nil, err
	}
	if got.Digest() != want.Digest() {
		return nil, fmt.Errorf("%s differs from the layer's result; "+
			"its file system cannot hold those names, modes or links", dir)
	}
	return got, nil
}

func checkDigest(layer io.ReadSeeker, want string) error {
	if _, err := layer.Seek(0, io.SeekStart); err != nil {
		return err
	}
	sum, err := checksumOf(layer)
	if err != nil {
		return err
	}
	if got := formatDigest(sum[:]); got != want {
		return fmt.Errorf("the layer has the digest %s, not %s; fetch it again", got, want)
	}
	return nil
}

// extract writes a layer that is known to lead from the base to the result.
func extract(layer io.ReadSeeker, root *os.Root, base, result Tree) error {
	if err := makeFoldersWritable(root, base); err != nil {
		return err
	}
	err := eachHeader(layer, func(h *tar.Header, content io.Reader) error {
		return extractEntry(root, h, content)
	})
	if err != nil {
		return err
	}
	return setFolderModes(root, result)
}

func makeFoldersWritable(root *os.Root, tree Tree) error {
	for _, name := range tree.sortedPaths() {
		e := tree[name]
		if e.kind != tar.TypeDir || e.mode&writableFolder == writableFolder {
			continue
		}
		if err := root.Chmod(name, e.mode|writableFolder); err != nil {
			return err
		}
	}
	return nil
}

// setFolderModes goes deepest first, since a folder's mode may shut off what it holds.
func setFolderModes(root *os.Root, tree Tree) error {
	for _, name := range slices.Backward(tree.sortedPaths()) {
		e := tree[name]
		if e.kind != tar.TypeDir {
			continue
		}
		if err := root.Chmod(name, e.mode); err != nil {
			return err
		}
	}
	return nil
}

func extractEntry(root *os.Root, h *tar.Header, content io.Reader) error {
	switch {
	case h.Typeflag == tar.TypeXGlobalHeader:
		return nil
	case isDeletion(h):
		return root.Remove(h.Name)
	case h.Typeflag == tar.TypeDir:
		return root.MkdirAll(h.Name, writableFolder)
	}

	// A file is replaced and never changed in place, since it may have another name outside the folder.
	if err := root.Remove(h.Name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	switch h.Typeflag {
	case tar.TypeSymlink:
		return root.Symlink(h.Linkname, h.Name)
	case tar.TypeLink:
		return root.Link(h.Linkname, h.Name)
	default:
		return createFile(root, h, content)
	}
}

func createFile(root *os.Root, h *tar.Header, content io.Reader) error {
	file, err := root.OpenFile(h.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, writableFile)
	if err != nil {
		return err
	}
	defer file.Close()

	if _, err := io.Copy(file, content); err != nil {
		return err
	}
	if err := file.Chmod(modeOf(h)); err != nil {
		return err
	}
	return file.Close()
}

func modeOf(h *tar.Header) fs.FileMode {
	return h.FileInfo().Mode() & keptModeBits
}
