package layers

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
)

// A layer beyond these is refused before anything is written.
const (
	MaxUnpackedBytes = 16 << 30
	MaxEntries       = 1_000_000
)

// Apply makes a folder, which must be identical to the layer's base, identical to its result, and returns that signature.
// It rehearses the whole layer first, so one that is refused changes nothing. It writes nothing outside the folder.
func Apply(layer io.ReadSeeker, digest, dir string) (Signature, error) {
	if _, err := layer.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	content, err := sum(layer)
	if got := fmt.Sprintf("sha256:%x", content); err != nil || got != digest {
		return nil, cmp.Or(err, fmt.Errorf("the layer has the digest %s, not %s; fetch it again", got, digest))
	}
	base, err := Sign(dir)
	if err != nil {
		return nil, err
	}
	result, err := rehearse(layer, base)
	if err != nil {
		return nil, fmt.Errorf("the layer is refused: %w", err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	if err := write(layer, root, base, result); err != nil {
		return nil, fmt.Errorf("applying the layer, which has left %s incomplete: %w", dir, err)
	}
	// A file system may ignore letter case or modes.
	now, err := Sign(dir)
	if err == nil && now.Digest() != result.Digest() {
		err = fmt.Errorf("%s differs from the layer's result; its file system cannot hold those names, modes or links", dir)
	}
	return now, err
}

func eachHeader(layer io.ReadSeeker, visit func(*tar.Header, io.Reader) error) error {
	if _, err := layer.Seek(0, io.SeekStart); err != nil {
		return err
	}
	unzipped, err := gzip.NewReader(layer)
	if err != nil {
		return err
	}
	for reader := tar.NewReader(unzipped); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = visit(header, reader)
		}
		if err != nil {
			return err
		}
	}
}

// rehearse applies a layer to a signature alone.
func rehearse(layer io.ReadSeeker, base Signature) (Signature, error) {
	tree := maps.Clone(base)
	children := map[string]int{}
	for name := range tree {
		children[path.Dir(name)]++
	}
	var promised string
	var entries, bytes int64
	err := eachHeader(layer, func(h *tar.Header, content io.Reader) (err error) {
		entries++
		bytes = bytes + min(h.Size, MaxUnpackedBytes+1)
		if entries == 1 {
			promised = h.PAXRecords[resultRecord]
			return checkStart(h, base)
		}
		folder := path.Dir(h.Name)
		old := tree[h.Name]
		switch {
		case entries > MaxEntries || bytes > MaxUnpackedBytes:
			return fmt.Errorf("it exceeds the limit of %d entries or %d GiB", MaxEntries, MaxUnpackedBytes>>30)
		case !filepath.IsLocal(h.Name) || h.Name == "." || filepath.ToSlash(filepath.Clean(h.Name)) != h.Name || (folder != "." && tree[folder].Kind != tar.TypeDir):
			return fmt.Errorf("%q is not inside a folder of the target", h.Name)
		case h.PAXRecords[deletedRecord] != "" && old.Kind != 0 && children[h.Name] == 0:
			children[folder]--
			delete(tree, h.Name)
			return nil
		case h.PAXRecords[deletedRecord] != "" || (old.Kind != 0 && old.Kind != h.Typeflag):
			return fmt.Errorf("%q is not what it expects there", h.Name)
		case old.Kind == 0:
			children[folder]++
		}
		tree[h.Name], err = tree.entryOf(h, content)
		return err
	})
	if err == nil && tree.Digest() != promised {
		err = errors.New("it does not lead to the tree that it names")
	}
	return tree, err
}

func checkStart(h *tar.Header, base Signature) error {
	switch version, _ := strconv.Atoi(h.PAXRecords[versionRecord]); {
	case h.Typeflag != tar.TypeXGlobalHeader || version < 1:
		return errors.New("cisave did not write it")
	case version > formatVersion:
		return fmt.Errorf("it has format version %d, and this release reads up to %d; upgrade cisave", version, formatVersion)
	case h.PAXRecords[baseRecord] != base.Digest():
		return fmt.Errorf("its base is %.80q, and the target is %s", h.PAXRecords[baseRecord], base.Digest())
	}
	return nil
}

func (s Signature) entryOf(h *tar.Header, content io.Reader) (e entry, err error) {
	e.Kind = h.Typeflag
	switch e.Kind {
	case tar.TypeDir:
		e.Mode = h.FileInfo().Mode() & modeBits
	case tar.TypeReg:
		e.Mode = h.FileInfo().Mode() & modeBits
		e.Content, err = sum(content)
	case tar.TypeSymlink:
		e.Link = h.Linkname
	case tar.TypeLink:
		if first := s[h.Linkname]; first.Kind == tar.TypeReg && h.Linkname < h.Name {
			return entry{e.Kind, first.Mode, first.Content, h.Linkname}, nil
		}
		err = fmt.Errorf("%q is a hard link to %q, which is no earlier file of the target", h.Name, h.Linkname)
	default:
		err = fmt.Errorf("%q is no file, folder or link", h.Name)
	}
	return e, err
}

// write replaces files and never changes one, since it may have another name outside the folder.
func write(layer io.ReadSeeker, root *os.Root, base, result Signature) error {
	for _, name := range base.paths() {
		if e := base[name]; e.Kind == tar.TypeDir && e.Mode&0o700 != 0o700 {
			if err := root.Chmod(name, e.Mode|0o700); err != nil {
				return err
			}
		}
	}
	err := eachHeader(layer, func(h *tar.Header, content io.Reader) error {
		switch h.Typeflag {
		case tar.TypeXGlobalHeader:
			return nil
		case tar.TypeDir:
			if h.PAXRecords[deletedRecord] == "" {
				return root.MkdirAll(h.Name, 0o700)
			}
		}
		if err := root.Remove(h.Name); h.PAXRecords[deletedRecord] != "" || (err != nil && !errors.Is(err, fs.ErrNotExist)) {
			return err
		}
		switch h.Typeflag {
		case tar.TypeSymlink:
			return root.Symlink(h.Linkname, h.Name)
		case tar.TypeLink:
			return root.Link(h.Linkname, h.Name)
		}
		file, err := root.OpenFile(h.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return cmp.Or(err, file.Chmod(h.FileInfo().Mode()&modeBits), file.Close())
	})
	for _, name := range slices.Backward(result.paths()) {
		if e := result[name]; err == nil && e.Kind == tar.TypeDir {
			err = root.Chmod(name, e.Mode)
		}
	}
	return err
}

// Clear removes a folder, though some below it are read-only, and makes it anew.
func Clear(dir string) error {
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700) // If it matters, removing says so.
		}
		return nil
	})
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.MkdirAll(dir, 0o777)
}
