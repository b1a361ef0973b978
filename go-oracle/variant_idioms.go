//go:build !go1.21
// +build !go1.21

package main

// The compiler turns this loop into the runtime's clear, unless keys can be NaN. Go 1.18 and 1.19
// do so only where it is not inlined.
//
//go:noinline
func clearKeyU64ValU64(m mapKeyU64ValU64) {
	for k := range m {
		delete(m, k)
	}
}

func cloneKeyU64ValU64(mapKeyU64ValU64) mapKeyU64ValU64 { panic("this Go has no maps.Clone") }
