package ci

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/internal/job/jobtest"
	"github.com/cisave/cisave/internal/testenv"
)

func TestAWarmCacheChangesNoPlan(t *testing.T) {
	s := newSandbox(t, jobtest.NewShop(t))
	items := files{}
	for i := range 50 {
		item := fmt.Sprint("item", i)
		items["shop/"+item+".py"] = "PRICE = 1\n"
		items["tests/test_"+item+".py"] = "from shop import " + item + "\ndef test_price(): pass\n"
	}
	s.Commit("Grow", items)

	cache := t.TempDir()
	for _, step := range []struct {
		change   files
		reaching int
	}{
		{files{"shop/item1.py": "PRICE = 2\n"}, 1},
		{files{"shop/item2.py": "from shop import item3\n"}, 1},
		// The cache still has item2 without its import, and then with another text.
		{files{"shop/item3.py": "PRICE = 2\n"}, 2},
		{files{"shop/item4.py": "PRICE = 1  # cents\n"}, 1},
	} {
		s.Commit("Change", step.change)
		cold := s.with("CISAVE_CACHE=off").decide(fromLastCommit...)
		warm := s.with("CISAVE_CACHE=" + cache).decide(fromLastCommit...)
		if diff := cmp.Diff(cold, warm); diff != "" {
			t.Errorf("after %v, the plans differ: %s", step.change, diff)
		}
		if reaching := strings.Count(fmt.Sprint(warm.Tests), "reaches the change"); reaching != step.reaching {
			t.Errorf("after %v, %d tests reach the change, want %d", step.change, reaching, step.reaching)
		}
	}
	if entries := testenv.Must(os.ReadDir(cache))(t); len(entries) != 1 {
		t.Errorf("the cache holds %v", entries)
	}
}
