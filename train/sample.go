package train

import (
	"math/rand/v2"
	"slices"
)

// Sample is one training row.
type Sample struct {
	// Build is the place in its project of the build that the row describes.
	Build  int
	Row    []float64
	Failed bool
	// Weight is the number of rows that a sampled one stands for.
	Weight float64
	// Test and Seconds are set for a row that is about one test. They are for people, and no learner reads them.
	Test    string
	Seconds float64
}

// pickColumns returns the wanted values of a row that has the given columns.
func pickColumns(row []float64, columns, wanted []string) []float64 {
	picked := make([]float64, len(wanted))
	for i, name := range wanted {
		picked[i] = row[slices.Index(columns, name)]
	}
	return picked
}

// reservoir keeps a uniform sample, of a fixed size, of a stream of any length.
type reservoir struct {
	size, seen int
	samples    []Sample
}

// offer returns the place for the stream's next item, or nil if that item is not kept.
// So the caller works out a row only if it is needed.
func (r *reservoir) offer(random *rand.Rand) *Sample {
	r.seen++
	if len(r.samples) < r.size {
		r.samples = append(r.samples, Sample{})
		return &r.samples[len(r.samples)-1]
	}
	if slot := random.IntN(r.seen); slot < r.size {
		return &r.samples[slot]
	}
	return nil
}

// weighted returns the samples, each standing for its share of the stream.
func (r *reservoir) weighted() []Sample {
	for i := range r.samples {
		r.samples[i].Weight = float64(r.seen) / float64(len(r.samples))
	}
	return r.samples
}
