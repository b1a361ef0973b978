//go:build inspect
// +build inspect

package main

import (
	"errors"
	"unsafe"
)

// firstThread is the start of the runtime's record of the main thread, which holds its generator.
//
//go:linkname firstThread runtime.m0
var firstThread unsafe.Pointer

type threadWords = [1024]uint32

// changedByDraw returns the addresses of the 32-bit words of the main thread that one draw changes.
func changedByDraw() (changed []unsafe.Pointer) {
	words := (*threadWords)(pointerAt(uintptr(unsafe.Pointer(&firstThread))))
	before, after := new(threadWords), new(threadWords)
	*before = *words
	draw()
	*after = *words
	for i := range words {
		if before[i] != after[i] {
			changed = append(changed, unsafe.Pointer(&words[i]))
		}
	}
	return changed
}

// findGenerator looks for the generator until pinning it decides the draws. A try can fail by chance:
// a draw may refill a buffer, and other threads write near by.
func findGenerator() error {
	for try := 0; try < 100; try++ {
		if !locateGenerator(changedByDraw()) {
			continue
		}
		own := *generator
		var draws [2]uint64
		for i := range draws {
			pinGenerator(1)
			draws[i] = uint64(draw())
		}
		pinned := draws[0] == draws[1] && drawsTaken() == 1
		*generator = own
		if pinned {
			return nil
		}
	}
	return errors.New("its random generator was not found")
}
