package ci

import (
	"fmt"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/testenv"
)

func TestAWarmCacheChangesNoPlan(t *testing.T) {
	r := topic(t)
	cache := t.TempDir()
	many := files{}
	for i := range 50 {
		many[fmt.Sprintf("shop/item%d.py", i)], many[fmt.Sprintf("tests/test_item%d.py", i)] = "PRICE = 1\n", fmt.Sprintf("from shop import item%d\ndef test_price(): pass\n", i)
	}
	r.Commit("Grow", many)
	for _, step := range []struct {
		change  files
		running int
	}{
		{files{"shop/item1.py": "PRICE = 2\n"}, 1},
		{files{"shop/item2.py": "from shop import item3\n"}, 1},
		// The cache still has item2 without its import, and then with another text.
		{files{"shop/item3.py": "PRICE = 2\n"}, 2},
		{files{"shop/item4.py": "PRICE = 1  # cents\n"}, 1},
		{files{"shop/item5.py": "import importlib\nimportlib.import_module(name)\n"}, 1},
		{files{"shop/item6.py": "PRICE = 2\n"}, 2},
	} {
		r.Commit("Change", step.change)
		flags := []string{"--base", "HEAD~", "--threshold", "0", "--no-guards"}
		cold := decide(t, cisave.With("CISAVE_CACHE=off"), r.Dir, flags...)
		warm := decide(t, cisave.With("CISAVE_CACHE="+cache), r.Dir, flags...)
		if diff := cmp.Diff(cold, warm, cmpopts.IgnoreUnexported(infer.TestPlan{})); diff != "" || len(testsToRun(warm)) != step.running {
			t.Errorf("after %v, %d tests run: %s", step.change, len(testsToRun(warm)), diff)
		}
	}
	if entries := testenv.Must(os.ReadDir(cache))(t); len(entries) != 1 {
		t.Errorf("the cache holds %v", entries)
	}
}
