package layers

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/cisave/cisave/internal/atomicfile"
)

// Capture writes the layer that leads from a base to a folder as it is now.
// It returns the layer's digest, which is the same for the same change, and the folder's tree.
func Capture(w io.Writer, dir string, base Tree) (digest string, result Tree, err error) {
	result, err = Scan(dir)
	if err != nil {
		return "", nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", nil, err
	}
	defer func() { _ = root.Close() }()

	hash := sha256.New()
	if err := writeLayer(io.MultiWriter(w, hash), root, base, result); err != nil {
		return "", nil, fmt.Errorf("capturing %s: %w", dir, err)
	}
	return formatDigest(hash.Sum(nil)), result, nil
}

// CaptureToFile is [Capture] into a file, which it replaces atomically. The file must be outside the folder.
func CaptureToFile(path, dir string, base Tree) (digest string, result Tree, err error) {
	err = atomicfile.Write(path, func(w io.Writer) error {
		digest, result, err = Capture(w, dir, base)
		return err
	})
	if err != nil {
		return "", nil, err
	}
	return digest, result, nil
}

func writeLayer(w io.Writer, root *os.Root, base, result Tree) error {
	zipped := gzip.NewWriter(w)
	archive := tar.NewWriter(zipped)
	if err := archive.WriteHeader(globalHeader(base, result)); err != nil {
		return err
	}

	for _, name := range slices.Backward(base.sortedPaths()) {
		if result[name].kind == base[name].kind {
			continue
		}
		if err := archive.WriteHeader(deletionHeader(name)); err != nil {
			return err
		}
	}
	for _, name := range result.sortedPaths() {
		if result[name] == base[name] {
			continue
		}
		if err := writeEntry(archive, root, name, result[name]); err != nil {
			return err
		}
	}

	if err := archive.Close(); err != nil {
		return err
	}
	return zipped.Close()
}

func writeEntry(archive *tar.Writer, root *os.Root, name string, e entry) error {
	header := &tar.Header{Typeflag: e.kind, Name: name, Linkname: e.link, Mode: unixMode(e.mode)}
	if e.kind != tar.TypeReg {
		return archive.WriteHeader(header)
	}

	file, err := root.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	header.Size = info.Size()
	if err := archive.WriteHeader(header); err != nil {
		return fmt.Errorf("%q cannot be stored", name)
	}

	// The file is hashed again as it is copied, since the layer must hold what the scan saw.
	content, err := checksumOf(io.TeeReader(file, archive))
	if err != nil {
		return err
	}
	if content != e.content {
		return fmt.Errorf("%q changed meanwhile; stop whatever writes it", name)
	}
	return nil
}

// unixMode returns a mode as tar stores it. Go keeps the three special bits in other places than Unix does.
func unixMode(mode fs.FileMode) int64 {
	const (
		sticky = 0o1000
		setgid = 0o2000
		setuid = 0o4000
	)
	bits := int64(mode.Perm())
	if mode&fs.ModeSticky != 0 {
		bits |= sticky
	}
	if mode&fs.ModeSetgid != 0 {
		bits |= setgid
	}
	if mode&fs.ModeSetuid != 0 {
		bits |= setuid
	}
	return bits
}
