package mine

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/internal/cache"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/repo/graph"
	"github.com/cisave/cisave/internal/testenv"
)

// repoWorthCaching returns a repository with just enough files to be saved in the cache.
func repoWorthCaching(t *testing.T) *gittest.Repo {
	t.Helper()
	tests := files{}
	for i := range minNewFilesToSave {
		tests[fmt.Sprintf("test_%d.py", i)] = fmt.Sprintf("import module%d\ndef test_it(): pass\n", i)
	}
	r := gittest.New(t)
	r.Commit("Start", tests)
	return r
}

// filesAtHead opens the cache anew, as another process would, and returns the files of HEAD's graph.
func filesAtHead(t *testing.T, r *gittest.Repo, store cache.User) []*graph.File {
	t.Helper()
	repo := open(t, r)
	return testenv.Must(GraphOf(t.Context(), repo, "HEAD", OpenScanCache(store, repo)))(t).Files()
}

func checkCacheChangesNothing(t *testing.T, r *gittest.Repo, store cache.User) {
	t.Helper()
	cold := filesAtHead(t, r, cache.User{})
	warm := filesAtHead(t, r, store)
	if diff := cmp.Diff(cold, warm, cmp.AllowUnexported(graph.File{}), cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyFilesThatDifferFromTheCachedTreeAreScanned(t *testing.T) {
	r := repoWorthCaching(t)
	store := cache.ForUser(t.TempDir())
	filesAtHead(t, r, store)
	r.Commit("Edit", files{"test_1.py": "import other\n", "test_2.py": gittest.Deleted})

	repo := open(t, r)
	tree := testenv.Must(repo.Tree(t.Context(), "HEAD"))(t)
	uncached := OpenScanCache(store, repo).uncached(tree)
	if len(uncached) != 1 || uncached[0].Path != "test_1.py" {
		t.Errorf("the cache lacks %v, want only test_1.py", uncached)
	}
	checkCacheChangesNothing(t, r, store)
}

func TestASmallTreeIsNotCached(t *testing.T) {
	r := repoWorthCaching(t)
	r.Commit("Shrink", files{"test_1.py": gittest.Deleted})
	store := cache.ForUser(t.TempDir())
	filesAtHead(t, r, store)
	if store.Count() != 0 {
		t.Errorf("the cache holds %d values, want none", store.Count())
	}
}

func TestAFileWhoseBlobWasMissingIsScannedOnceItIsThere(t *testing.T) {
	r := repoWorthCaching(t)
	store := cache.ForUser(t.TempDir())
	r.RemoveObject("HEAD:test_1.py")
	filesAtHead(t, r, store)

	r.Git("hash-object", "-w", "test_1.py")
	checkCacheChangesNothing(t, r, store)
}

func TestADamagedCacheIsIgnored(t *testing.T) {
	r := repoWorthCaching(t)
	folder := t.TempDir()
	store := cache.ForUser(folder)
	filesAtHead(t, r, store)

	saved := testenv.Must(os.ReadDir(folder))(t)[0]
	path := filepath.Join(folder, saved.Name())
	content := testenv.Must(os.ReadFile(path))(t)
	content[len(content)/2]++
	testenv.Check(t, os.WriteFile(path, content, 0o600))
	checkCacheChangesNothing(t, r, store)
}
