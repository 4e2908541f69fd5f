package memo

import (
	"os"
	"reflect"
	"testing"
	"time"

	"github.com/cisave/cisave/internal/testenv"
)

type node struct {
	name       string
	when       time.Time
	weights    [2]float64
	labels     [2]string
	none, some []int32
	next       *node
	peers      map[*node][]string
	unmade     map[string]int
}

func TestValueComesBackWholeOrNotAtAll(t *testing.T) {
	cache := Cache(t.TempDir())
	first := &node{name: "first", when: time.Unix(5, 6).UTC(), weights: [2]float64{1, 2}, labels: [2]string{"", "b"}, none: nil, some: []int32{}, unmade: nil}
	first.next = &node{some: []int32{7}, next: first}
	Save(cache, "a", &[]*node{first, nil, first.next})
	if got := *Load[[]*node](cache, "a"); !reflect.DeepEqual(got, []*node{first, nil, first.next}) || got[0].next != got[2] || got[2].next != got[0] {
		t.Errorf("got %+v", got)
	}
	first.peers = map[*node][]string{first.next: {"x"}, first: nil}
	Save(cache, "a", &first)
	if got := *Load[*node](cache, "a"); len(got.peers) != 2 || got.peers[got.next][0] != "x" || got.peers[got] != nil {
		t.Errorf("got %+v", got)
	}

	if Load[node](cache, "a") != nil || Load[*node](cache, "b") != nil || Load[*node](At("off"), "a") != nil {
		t.Error("a value was found as another type, under another name, or without a cache")
	}
	content := testenv.Must(os.ReadFile(cache.path("a")))(t)
	for i := range content {
		content[i] ^= 1
		for _, damaged := range [][]byte{content, content[:i]} {
			testenv.Check(t, os.WriteFile(cache.path("a"), damaged, 0o600))
			if Load[*node](cache, "a") != nil {
				t.Fatalf("damage at byte %d went unseen", i)
			}
		}
		content[i] ^= 1
	}
}
