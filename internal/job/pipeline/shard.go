package pipeline

import (
	"fmt"
	"strings"
)

// Shard is part Index, from 1, of Count. The zero Shard is the whole. A pointer to one serves as a flag.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// MaxShards bounds Shard.Count.
const MaxShards = 1000

// NewShard checks a shard's numbers. It returns the zero Shard for 1 of 1.
func NewShard(index, count int) (Shard, error) {
	if index < 1 || index > count || count > MaxShards {
		return Shard{}, fmt.Errorf("a shard is written I/N, with I from 1 to N and N at most %d", MaxShards)
	}
	if count == 1 {
		return Shard{}, nil
	}
	return Shard{Index: index, Count: count}, nil
}

// IsWhole reports whether the job is not split at all.
func (s Shard) IsWhole() bool { return s.Count == 0 }

// String returns I/N, or "" for the whole.
func (s *Shard) String() string {
	if s.IsWhole() {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// Set reads I/N.
func (s *Shard) Set(text string) (err error) {
	index, count, _ := strings.Cut(text, "/")
	*s, err = NewShard(number(index), number(count))
	return err
}

// Type names the value in help texts.
func (*Shard) Type() string { return "I/N" }
