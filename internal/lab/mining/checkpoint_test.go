package mining

import (
	"slices"
	"testing"
	"time"

	"github.com/cisave/cisave/internal/testenv"
)

func TestSlowSavesAreRarer(t *testing.T) {
	for _, test := range []struct {
		secondsToSave int64
		want          []int64
	}{
		{secondsToSave: 0, want: []int64{20, 40, 60, 80, 100}},
		// The first save ends at 23 s, and the next is due 20 times 3 s later.
		{secondsToSave: 3, want: []int64{20, 83}},
	} {
		var clock int64
		var savedAt []int64
		save := func() error {
			savedAt = append(savedAt, clock)
			clock += test.secondsToSave
			return nil
		}
		checkpoints := newCheckpointer(save, func() time.Time { return time.Unix(clock, 0) })
		for ; clock <= 100; clock++ {
			testenv.Check(t, checkpoints.saveIfDue())
		}

		if !slices.Equal(savedAt, test.want) {
			t.Errorf("saves of %d s start at %v, want %v", test.secondsToSave, savedAt, test.want)
		}
	}
}
