package evolve

import (
	"math/big"
	"math/bits"
)

// rowSet is a set of training rows, with one bit for each. It never changes.
type rowSet struct {
	bits *big.Int
}

// rowsWhere returns those of the rows 0 to rows-1 that the function accepts.
func rowsWhere(rows int, accepts func(row int) bool) rowSet {
	set := new(big.Int)
	// Setting the highest bit first allocates the set only once.
	for row := rows - 1; row >= 0; row-- {
		if accepts(row) {
			set.SetBit(set, row, 1)
		}
	}
	return rowSet{bits: set}
}

func (s rowSet) intersection(other rowSet) rowSet {
	return rowSet{bits: new(big.Int).And(s.bits, other.bits)}
}

func (s rowSet) union(other rowSet) rowSet {
	return rowSet{bits: new(big.Int).Or(s.bits, other.bits)}
}

func (s rowSet) count() int {
	count := 0
	for _, word := range s.bits.Bits() {
		count += bits.OnesCount(uint(word))
	}
	return count
}
