//go:build inspect && swiss
// +build inspect,swiss

package main

import "unsafe"

// The Swiss map's structures, as the runtime lays them out.

type swissMap struct {
	used                     uint64
	seed                     uintptr
	dirPtr                   unsafe.Pointer
	dirLen                   int
	globalDepth, globalShift uint8
	writing                  uint8
	tombstonePossible        uint8 // padding, and so zero, where there is none
	clearSeq                 uint64
}

type table struct {
	used, capacity, growthLeft uint16
	localDepth                 uint8
	index                      int
	groups                     unsafe.Pointer
	lengthMask                 uintptr
}

type iterator struct {
	key, elem              unsafe.Pointer
	_                      [2]unsafe.Pointer
	entryOffset, dirOffset uint64
	clearSeq               uint64
	globalDepth            uint8
	dirIdx                 int
	_                      [2]unsafe.Pointer
	entryIdx               uint64
}

//go:linkname iteratorStart runtime.mapIterStart
func iteratorStart(typ *mapType, header unsafe.Pointer, it *iterator)

//go:linkname iteratorNext runtime.mapIterNext
func iteratorNext(it *iterator)

func seedOf(header unsafe.Pointer) uintptr { return (*swissMap)(header).seed }

func headerIsPlausible(header unsafe.Pointer, entries int) bool {
	h := (*swissMap)(header)
	return h.used == uint64(entries) && h.dirLen == 1 && h.globalShift == 64 && h.table(0).capacity == 16
}

func (h *swissMap) table(index int) *table { return *(**table)(offset(h.dirPtr, 8*uintptr(index))) }

func describeHeader(words *state, header unsafe.Pointer) {
	h := (*swissMap)(header)
	words[0] = uint64(h.seed)
	words[1] = uint64(h.dirLen) | uint64(h.globalDepth)<<32 | uint64(h.globalShift)<<40 |
		uint64(h.tombstonePossible)<<48 | bit(h.dirPtr != nil)<<49
	words[2] = h.clearSeq << 32
}

func describeIterator(words *state, it *iterator) {
	words[3], words[4] = it.entryOffset, it.dirOffset
	words[5] = uint64(uint32(it.dirIdx)) | it.entryIdx<<32 | uint64(it.globalDepth)<<48 | it.clearSeq<<56
}

func (m *machine) dump(header unsafe.Pointer) {
	h := (*swissMap)(header)
	if h.dirLen == 0 && h.dirPtr != nil {
		m.dumpGroup(h.dirPtr)
		m.record(recordPart, h.used, 8, 0, 0, 0, 0)
	}
	for index := 0; index < h.dirLen; {
		t, entries := h.table(index), uint64(0)
		for ; index < h.dirLen && h.table(index) == t; index++ {
			entries++
		}
		for group := uintptr(0); group <= t.lengthMask; group++ {
			m.dumpGroup(offset(t.groups, group*m.typ.groupSize))
		}
		m.record(recordPart, uint64(t.used), uint64(t.capacity), uint64(t.growthLeft), uint64(t.localDepth), uint64(t.index), entries)
	}
}

func (m *machine) dumpGroup(group unsafe.Pointer) {
	m.record(recordGroup, *(*uint64)(group))
	for slot, ctrl := range (*[8]uint8)(group) {
		if ctrl < 0x80 {
			key, elem := m.typ.offsets(uintptr(slot))
			m.recordEntry(offset(group, key), offset(group, elem))
		}
	}
}
