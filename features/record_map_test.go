package features

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/internal/testenv"
)

// Equal has cmp go by what each key holds, since the places depend on the keys that clones have set.
func (m recordMap[Key, Value]) Equal(other recordMap[Key, Value]) bool {
	for _, key := range slices.AppendSeq(slices.Collect(maps.Keys(m.Places)), maps.Keys(other.Places)) {
		if !cmp.Equal(m.get(key), other.get(key), cmpopts.EquateNaNs(), cmpopts.EquateEmpty()) {
			return false
		}
	}
	return true
}

func TestRecordMapsAndTheirCopiesBehaveLikePlainMaps(t *testing.T) {
	const keys = 200
	random := rand.New(rand.NewPCG(1, 2))
	records := []recordMap[int, int]{{}}
	plain := []map[int]int{{}}
	for step := range 2000 {
		i := random.IntN(len(records))
		switch step % 100 {
		case 0, 25:
			records = append(records, records[i].clone())
			plain = append(plain, maps.Clone(plain[i]))
		case 50:
			encoded := testenv.Must(records[i].GobEncode())(t)
			testenv.Check(t, records[i].GobDecode(encoded))
		default:
			key := random.IntN(keys)
			records[i].set(key, step)
			plain[i][key] = step
		}
	}

	for i := range records {
		for key := range keys {
			if got := records[i].get(key); got != plain[i][key] {
				t.Fatalf("map %d has %d at %d, want %d", i, got, key, plain[i][key])
			}
		}
	}
}
