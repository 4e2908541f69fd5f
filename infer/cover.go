package infer

// This file chooses tests so that each edit of a change is tested well, for the least time.
//
// A fault is taken to be in one of the edits, each as likely as the next. The model shares out the risk of an edit
// among the tests that it reaches. Most faults fail several tests, so the chance that a fault escapes is taken to be
// the square of the share that has not run. A test is thus worth less the better its edits are covered already.

import (
	"container/heap"
	"math"
)

// coverItem is a case, or a unit of them.
type coverItem struct {
	cost float64
	// shares holds its share of the risk of some edits.
	shares []editShare
}

type editShare struct {
	edit  int
	share float64
}

// cover returns the places of some items, the most worthwhile first, until none is worth leastWorth. An item's worth
// is the fall in the chance of an escape, for each share of the items' whole time. The first item is always taken.
func cover(items []coverItem, edits int, leastWorth float64) []int {
	c := coverage{items: items, untested: make([]float64, edits)}
	for _, item := range items {
		c.totalCost += item.cost
		for _, part := range item.shares {
			c.untested[part.edit] += part.share
		}
	}
	for _, share := range c.untested {
		c.totalRisk += share * share
	}
	queue := make(worthQueue, len(items))
	for i := range items {
		queue[i] = worthOfItem{item: i, worth: c.worth(i)}
	}
	heap.Init(&queue)

	// Worth only falls, so an item that is about as good as the others once were is about the best.
	// Without the tolerance, each choice would have all the items of its edits looked at again.
	const tolerance = 0.9
	var chosen []int
	for len(queue) > 0 && (len(chosen) == 0 || queue[0].worth >= leastWorth) {
		best := &queue[0]
		if worth := c.worth(best.item); len(chosen) > 0 && worth < max(tolerance*best.worth, leastWorth) {
			best.worth = worth
			heap.Fix(&queue, 0)
			continue
		}
		chosen = append(chosen, best.item)
		c.take(best.item)
		heap.Pop(&queue)
	}
	return chosen
}

// coverage is the state of one call of cover.
type coverage struct {
	items []coverItem
	// untested holds the share of each edit's risk that no chosen item has.
	untested             []float64
	totalCost, totalRisk float64
}

func (c *coverage) worth(item int) float64 {
	gain := 0.0
	for _, part := range c.items[item].shares {
		before := c.untested[part.edit]
		after := max(0, before-part.share)
		gain += before*before - after*after
	}
	return gain / max(c.totalRisk, math.SmallestNonzeroFloat64) / (c.items[item].cost / c.totalCost)
}

func (c *coverage) take(item int) {
	for _, part := range c.items[item].shares {
		c.untested[part.edit] = max(0, c.untested[part.edit]-part.share)
	}
}

type worthOfItem struct {
	item  int
	worth float64
}

// worthQueue is a [heap.Interface] with the greatest worth first. Of equals, the earlier item is first.
type worthQueue []worthOfItem

func (q worthQueue) Len() int      { return len(q) }
func (q worthQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }

func (q worthQueue) Less(i, j int) bool {
	return q[i].worth > q[j].worth || (q[i].worth == q[j].worth && q[i].item < q[j].item)
}

func (q *worthQueue) Push(item any) { *q = append(*q, item.(worthOfItem)) }

func (q *worthQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
