package trees

import (
	"math/rand/v2"
	"testing"
)

func TestAccumulatingIsTheSameOnEveryProcessor(t *testing.T) {
	const tableRows = 999
	const nodeRows = 300
	random := rand.New(rand.NewPCG(1, 0))
	bins := make([]groupBins, tableRows)
	stats := make([]rowStat, nodeRows)
	rows := make([]int32, nodeRows)
	for i := range rows {
		rows[i] = random.Int32N(tableRows)
		stats[i] = rowStat{target: random.NormFloat64(), weight: random.Float64()}
		bins[rows[i]] = groupBins{uint8(random.IntN(binCount)), uint8(i % 2), missingBin, 0}
	}

	for n := range nodeRows {
		var got, want groupHistograms
		accumulate(&got, bins, rows[:n], stats)
		accumulatePortably(&want, bins, rows[:n], stats)
		if got != want {
			t.Fatalf("%d rows give other sums", n)
		}
	}
}
