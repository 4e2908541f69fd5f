package layers

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strconv"
)

// A layer is a gzipped tar file, as in an OCI image. It holds, in this order:
//
//   - a global header, whose PAX records give the format's version, and the digests of the trees before and after;
//   - a header for each path that is deleted or changes its kind, deepest first;
//   - the entries that are new or changed, by path.
//
// A deletion is marked by a PAX record. OCI marks it by a special name, which a real file could have too.
const (
	formatVersion = 1

	versionRecord = "CISAVE.format_version"
	baseRecord    = "CISAVE.base"
	resultRecord  = "CISAVE.result"
	deletedRecord = "CISAVE.deleted"
)

func globalHeader(base, result Tree) *tar.Header {
	return &tar.Header{
		Typeflag: tar.TypeXGlobalHeader,
		PAXRecords: map[string]string{
			versionRecord: strconv.Itoa(formatVersion),
			baseRecord:    base.Digest(),
			resultRecord:  result.Digest(),
		},
	}
}

// checkGlobalHeader returns an error unless a layer's first header is of a known format, and names the given base.
func checkGlobalHeader(h *tar.Header, base Tree) error {
	version, _ := strconv.Atoi(h.PAXRecords[versionRecord]) // Text that is no number gives 0.
	switch {
	case h.Typeflag != tar.TypeXGlobalHeader || version < 1:
		return errors.New("cisave did not write it")
	case version > formatVersion:
		return fmt.Errorf("it has format version %d, and this release reads up to %d; upgrade cisave",
			version, formatVersion)
	case h.PAXRecords[baseRecord] != base.Digest():
		return fmt.Errorf("its base is %.80q, and the target is %s", h.PAXRecords[baseRecord], base.Digest())
	}
	return nil
}

func deletionHeader(name string) *tar.Header {
	return &tar.Header{
		Typeflag:   tar.TypeReg,
		Name:       name,
		PAXRecords: map[string]string{deletedRecord: "1"},
	}
}

func isDeletion(h *tar.Header) bool {
	return h.PAXRecords[deletedRecord] != ""
}

// eachHeader reads a layer from its start, and calls visit with each header and its content until visit fails.
func eachHeader(layer io.ReadSeeker, visit func(h *tar.Header, content io.Reader) error) error {
	if _, err := layer.Seek(0, io.SeekStart); err != nil {
		return err
	}
	unzipped, err := gzip.NewReader(layer)
	if err != nil {
		return err
	}

	archive := tar.NewReader(unzipped)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := visit(header, archive); err != nil {
			return err
		}
	}
}

// A checksum is a SHA-256.
type checksum [sha256.Size]byte

func checksumOf(content io.Reader) (checksum, error) {
	hash := sha256.New()
	if _, err := io.Copy(hash, content); err != nil {
		return checksum{}, err
	}
	return checksum(hash.Sum(nil)), nil
}

func formatDigest(sum []byte) string {
	return fmt.Sprintf("sha256:%x", sum)
}
