package git

import (
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

func TestObjectsLeavesOutWhatIsMissingOrNotAnID(t *testing.T) {
	repo := gittest.New(t)
	head := repo.Commit("Start", files{"small": "123", "large": strings.Repeat("1", 200)})
	small := repo.Git("rev-parse", "HEAD:small")
	large := repo.Git("rev-parse", "HEAD:large")
	partial := repo.Clone("--bare", "--filter=blob:limit=100")
	repo.RemoveObject(large)

	for name, clone := range map[string]*gittest.Repo{"damaged": repo, "partial": partial} {
		ids := []string{large, small, unknownID, "HEAD", head[:10], "", head}
		objects := testenv.Must(open(t, clone).Objects(t.Context(), ids))(t)
		if len(objects) != 2 || objects[head].Type != "commit" {
			t.Errorf("the %s clone has %v, want the commit and one blob", name, objects)
		}
		checkEqual(t, objects[small], Object{ID: small, Type: "blob", Size: 3})
	}
}

func TestReadBlobs(t *testing.T) {
	long := strings.Repeat("longer than the buffer\n", outputBufferBytes/10)
	repo := gittest.New(t)
	head := repo.Commit("Start", files{"long": long, "empty": "", "binary": "\x00\n\n"})
	opened := open(t, repo)

	ids := strings.Fields(repo.Git("rev-parse", "HEAD:long", "HEAD:empty", "HEAD:binary", "HEAD:long"))
	checkEqual(t, readAll(t, opened, ids), []string{long, "", "\x00\n\n", long})

	// git still has much to write when the error is found, and must not be waited for.
	for _, notBlob := range []string{head, unknownID} {
		err := opened.ReadBlobs(t.Context(), append([]string{notBlob}, ids...), func(int, []byte) {})
		if err == nil || err.Error() != "git has no blob "+notBlob {
			t.Errorf("got %v, want an error that names %s", err, notBlob)
		}
	}
}

func TestIsObjectID(t *testing.T) {
	for text, want := range map[string]bool{
		strings.Repeat("a", 40):        true,
		strings.Repeat("a", 64):        true,
		strings.Repeat("a", 41):        false,
		strings.Repeat("A", 40):        false,
		strings.Repeat("a", 40) + "\n": false,
	} {
		if got := IsObjectID(text); got != want {
			t.Errorf("IsObjectID(%q) = %t", text, got)
		}
	}
}
