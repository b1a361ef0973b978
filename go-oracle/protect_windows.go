//go:build inspect
// +build inspect

package main

import (
	"syscall"
	"unsafe"
)

// makeWritable lifts the write protection from the page that holds p.
func makeWritable(p unsafe.Pointer) bool {
	var previous uint32
	protect := syscall.NewLazyDLL("kernel32.dll").NewProc("VirtualProtect")
	ok, _, _ := protect.Call(uintptr(p), 8, syscall.PAGE_READWRITE, uintptr(unsafe.Pointer(&previous)))
	return ok != 0
}
