package planner

const wordBits = 64

// componentSet is a bit set of components, by their indexes. It is a plain value, which the search copies freely.
type componentSet [MaxComponents / wordBits]uint64

func (s componentSet) has(c *Component) bool {
	return s[c.index/wordBits]&(1<<(c.index%wordBits)) != 0
}

func (s componentSet) with(c *Component) componentSet {
	s[c.index/wordBits] |= 1 << (c.index % wordBits)
	return s
}

func (s componentSet) union(other componentSet) componentSet {
	for i := range s {
		s[i] |= other[i]
	}
	return s
}

func (s componentSet) intersection(other componentSet) componentSet {
	for i := range s {
		s[i] &= other[i]
	}
	return s
}
