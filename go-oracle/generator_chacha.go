//go:build inspect && chacha
// +build inspect,chacha

package main

import "unsafe"

type chacha8 struct {
	buffer       [32]uint64
	seed         [4]uint64
	next, end    uint32
	blockCounter uint32
}

var generator *chacha8

const (
	// Pinning writes this many draws at the buffer's end. Later ones come from real blocks.
	prefilled = 2
	// The state shows the count of draws only modulo the distance between reseeds.
	period = 124
)

//go:linkname draw runtime.rand
func draw() uint64

func locateGenerator(changed []unsafe.Pointer) bool {
	if len(changed) != 1 {
		return false
	}
	generator = (*chacha8)(pointerAt(uintptr(changed[0]) - unsafe.Offsetof(generator.next)))
	return generator.next <= generator.end && generator.end <= 32
}

func pinGenerator(entropy uint64) {
	g, first := generator, expand(entropy, 0)
	g.buffer[30], g.buffer[31] = first, expand(entropy, 1)
	g.seed = [4]uint64{first, first, first, first}
	g.next, g.end, g.blockCounter = 32-prefilled, 32, 0
}

func drawsTaken() uint64 {
	return uint64(8*generator.blockCounter+generator.next+period-(32-prefilled)) % period
}
