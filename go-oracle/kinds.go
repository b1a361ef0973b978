package main

// Each kind turns a 64-bit code into a Go key or value and back, as src/case/kind.rs describes.
// Code 0 is always the type's zero value.

import (
	"math"
	"unsafe"
)

const (
	indexKeyString = iota
	indexKeyU32
	indexKeyU64
	indexKeyF64
	indexKeyPtr
	indexKeyStruct
	indexKeyBig
	indexKeyIface
	indexKeyChosen
)

const (
	indexValString = iota
	indexValU64
	indexValBig
	indexValEmpty
)

// garbled is the code of something that no case can have stored.
const garbled = math.MaxUint64

type (
	typeKeyString = string
	typeKeyU32    = uint32
	typeKeyU64    = uint64
	typeKeyF64    = float64
	typeKeyPtr    = *uint64
	typeKeyStruct struct {
		low, high uint32
		name      string
	}
	typeKeyBig    = [17]uint64
	typeKeyIface  = interface{}
	typeKeyChosen struct{ hash, code uint64 }

	typeValString = string
	typeValU64    = uint64
	typeValBig    = typeKeyBig
	typeValEmpty  = struct{}
)

func toKeyU32(code uint64) uint32     { return uint32(code) }
func fromKeyU32(key uint32) uint64    { return uint64(key) }
func toKeyU64(code uint64) uint64     { return code }
func fromKeyU64(key uint64) uint64    { return key }
func toKeyF64(code uint64) float64    { return math.Float64frombits(code) }
func fromKeyF64(key float64) uint64   { return math.Float64bits(key) }
func toValString(code uint64) string  { return toKeyString(code) }
func fromValString(v string) uint64   { return fromKeyString(v) }
func toValU64(code uint64) uint64     { return code }
func fromValU64(v uint64) uint64      { return v }
func toValBig(code uint64) typeValBig { return toKeyBig(code) }
func fromValBig(v typeValBig) uint64  { return fromKeyBig(v) }
func toValEmpty(uint64) struct{}      { return struct{}{} }
func fromValEmpty(struct{}) uint64    { return 0 }

// Pointers hash by address, so theirs are chosen: far outside the heap, and never followed.
const pointerBase = 1 << 62

func toKeyPtr(code uint64) *uint64 {
	if code == 0 {
		return nil
	}
	return (*uint64)(pointerAt(uintptr(pointerBase + 8*code)))
}

func fromKeyPtr(key *uint64) uint64 { return uint64(uintptr(unsafe.Pointer(key))) % pointerBase / 8 }

// pointerAt also hides the pointer's origin from escape analysis.
func pointerAt(address uintptr) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&address)) }

var stayAlive int

func toKeyStruct(code uint64) typeKeyStruct {
	return typeKeyStruct{uint32(code), uint32(code) * 3, toKeyString(code)}
}

func fromKeyStruct(key typeKeyStruct) uint64 {
	if key != toKeyStruct(uint64(key.low)) {
		return garbled
	}
	return uint64(key.low)
}

func toKeyBig(code uint64) (key typeKeyBig) {
	for i := range key {
		key[i] = code * uint64(i+1)
	}
	return key
}

func fromKeyBig(key typeKeyBig) uint64 {
	if key != toKeyBig(key[0]) {
		return garbled
	}
	return key[0]
}

// The dynamic type of an interface key is in the top byte of its code.
const (
	dynamicNumber = (iota + 1) << 56
	dynamicFloat
	dynamicString
	dynamicStruct
	dynamicSlice
	dynamicFloat64
	dynamicMask = 0xff << 56
)

func toKeyIface(code uint64) interface{} {
	switch payload := code &^ dynamicMask; code & dynamicMask {
	case dynamicNumber:
		return payload
	case dynamicFloat:
		return math.Float32frombits(uint32(payload))
	case dynamicString:
		return toKeyString(payload)
	case dynamicStruct:
		return toKeyStruct(payload)
	case dynamicSlice:
		return []byte(nil)
	case dynamicFloat64:
		var word [1]uint64
		copy(bytesOf(word[:]), toKeyString(payload))
		return math.Float64frombits(word[0])
	}
	return nil
}

func fromKeyIface(key interface{}) uint64 {
	switch key := key.(type) {
	case nil:
		return 0
	case uint64:
		return dynamicNumber | key
	case float32:
		return dynamicFloat | uint64(math.Float32bits(key))
	case string:
		return dynamicString | fromKeyString(key)
	case typeKeyStruct:
		return dynamicStruct | fromKeyStruct(key)
	case float64:
		return dynamicFloat64 | fromKeyString(string(bytesOf([]uint64{math.Float64bits(key)})))
	}
	return garbled
}

// chosenIdentity is the bits that tell apart chosen keys with one hash.
const chosenIdentity = 0xffffff << 24

func toKeyChosen(code uint64) typeKeyChosen  { return typeKeyChosen{code &^ chosenIdentity, code} }
func fromKeyChosen(key typeKeyChosen) uint64 { return key.code }
