//go:build inspect && swiss && mapspkg
// +build inspect,swiss,mapspkg

package main

// These fields describe both interleaved and split groups.
type geometry struct{ groupSize, keysOffset, keyStride, elemsOffset, elemStride uintptr }

func (g *geometry) offsets(slot uintptr) (key, elem uintptr) {
	return g.keysOffset + slot*g.keyStride, g.elemsOffset + slot*g.elemStride
}
