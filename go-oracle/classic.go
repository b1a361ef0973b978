//go:build inspect && !swiss
// +build inspect,!swiss

package main

import "unsafe"

// The classic map's structures, as the runtime lays them out.

type geometry struct {
	keySize, elemSize uint8
	bucketSize        uint16
}

type hmap struct {
	count               int
	flags, b            uint8
	noverflow           uint16
	hash0               uint32
	buckets, oldBuckets unsafe.Pointer
	nevacuate           uintptr
	clearSeq            clearSeq
	extra               *struct{ overflow, oldOverflow, nextOverflow unsafe.Pointer }
}

type iterator struct {
	key, elem           unsafe.Pointer
	_                   [6]unsafe.Pointer
	startBucket         uintptr
	offset, wrapped     uint8
	b, i                uint8
	bucket, checkBucket uintptr
	_                   uint64 // clearSeq, where there is one
}

const (
	sameSizeGrow   = 8
	firstEvacuated = 2
	minTopHash     = 5
)

//go:linkname iteratorStart runtime.mapiterinit
func iteratorStart(typ *mapType, header unsafe.Pointer, it *iterator)

//go:linkname iteratorNext runtime.mapiternext
func iteratorNext(it *iterator)

func seedOf(header unsafe.Pointer) uintptr { return uintptr((*hmap)(header).hash0) }

func headerIsPlausible(header unsafe.Pointer, entries int) bool {
	h := (*hmap)(header)
	return h.count == entries && h.b == 1 && h.buckets != nil && h.oldBuckets == nil
}

func describeHeader(words *state, header unsafe.Pointer) {
	h := (*hmap)(header)
	words[0] = uint64(h.flags) | uint64(h.b)<<8 | uint64(h.noverflow)<<16 | uint64(h.hash0)<<32
	words[1] = uint64(h.nevacuate) | bit(h.oldBuckets != nil)<<32 | bit(h.buckets != nil)<<33
	for _, count := range h.clearSeq {
		words[2] = count << 32
	}
}

func describeIterator(words *state, it *iterator) {
	words[3] = uint64(it.startBucket) | uint64(it.bucket)<<32
	words[4] = uint64(it.offset) | uint64(it.wrapped)<<8 | uint64(it.b)<<16 | uint64(it.i)<<24 | uint64(it.checkBucket)<<32
}

func (m *machine) overflowOf(bucket unsafe.Pointer) unsafe.Pointer {
	return *(*unsafe.Pointer)(offset(bucket, uintptr(m.typ.bucketSize)-8))
}

func (m *machine) dump(header unsafe.Pointer) {
	h := (*hmap)(header)
	var spare uint64
	if h.extra != nil && h.extra.nextOverflow != nil {
		// Only the last spare bucket has a link.
		for spare = 1; m.overflowOf(offset(h.extra.nextOverflow, uintptr(spare-1)*uintptr(m.typ.bucketSize))) == nil; {
			spare++
		}
	}
	m.record(recordPart, 0, m.dumpArray(h.buckets, h.b), spare)
	if h.oldBuckets != nil {
		m.record(recordPart, 1, m.dumpArray(h.oldBuckets, h.b-uint8(bit(h.flags&sameSizeGrow == 0))), 0)
	}
}

func (m *machine) dumpArray(array unsafe.Pointer, b uint8) (overflowBuckets uint64) {
	for head := uintptr(0); array != nil && head < 1<<b; head++ {
		bucket := offset(array, head*uintptr(m.typ.bucketSize))
		m.dumpBucket(recordGroup, bucket)
		if top := *(*uint8)(bucket); top >= firstEvacuated && top < minTopHash {
			continue
		}
		for bucket = m.overflowOf(bucket); bucket != nil; bucket = m.overflowOf(bucket) {
			m.dumpBucket(recordOverflow, bucket)
			overflowBuckets++
		}
	}
	return overflowBuckets
}

func (m *machine) dumpBucket(record uint64, bucket unsafe.Pointer) {
	m.record(record, *(*uint64)(bucket))
	keySize, elemSize := uintptr(m.typ.keySize), uintptr(m.typ.elemSize)
	for slot, top := range (*[8]uint8)(bucket) {
		if top >= minTopHash {
			m.recordEntry(offset(bucket, 8+uintptr(slot)*keySize), offset(bucket, 8+8*keySize+uintptr(slot)*elemSize))
		}
	}
}
