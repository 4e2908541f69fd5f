package train

import "math/rand/v2"

// reservoir keeps a uniform sample of a stream.
type reservoir struct {
	size, seen int
	samples    []Sample
}

// offer returns the place for the stream's next item, or nil if that is not kept.
func (r *reservoir) offer(random *rand.Rand) *Sample {
	r.seen++
	slot := len(r.samples)
	if slot < r.size {
		r.samples = append(r.samples, Sample{})
	} else if slot = random.IntN(r.seen); slot >= r.size {
		return nil
	}
	return &r.samples[slot]
}

// weighted returns the samples, each standing for its share of the stream.
func (r *reservoir) weighted() []Sample {
	for i := range r.samples {
		r.samples[i].Weight = float64(r.seen) / float64(len(r.samples))
	}
	return r.samples
}
