package layers

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"path/filepath"
)

// A layer beyond these limits is refused before anything is written.
const (
	maxUnpackedGiB   = 16
	maxUnpackedBytes = maxUnpackedGiB << 30
	maxEntries       = 1_000_000
)

// validate applies a layer to a copy of its base in memory, and returns the tree that results.
// It fails on anything that would reach outside the folder, or that Capture would not have written.
func validate(layer io.ReadSeeker, base Tree) (Tree, error) {
	v := &validator{tree: maps.Clone(base), childCounts: map[string]int{}}
	for name := range base {
		v.childCounts[path.Dir(name)]++
	}

	if err := eachHeader(layer, v.visit); err != nil {
		return nil, err
	}
	if v.tree.Digest() != v.promisedDigest {
		return nil, errors.New("it does not lead to the tree that it names")
	}
	return v.tree, nil
}

type validator struct {
	// tree is the folder as it would be after the headers that have been visited.
	tree Tree
	// childCounts says how many entries each of its folders holds.
	childCounts map[string]int
	// promisedDigest is what the global header says of the final tree.
	promisedDigest string

	headers       int
	unpackedBytes int64
}

func (v *validator) visit(h *tar.Header, content io.Reader) error {
	v.headers++
	v.unpackedBytes += min(h.Size, maxUnpackedBytes+1) // A forged size must not make the sum overflow.
	if v.headers == 1 {
		v.promisedDigest = h.PAXRecords[resultRecord]
		return checkGlobalHeader(h, v.tree)
	}

	if v.headers > maxEntries || v.unpackedBytes > maxUnpackedBytes {
		return fmt.Errorf("it exceeds the limit of %d entries or %d GiB", maxEntries, maxUnpackedGiB)
	}
	if !v.isInsideFolder(h.Name) {
		return fmt.Errorf("%q is not inside a folder of the target", h.Name)
	}
	if isDeletion(h) {
		return v.remove(h.Name)
	}
	return v.put(h, content)
}

// isInsideFolder reports whether a name is a plain relative path, whose parent is a folder and not a link to one.
func (v *validator) isInsideFolder(name string) bool {
	isClean := filepath.ToSlash(filepath.Clean(name)) == name
	if !filepath.IsLocal(name) || !isClean || name == "." {
		return false
	}
	parent := path.Dir(name)
	return parent == "." || v.tree[parent].kind == tar.TypeDir
}

// remove deletes a file, a link or an empty folder.
func (v *validator) remove(name string) error {
	_, exists := v.tree[name]
	if !exists || v.childCounts[name] != 0 {
		return unexpectedEntryError(name)
	}
	delete(v.tree, name)
	v.childCounts[path.Dir(name)]--
	return nil
}

// put adds an entry, or replaces one of the same kind.
func (v *validator) put(h *tar.Header, content io.Reader) error {
	old, exists := v.tree[h.Name]
	if exists && old.kind != h.Typeflag {
		return unexpectedEntryError(h.Name)
	}
	e, err := v.entryOf(h, content)
	if err != nil {
		return err
	}

	v.tree[h.Name] = e
	if !exists {
		v.childCounts[path.Dir(h.Name)]++
	}
	return nil
}

func unexpectedEntryError(name string) error {
	return fmt.Errorf("%q is not what it expects there", name)
}

func (v *validator) entryOf(h *tar.Header, content io.Reader) (entry, error) {
	switch h.Typeflag {
	case tar.TypeDir:
		return entry{kind: tar.TypeDir, mode: modeOf(h)}, nil
	case tar.TypeReg:
		sum, err := checksumOf(content)
		if err != nil {
			return entry{}, err
		}
		return entry{kind: tar.TypeReg, mode: modeOf(h), content: sum}, nil
	case tar.TypeSymlink:
		return entry{kind: tar.TypeSymlink, link: h.Linkname}, nil
	case tar.TypeLink:
		if v.tree[h.Linkname].kind != tar.TypeReg || h.Linkname >= h.Name {
			return entry{}, fmt.Errorf("%q is a hard link to %q, which is no earlier file of the target",
				h.Name, h.Linkname)
		}
		return v.tree.hardLinkTo(h.Linkname), nil
	default:
		return entry{}, fmt.Errorf("%q is no file, folder or link", h.Name)
	}
}
