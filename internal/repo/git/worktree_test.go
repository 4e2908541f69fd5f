//go:build unix

package git

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/repo/source"
	"github.com/cisave/cisave/internal/testenv"
)

func leaveNothingOut(Delta) bool { return false }

// workTree is a scratch view in which the files on disk have been made a commit, as a decision does.
type workTree struct {
	*Scratch
	commit      *Commit
	differences []Delta
}

func openWorkTree(t testing.TB, repo *gittest.Repo, leaveOut func(Delta) bool) workTree {
	t.Helper()
	scratch := openScratch(t, repo)
	head := repo.Git("rev-parse", "HEAD")
	header := testenv.Must(scratch.Header(t.Context(), head))(t)
	tree, differences, err := scratch.WorkTree(t.Context(), header.Snapshot, leaveOut)
	testenv.Check(t, err)
	id := testenv.Must(scratch.NewCommit(t.Context(), tree, repo.Now, head))(t)
	commit := &Commit{ID: id, Tree: tree, Parents: []string{head}}
	return workTree{Scratch: scratch, commit: commit, differences: differences}
}

func (w workTree) lineCounts(t testing.TB) map[string]LineCount {
	t.Helper()
	return testenv.Must(w.LineCounts(t.Context(), []*Commit{w.commit}))(t)[0]
}

func (w workTree) newBlobs() []string {
	var ids []string
	for _, delta := range w.differences {
		if delta.New.Exists() && delta.New.Mode != SubmoduleMode {
			ids = append(ids, delta.New.Blob)
		}
	}
	return ids
}

// noise returns binary content that does not compress.
func noise(seed byte, size int) string {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(content[1:]) // It never fails.
	return string(content)
}

func nestRepository(repo *gittest.Repo, folder string) {
	repo.Git("init", "--quiet", folder)
	repo.Git("-C", folder, "commit", "--quiet", "--allow-empty", "--message", "Start")
}

var uncommittedWork = map[string]func(t *testing.T, repo *gittest.Repo){
	"nothing": func(*testing.T, *gittest.Repo) {},
	"new files": func(_ *testing.T, repo *gittest.Repo) {
		repo.Write(files{
			"two lines": "1\n2\n", "no last line feed": "1\n2", "empty": "", "same": "1\n2\n", "odd\t\"name\n": "1\n",
			"binary": "1\n\x00\n", "late NUL": strings.Repeat("1\n", binaryTestBytes/2) + "\x00", "copy": "a\nb\nc\n",
			"ignored.log": "1\n",
		})
	},
	"edits": func(_ *testing.T, repo *gittest.Repo) {
		repo.Write(files{"text": "a\nB\nc\nd\n", "data": "\x00new", "folder/inner": "\x00", "crlf": gittest.Deleted})
	},
	"a binary file becomes text": func(_ *testing.T, repo *gittest.Repo) { repo.Write(files{"data": "1\n"}) },
	"an edit of the same size":   func(_ *testing.T, repo *gittest.Repo) { repo.Write(files{"text": "a\nb\nC\n"}) },
	"modes and links": func(t *testing.T, repo *gittest.Repo) {
		testenv.Check(t, os.Chmod(filepath.Join(repo.Dir, "text"), 0o700))
		repo.Write(files{"data": gittest.Deleted})
		testenv.Check(t, os.Symlink("text", filepath.Join(repo.Dir, "data")))
		testenv.Check(t, os.Symlink("nowhere", filepath.Join(repo.Dir, "link")))
	},
	"a file and a folder change places": func(t *testing.T, repo *gittest.Repo) {
		repo.Write(files{"text": gittest.Deleted})
		testenv.Check(t, os.RemoveAll(filepath.Join(repo.Dir, "folder")))
		repo.Write(files{"text/inner": "1\n", "folder": "1\n2\n"})
	},
	"a folder becomes a link": func(t *testing.T, repo *gittest.Repo) {
		testenv.Check(t, os.Rename(filepath.Join(repo.Dir, "folder"), filepath.Join(repo.Dir, "moved")))
		testenv.Check(t, os.Symlink("moved", filepath.Join(repo.Dir, "folder")))
	},
	"repositories inside": func(_ *testing.T, repo *gittest.Repo) {
		repo.Write(files{"text": gittest.Deleted})
		nestRepository(repo, "text")
		nestRepository(repo, "nested")
	},
	"staged work": func(_ *testing.T, repo *gittest.Repo) {
		repo.Write(files{"staged": "1\n", "edited again": "2\n", "deleted again": "3\n", "intended": "4\n"})
		repo.Git("add", "staged", "edited again", "deleted again")
		repo.Git("add", "--intent-to-add", "intended")
		repo.Git("rm", "--quiet", "--cached", "text")
		repo.Write(files{"edited again": "5\n6\n", "deleted again": gittest.Deleted})
	},
	"conflicts": func(_ *testing.T, repo *gittest.Repo) {
		start := repo.Git("rev-parse", "HEAD")
		theirs := repo.Commit("Theirs", files{"text": "theirs\n", "data": "theirs\n"})
		repo.Git("checkout", "--quiet", start)
		repo.Commit("Ours", files{"text": "ours\n", "data": "ours\n"})
		repo.Git("read-tree", "-m", start, "HEAD", theirs)
		repo.Write(files{"text": "both\n", "data": gittest.Deleted})
	},
	"attributes": func(_ *testing.T, repo *gittest.Repo) {
		repo.Git("config", "filter.first.clean", "head -n 1")
		repo.Write(files{
			".gitattributes": "* text=auto\n*.bin binary\n*.txt diff\n*.cut filter=first\n" +
				"*.wide working-tree-encoding=UTF-16LE\n",
			"a.bin": "1\n2\n", "a.txt": "\x00\n2\n", "a.cut": "3\n4\n", "a.wide": "5\x00\n\x00",
			"new crlf": "6\r\n7\r\n", "crlf": "a\r\nb\r\nc\r\n",
			"fits once converted": strings.Repeat("123456789012345\r\n", source.MaxBytes/16),
		})
	},
}

func TestTheWorkTreeReadsAsIfItHadBeenCommitted(t *testing.T) {
	for name, work := range uncommittedWork {
		t.Run(name, func(t *testing.T) {
			repo := gittest.New(t)
			repo.Commit("Start", files{
				".gitignore": "*.log\n", "text": "a\nb\nc\n", "data": "\x00old",
				"folder/inner": "a\n", "crlf": "a\r\nb\r\n",
			})
			work(t, repo)
			view := openWorkTree(t, repo, leaveNothingOut)
			blobs := view.newBlobs()
			objects := testenv.Must(view.Objects(t.Context(), blobs))(t)
			counts := view.lineCounts(t)
			contents := readAll(t, view.Repo, blobs)

			committed := &Commit{ID: repo.Commit("Work", nil), Parents: view.commit.Parents}
			plain := open(t, repo)
			wantTree := repo.Git("rev-parse", "HEAD^{tree}")
			if view.commit.Tree != wantTree {
				t.Fatalf("the tree is %s, want %s; it changes %v", view.commit.Tree, wantTree, view.differences)
			}
			wantCounts := testenv.Must(plain.LineCounts(t.Context(), []*Commit{committed}))(t)[0]
			if !maps.Equal(counts, wantCounts) {
				t.Errorf("the line counts are %v, want %v", counts, wantCounts)
			}
			wantContents := readAll(t, plain, blobs)
			if !slices.Equal(contents, wantContents) {
				t.Errorf("the contents are %.40q, want %.40q", contents, wantContents)
			}
			for i, id := range blobs {
				isScanned := objects[id].Size <= source.MaxBytes
				if objects[id].Type != "blob" || isScanned != (len(wantContents[i]) <= source.MaxBytes) {
					t.Errorf("a blob of %d bytes is described as %+v", len(wantContents[i]), objects[id])
				}
			}
		})
	}
}

func folderBytes(t *testing.T, folder string) int64 {
	t.Helper()
	var total int64
	err := filepath.Walk(folder, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			total += info.Size()
		}
		return err
	})
	testenv.Check(t, err)
	return total
}

func TestFilesAreMeasuredWithoutBeingCopied(t *testing.T) {
	const size = 100_000
	repo := gittest.New(t)
	repo.Commit("Start", files{".gitattributes": "* text=auto\n", "edited.bin": noise(1, size)})
	repo.Write(files{
		"edited.bin": noise(2, size),
		"new.bin":    noise(3, size),
		"new.hex":    fmt.Sprintf("%x\n", noise(4, size)),
	})
	view := openWorkTree(t, repo, leaveNothingOut)

	objects := testenv.Must(view.Objects(t.Context(), view.newBlobs()))(t)
	var sizes []int64
	for _, id := range view.newBlobs() {
		sizes = append(sizes, objects[id].Size)
	}
	if !slices.Equal(sizes, []int64{size, size, 2*size + 1}) {
		t.Errorf("the sizes are %v", sizes)
	}
	counts := view.lineCounts(t)
	if !maps.Equal(counts, map[string]LineCount{"edited.bin": {}, "new.bin": {}, "new.hex": {Added: 1}}) {
		t.Errorf("the line counts are %v", counts)
	}
	stored := folderBytes(t, view.temp.Path)
	if stored >= size/10 {
		t.Errorf("the scratch folder holds %d bytes, so a file was copied", stored)
	}
}

func TestEachFileIsHashedOnceAndOneThatIsLeftOutNever(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit("Start", files{"edited": "1\n", "edited.out": "1\n", "deleted.out": "1\n"})
	// git also hashes a file that is as new as the index, so the committed ones are made old.
	for _, name := range []string{"edited", "edited.out", "deleted.out"} {
		testenv.Check(t, os.Chtimes(filepath.Join(repo.Dir, name), repo.Now, repo.Now))
	}
	repo.Write(files{"staged.out": "1\n"})
	testenv.Check(t, os.Chtimes(filepath.Join(repo.Dir, "staged.out"), repo.Now, repo.Now))
	repo.Git("add", "--all")
	// git runs a filter whenever it hashes a file, and this one notes the file's name.
	repo.Git("config", "filter.note.clean", "echo %f >>.git/hashed; cat")
	repo.Write(files{
		".git/info/attributes": "* filter=note\n",
		"edited":               "22\n", "edited.out": "22\n", "deleted.out": gittest.Deleted,
		"new": "3\n", "new.out": "4\n",
	})

	view := openWorkTree(t, repo, func(delta Delta) bool { return strings.HasSuffix(delta.Path, ".out") })
	hashed := strings.Fields(string(testenv.Must(os.ReadFile(filepath.Join(repo.Dir, ".git", "hashed")))(t)))
	if !slices.Equal(hashed, []string{"edited", "new"}) {
		t.Errorf("git hashed %q, want edited and new, once each", hashed)
	}
	differences := testenv.Must(view.Diff(t.Context(), "HEAD", view.commit.Tree))(t)
	if len(differences) != 2 || !slices.Equal(differences, view.differences) {
		t.Errorf("the tree differs by %v, and is said to by %v; want edited and new", differences, view.differences)
	}
}

func TestAFileThatOnlyTheIndexLacksIsNotTakenForANewOne(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit("Start", files{"report.xml": "1\n"})
	repo.Git("rm", "--quiet", "--cached", "report.xml")
	view := openWorkTree(t, repo, func(delta Delta) bool { return !delta.Old.Exists() })
	if len(view.differences) > 0 {
		t.Errorf("the differences are %v, want none", view.differences)
	}
}

func TestAFileThatChangesAfterItWasHashedIsNamed(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit("Start", nil)
	repo.Write(files{"a.py": "first\n"})
	view := openWorkTree(t, repo, leaveNothingOut)
	repo.Write(files{"a.py": "second\n"})
	err := view.ReadBlobs(t.Context(), view.newBlobs(), func(_ int, content []byte) { t.Errorf("it read %q", content) })
	if err == nil || !strings.Contains(err.Error(), `"a.py" changed`) {
		t.Errorf("got %v, want an error that names the file", err)
	}
}

func BenchmarkUntrackedFiles(b *testing.B) {
	for _, c := range []struct{ count, size int }{{1, 100 << 20}, {200, 500 << 10}} {
		b.Run(fmt.Sprintf("%d of %d KiB", c.count, c.size>>10), func(b *testing.B) {
			repo := gittest.New(b)
			repo.Commit("Start", nil)
			for i := range c.count {
				repo.Write(files{fmt.Sprint(i): noise(byte(i), c.size)})
			}
			for b.Loop() {
				openWorkTree(b, repo, leaveNothingOut).lineCounts(b)
			}
		})
	}
}
