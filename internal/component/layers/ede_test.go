//go:build unix

package layers

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"github.com/cisave/cisave/internal/testenv"
)

// change is one thing done to a tree. It may be impossible there, and then does nothing.
type change struct {
	Kind, Path, Other string
	Mode              fs.FileMode
}

var changes = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) change {
	paths := rapid.SampledFrom([]string{"a", "b", ".wh.a", "é \n", "a/a", "a/b", "b/a", "a/a/a", strings.Repeat("long", 40)})
	return change{
		rapid.SampledFrom([]string{"write", "write", "folder", "folder", "remove", "mode", "symlink", "link"}).Draw(t, "kind"), paths.Draw(t, "path"), paths.Draw(t, "other"),
		rapid.SampledFrom([]fs.FileMode{0o755, 0o700, 0o555, 0o777 | fs.ModeSticky, 0o755 | fs.ModeSetuid}).Draw(t, "mode"),
	}
}), 5, 25)

func grow(t *testing.T, dir string, changes []change) {
	root := testenv.Must(os.OpenRoot(dir))(t)
	for _, c := range changes {
		_ = map[string]func() error{
			"write":   func() error { return root.WriteFile(c.Path, []byte(c.Other[:len(c.Other)/2]), 0o644) },
			"folder":  func() error { return cmp.Or(root.RemoveAll(c.Path), root.MkdirAll(c.Path, 0o755)) },
			"remove":  func() error { return root.RemoveAll(c.Path) },
			"mode":    func() error { return root.Chmod(c.Path, c.Mode) },
			"symlink": func() error { return cmp.Or(root.RemoveAll(c.Path), root.Symlink("../"+c.Other, c.Path)) },
			"link":    func() error { return root.Link(c.Other, c.Path) },
		}[c.Kind]()
	}
	testenv.Check(t, root.Close())
}

// listing describes a tree without Sign.
func listing(t *testing.T, dir string) (text string) {
	firsts := map[uint64]string{}
	testenv.Check(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		name := strings.TrimPrefix(path, dir)
		inode := info.Sys().(*syscall.Stat_t).Ino
		content := []byte{}
		link, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			content = testenv.Must(os.ReadFile(path))(t)
			firsts[inode] = cmp.Or(firsts[inode], name)
		}
		text += fmt.Sprintf("%q %v %q %q %q\n", name, info.Mode(), content, link, firsts[inode])
		return err
	}))
	return text
}

func TestApplyingADeltaGivesAnIdenticalTree(outer *testing.T) {
	original := filepath.Join(outer.TempDir(), "a")
	copied := filepath.Join(outer.TempDir(), "b")
	outer.Cleanup(func() { testenv.Check(outer, cmp.Or(Clear(original), Clear(copied))) })
	testenv.Property(outer, func(t *rapid.T) {
		testenv.Check(outer, cmp.Or(Clear(original), Clear(copied)))
		var signature Signature
		for range 3 {
			grow(outer, original, changes.Draw(t, "changes"))
			var layer, again bytes.Buffer
			digest, now, err := Capture(&layer, original, signature)
			if err == nil {
				_, err = Apply(bytes.NewReader(layer.Bytes()), digest, copied)
			}
			if got, want := listing(outer, copied), listing(outer, original); err != nil || got != want {
				t.Fatalf("%v: got\n%s\nwant\n%s", err, got, want)
			}
			if same, _, _ := Capture(&again, copied, signature); same != digest {
				t.Fatal("the same change has another digest")
			}
			signature = now
		}
	})
}

func TestALayerHoldsOnlyTheChangeAndTarReadsIt(t *testing.T) {
	dir := t.TempDir()
	grow(t, dir, []change{{"write", "same", "xx", 0}, {"write", "edited", "xx", 0}})
	base := testenv.Must(Sign(dir))(t)
	grow(t, dir, []change{{"write", "edited", "newnew", 0}})
	var layer bytes.Buffer
	_, _, err := Capture(&layer, dir, base)
	testenv.Check(t, err)
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "tar"), "-xzOf", "-")
	cmd.Stdin = &layer
	if string(testenv.Must(cmd.Output())(t)) != "new" {
		t.Error("the layer holds more than the new content")
	}
}

func TestALayerThatIsWrongOrReachesOutChangesNothing(t *testing.T) {
	parent := t.TempDir()
	target := filepath.Join(parent, "target")
	grow(t, parent, []change{{"folder", "target/full", "", 0}, {"write", "target/full/f", "", 0}, {"write", "outside", "keep it ", 0}, {"symlink", "target/up", ".", 0}})
	base := testenv.Must(Sign(target))(t).Digest()
	before := listing(t, parent)
	file := func(name string) tar.Header { return tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: 0o644} }
	deletion := func(name string) tar.Header {
		return tar.Header{Typeflag: tar.TypeReg, Name: name, PAXRecords: map[string]string{deletedRecord: "1"}}
	}
	const outside = "not inside a folder of the target"
	for _, c := range []struct {
		want, version, base, digest string
		headers                     []tar.Header
	}{
		{want: "fetch it again", digest: "sha256:0"},
		{want: "its base is", base: Signature{}.Digest()},
		{want: "upgrade cisave", version: "2"},
		{want: "does not lead to the tree", headers: []tar.Header{file("new")}},
		{want: outside, headers: []tar.Header{file("new"), file("../outside")}},
		{want: outside, headers: []tar.Header{file(filepath.Join(parent, "outside"))}},
		{want: outside, headers: []tar.Header{file("full/../../outside")}},
		{want: outside, headers: []tar.Header{file("up/outside")}},
		{want: outside, headers: []tar.Header{deletion("up/outside")}},
		{want: outside, headers: []tar.Header{{Typeflag: tar.TypeSymlink, Name: "s", Linkname: parent}, file("s/outside")}},
		{want: "not what it expects", headers: []tar.Header{{Typeflag: tar.TypeDir, Name: "up"}}},
		{want: "not what it expects", headers: []tar.Header{deletion("full")}},
		{want: "no earlier file", headers: []tar.Header{{Typeflag: tar.TypeLink, Name: "z", Linkname: "../outside"}}},
		{want: "no file, folder or link", headers: []tar.Header{{Typeflag: tar.TypeFifo, Name: "pipe"}}},
		{want: "exceeds the limit", headers: []tar.Header{{Typeflag: tar.TypeReg, Name: "huge", Size: MaxUnpackedBytes + 1}}},
	} {
		var layer bytes.Buffer
		zipped := gzip.NewWriter(&layer)
		w := tar.NewWriter(zipped)
		start := tar.Header{Typeflag: tar.TypeXGlobalHeader, PAXRecords: map[string]string{versionRecord: cmp.Or(c.version, "1"), baseRecord: cmp.Or(c.base, base), resultRecord: base}}
		for _, header := range append([]tar.Header{start}, c.headers...) {
			testenv.Check(t, w.WriteHeader(&header))
		}
		_ = w.Close() // The huge file is never written.
		testenv.Check(t, zipped.Close())
		_, err := Apply(bytes.NewReader(layer.Bytes()), cmp.Or(c.digest, fmt.Sprintf("sha256:%x", sha256.Sum256(layer.Bytes()))), target)
		if err == nil || !strings.Contains(err.Error(), c.want) || listing(t, parent) != before {
			t.Errorf("%v gives %v, want %q and no change", c.headers, err, c.want)
		}
	}
}

func TestAFileWithANameOutsideIsReplacedNotChanged(t *testing.T) {
	parent := t.TempDir()
	source := t.TempDir()
	grow(t, parent, []change{{"folder", "target", "", 0}, {"write", "outside", "oldold", 0}, {"link", "target/f", "outside", 0}})
	grow(t, source, []change{{"write", "f", "newnew", 0}})
	var layer bytes.Buffer
	digest, _, err := Capture(&layer, source, testenv.Must(Sign(filepath.Join(parent, "target")))(t))
	testenv.Check(t, err)
	testenv.Must(Apply(bytes.NewReader(layer.Bytes()), digest, filepath.Join(parent, "target")))(t)
	if text := testenv.Must(os.ReadFile(filepath.Join(parent, "outside")))(t); string(text) != "old" {
		t.Errorf("the file outside now holds %q", text)
	}
}
