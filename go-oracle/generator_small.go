//go:build inspect && !chacha
// +build inspect,!chacha

package main

import "unsafe"

// Xorshift and wyrand both keep 64 bits of state.
var (
	generator *uint64
	// The state after the counted draws.
	countedAt, counted uint64
)

//go:linkname draw runtime.fastrand
func draw() uint32

func locateGenerator(changed []unsafe.Pointer) bool {
	if len(changed) != 2 || offset(changed[0], 4) != changed[1] {
		return false
	}
	generator = (*uint64)(changed[0])
	return true
}

func pinGenerator(entropy uint64) {
	countedAt, counted = expand(entropy, 0)|1, 0
	*generator = countedAt
}

// drawsTaken replays the generator until it is where it was. The bound matters only if it never gets there.
func drawsTaken() uint64 {
	now := *generator
	for *generator = countedAt; *generator != now && counted < 1<<26; counted++ {
		draw()
	}
	countedAt = *generator
	return counted
}
