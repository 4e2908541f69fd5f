package layers

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
)

// A layer is a gzipped tar file, as in an OCI image. Its first header names the trees before and after. Deletions
// follow, deepest first, marked by a record and not by a name that a real file could have; and then the rest, by path.
const (
	formatVersion = 1

	versionRecord = "CISAVE.format_version"
	baseRecord    = "CISAVE.base"
	resultRecord  = "CISAVE.result"
	deletedRecord = "CISAVE.deleted"
)

// Capture writes what has changed in a folder since it had the base signature. It returns
// the layer's digest, which is the same for the same change, and the folder's new signature.
func Capture(w io.Writer, dir string, base Signature) (digest string, now Signature, err error) {
	now, err = Sign(dir)
	if err != nil {
		return "", nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", nil, err
	}
	defer func() { _ = root.Close() }()
	hash := sha256.New()
	zipped := gzip.NewWriter(io.MultiWriter(w, hash))
	layer := tar.NewWriter(zipped)
	err = layer.WriteHeader(&tar.Header{Typeflag: tar.TypeXGlobalHeader, PAXRecords: map[string]string{
		versionRecord: strconv.Itoa(formatVersion), baseRecord: base.Digest(), resultRecord: now.Digest(),
	}})
	for _, name := range slices.Backward(base.paths()) {
		if err == nil && now[name].Kind != base[name].Kind {
			err = layer.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: name, PAXRecords: map[string]string{deletedRecord: "1"}})
		}
	}
	for _, name := range now.paths() {
		if err == nil && now[name] != base[name] {
			err = writeEntry(layer, root, name, now[name])
		}
	}
	err = cmp.Or(err, layer.Close(), zipped.Close())
	if err != nil {
		return "", nil, fmt.Errorf("capturing %s: %w", dir, err)
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil)), now, nil
}

func writeEntry(layer *tar.Writer, root *os.Root, name string, e entry) error {
	header := &tar.Header{Typeflag: e.Kind, Name: name, Linkname: e.Link, Mode: int64(e.Mode.Perm())}
	for bit, special := range []fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if e.Mode&special != 0 {
			header.Mode |= 0o1000 << bit
		}
	}
	if e.Kind != tar.TypeReg {
		return layer.WriteHeader(header)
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
	if layer.WriteHeader(header) != nil {
		return fmt.Errorf("%q cannot be stored", name)
	}
	content, err := sum(io.TeeReader(file, layer))
	if err == nil && content != e.Content {
		err = fmt.Errorf("%q changed meanwhile; stop whatever writes it", name)
	}
	return err
}
