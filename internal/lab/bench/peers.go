//go:build unix

package main

import (
	"path/filepath"
	"strconv"
	"strings"
)

// peerCommand calls a function of peers.py.
func (b *bench) peerCommand(function string, args ...string) []string {
	script := filepath.Join("internal", "lab", "bench", "peers.py")
	return append([]string{b.python, script, function}, args...)
}

// peer returns the number that a function of peers.py prints, and what its process took.
func (b *bench) peer(function string, args ...string) (float64, usage) {
	used := b.measure(b.peerCommand(function, args...)...)
	return b.number(used.stdout), used
}

func (b *bench) number(text string) float64 {
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	b.check(err)
	return number
}
