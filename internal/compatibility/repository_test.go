package compatibility

import (
	"testing"

	"github.com/cisave/cisave/internal/repo/gittest"
)

// The commits that the frozen files name, by their branches.
const (
	mainCommit   = "7f6f1dadfb2da72a25087ee4a8922cfe2e308222"
	taxCommit    = "99d7a323f522cfa5cb93ffc2dbfb7b1c2bbfdbd1"
	wordsCommit  = "1c2145d9f114353063fe096b8348c811aabb4ca4"
	brokenCommit = "fce265def54343b5a08ece6a0a9ec1734ebdc5fe"
	bothCommit   = "b8498b4359bac0647e0990b873074eeea7b6cff9"
)

const (
	cartTest  = "tests/test_cart.py"
	stockTest = "tests/test_stock.py"
	taxTest   = "tests/test_tax.py"
)

const cartTestSource = `import pytest

import cart

attempts = []


def test_items():
    assert cart.ITEMS > 0


@pytest.mark.skip(reason="not written yet")
def test_coupon():
    pass


@pytest.mark.flaky(reruns=1)
def test_retried():
    attempts.append(1)
    assert len(attempts) == 2


@pytest.mark.parametrize("size", ["small"])
def test_size(size):
    assert size
`

// shopRepository builds the repository that testdata/make.sh did. It ends on the branch "both", which
// changes the cart and the tax. The frozen plan is for that branch, and no frozen run is.
func shopRepository(t *testing.T) *gittest.Repo {
	t.Helper()
	repo := gittest.New(t)
	repo.Commit("Start", gittest.Files{
		"README.md": "# Shop\n",
		"cart.py":   "ITEMS = 2\n",
		"stock.py":  "COUNT = 5\n",
		"tax.py":    "RATE = 20\n",
		cartTest:    cartTestSource,
		stockTest:   "import stock\n\n\ndef test_count():\n    assert stock.COUNT > 0\n",
		taxTest:     "import tax\n\n\ndef test_rate():\n    assert tax.RATE > 0\n",
	})
	branches := []struct {
		name, message, commit string
		files                 gittest.Files
	}{
		{
			name: "tax", message: "Raise the rate", commit: taxCommit,
			files: gittest.Files{"tax.py": "RATE = 21\n"},
		},
		{
			name: "words", message: "Reword the title", commit: wordsCommit,
			files: gittest.Files{"README.md": "# The shop\n"},
		},
		{
			name: "broken", message: "Empty the cart", commit: brokenCommit,
			files: gittest.Files{"cart.py": "ITEMS = 0\n"},
		},
		{
			name: "both", message: "Change the cart and the rate", commit: bothCommit,
			files: gittest.Files{"cart.py": "ITEMS = 3\n", "tax.py": "RATE = 22\n"},
		},
	}
	for _, branch := range branches {
		repo.Git("checkout", "--quiet", "-b", branch.name, "main")
		commit := repo.Commit(branch.message, branch.files)
		if commit != branch.commit {
			t.Fatalf("the branch %s is at %s, but the frozen files are of %s", branch.name, commit, branch.commit)
		}
	}
	return repo
}
