//go:build inspect && swiss && !mapspkg
// +build inspect,swiss,!mapspkg

package main

type geometry struct{ groupSize, slotSize, elemOffset uintptr }

func (g *geometry) offsets(slot uintptr) (key, elem uintptr) {
	return 8 + slot*g.slotSize, 8 + slot*g.slotSize + g.elemOffset
}
