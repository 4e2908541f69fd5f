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

// A change is one thing that is done to a folder. If it is impossible there, it does nothing.
type change struct {
	Kind, Path string
	// Content is that of a file, and Target is the path that a link leads to.
	Content, Target string
	Mode            fs.FileMode
}

func drawChange(t *rapid.T) change {
	kinds := []string{"write", "write", "folder", "folder", "remove", "mode", "symlink", "link"}
	// ".wh.a" is how OCI would mark the deletion of "a".
	paths := []string{"a", "b", ".wh.a", "é \n", "a/a", "a/b", "b/a", "a/a/a", strings.Repeat("long", 40)}
	modes := []fs.FileMode{0o755, 0o700, 0o555, 0o777 | fs.ModeSticky, 0o755 | fs.ModeSetuid}
	return change{
		Kind:    rapid.SampledFrom(kinds).Draw(t, "kind"),
		Path:    rapid.SampledFrom(paths).Draw(t, "path"),
		Content: rapid.SampledFrom([]string{"", "x", "y", "longer"}).Draw(t, "content"),
		Target:  rapid.SampledFrom(paths).Draw(t, "target"),
		Mode:    rapid.SampledFrom(modes).Draw(t, "mode"),
	}
}

func makeChanges(t *testing.T, dir string, changes ...change) {
	root := testenv.Must(os.OpenRoot(dir))(t)
	for _, c := range changes {
		switch c.Kind {
		case "write":
			_ = root.WriteFile(c.Path, []byte(c.Content), 0o644)
		case "folder":
			_ = root.RemoveAll(c.Path)
			_ = root.MkdirAll(c.Path, 0o755)
		case "remove":
			_ = root.RemoveAll(c.Path)
		case "mode":
			_ = root.Chmod(c.Path, c.Mode)
		case "symlink":
			_ = root.RemoveAll(c.Path)
			_ = root.Symlink("../"+c.Target, c.Path)
		case "link":
			_ = root.Link(c.Target, c.Path)
		}
	}
	testenv.Check(t, root.Close())
}

func write(path, content string) change {
	return change{Kind: "write", Path: path, Content: content}
}

// listing describes a folder without the help of Scan.
func listing(t *testing.T, dir string) string {
	var text strings.Builder
	firstNames := map[uint64]string{}
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		testenv.Check(t, err)
		name := strings.TrimPrefix(path, dir)
		target, _ := os.Readlink(path)
		fmt.Fprintf(&text, "%q %v %q", name, info.Mode(), target)

		if info.Mode().IsRegular() {
			inode := info.Sys().(*syscall.Stat_t).Ino
			firstNames[inode] = cmp.Or(firstNames[inode], name)
			fmt.Fprintf(&text, " %q %q", testenv.Must(os.ReadFile(path))(t), firstNames[inode])
		}
		text.WriteString("\n")
		return nil
	})
	testenv.Check(t, err)
	return text.String()
}

func TestApplyingALayerGivesAnIdenticalTree(outer *testing.T) {
	original := filepath.Join(outer.TempDir(), "a")
	copied := filepath.Join(outer.TempDir(), "b")
	clearBoth := func() {
		testenv.Check(outer, Clear(original))
		testenv.Check(outer, Clear(copied))
	}
	outer.Cleanup(clearBoth)
	changes := rapid.SliceOfN(rapid.Custom(drawChange), 5, 25)

	testenv.Property(outer, func(t *rapid.T) {
		clearBoth()
		var base Tree
		for range 3 {
			makeChanges(outer, original, changes.Draw(t, "changes")...)
			base = copyThroughLayer(t, original, copied, base)
			want := listing(outer, original)
			if got := listing(outer, copied); got != want {
				t.Fatalf("got\n%s\nwant\n%s", got, want)
			}
		}
	})
}

// copyThroughLayer applies to the copy what has changed in the original since the base, and returns the new tree.
func copyThroughLayer(t *rapid.T, original, copied string, base Tree) Tree {
	var layer bytes.Buffer
	digest, result, err := Capture(&layer, original, base)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Apply(bytes.NewReader(layer.Bytes()), digest, copied); err != nil {
		t.Fatal(err)
	}

	digestOfCopy, _, err := Capture(new(bytes.Buffer), copied, base)
	if err != nil || digestOfCopy != digest {
		t.Fatalf("the same change has another digest: %v", err)
	}
	return result
}

func TestALayerHoldsOnlyTheChangeAndTarReadsIt(t *testing.T) {
	dir := t.TempDir()
	makeChanges(t, dir, write("same", "x"), write("edited", "x"))
	base := testenv.Must(Scan(dir))(t)
	makeChanges(t, dir, write("edited", "new"))
	var layer bytes.Buffer
	_, _, err := Capture(&layer, dir, base)
	testenv.Check(t, err)

	printContents := exec.CommandContext(t.Context(), testenv.Program(t, "tar"), "-xzOf", "-")
	printContents.Stdin = &layer
	if got := testenv.Must(printContents.Output())(t); string(got) != "new" {
		t.Errorf("the layer holds %q, want only the new content", got)
	}
}

// handMadeLayer returns a layer of the given headers, without any content.
func handMadeLayer(t *testing.T, headers ...*tar.Header) []byte {
	var layer bytes.Buffer
	zipped := gzip.NewWriter(&layer)
	archive := tar.NewWriter(zipped)
	for _, header := range headers {
		testenv.Check(t, archive.WriteHeader(header))
	}
	_ = archive.Close() // It fails if the last header promises content.
	testenv.Check(t, zipped.Close())
	return layer.Bytes()
}

func TestALayerThatIsWrongOrReachesOutChangesNothing(t *testing.T) {
	parent := t.TempDir()
	target := filepath.Join(parent, "target")
	makeChanges(t, parent,
		change{Kind: "folder", Path: "target/full"},
		write("target/full/f", ""),
		write("outside", "keep"),
		change{Kind: "symlink", Path: "target/up", Target: "."},
	)
	base := testenv.Must(Scan(target))(t)
	before := listing(t, parent)

	file := func(name string) *tar.Header { return &tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: 0o644} }
	symlinkOut := &tar.Header{Typeflag: tar.TypeSymlink, Name: "s", Linkname: parent}
	hardLinkOut := &tar.Header{Typeflag: tar.TypeLink, Name: "z", Linkname: "../outside"}
	huge := &tar.Header{Typeflag: tar.TypeReg, Name: "huge", Size: maxUnpackedBytes + 1}
	start := globalHeader(base, base)
	newerStart := globalHeader(base, base)
	newerStart.PAXRecords[versionRecord] = "2"

	const outside = "not inside a folder of the target"
	for _, c := range []struct {
		want, digest string
		headers      []*tar.Header
	}{
		{want: "fetch it again", digest: "sha256:0", headers: []*tar.Header{start}},
		{want: "cisave did not write it", headers: []*tar.Header{file("new")}},
		{want: "its base is", headers: []*tar.Header{globalHeader(nil, base)}},
		{want: "upgrade cisave", headers: []*tar.Header{newerStart}},
		{want: "does not lead to the tree", headers: []*tar.Header{start, file("new")}},
		{want: outside, headers: []*tar.Header{start, file("new"), file("../outside")}},
		{want: outside, headers: []*tar.Header{start, file(filepath.Join(parent, "outside"))}},
		{want: outside, headers: []*tar.Header{start, file("full/../../outside")}},
		{want: outside, headers: []*tar.Header{start, file("up/outside")}},
		{want: outside, headers: []*tar.Header{start, deletionHeader("up/outside")}},
		{want: outside, headers: []*tar.Header{start, symlinkOut, file("s/outside")}},
		{want: "not what it expects", headers: []*tar.Header{start, {Typeflag: tar.TypeDir, Name: "up"}}},
		{want: "not what it expects", headers: []*tar.Header{start, deletionHeader("full")}},
		{want: "no earlier file", headers: []*tar.Header{start, hardLinkOut}},
		{want: "no file, folder or link", headers: []*tar.Header{start, {Typeflag: tar.TypeFifo, Name: "pipe"}}},
		{want: "exceeds the limit", headers: []*tar.Header{start, huge}},
	} {
		layer := handMadeLayer(t, c.headers...)
		trueDigest := fmt.Sprintf("sha256:%x", sha256.Sum256(layer))
		last := c.headers[len(c.headers)-1].Name

		_, err := Apply(bytes.NewReader(layer), cmp.Or(c.digest, trueDigest), target)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("the layer that ends in %q gives %v, want %q", last, err, c.want)
		}
		if listing(t, parent) != before {
			t.Fatalf("the layer that ends in %q changed something", last)
		}
	}
}

func TestAFileWithANameOutsideIsReplacedNotChanged(t *testing.T) {
	parent := t.TempDir()
	target := filepath.Join(parent, "target")
	makeChanges(t, parent,
		change{Kind: "folder", Path: "target"},
		write("outside", "old"),
		change{Kind: "link", Path: "target/f", Target: "outside"},
	)
	source := t.TempDir()
	makeChanges(t, source, write("f", "new"))

	var layer bytes.Buffer
	digest, _, err := Capture(&layer, source, testenv.Must(Scan(target))(t))
	testenv.Check(t, err)
	testenv.Must(Apply(bytes.NewReader(layer.Bytes()), digest, target))(t)

	if text := testenv.Must(os.ReadFile(filepath.Join(parent, "outside")))(t); string(text) != "old" {
		t.Errorf("the file outside now holds %q", text)
	}
}
