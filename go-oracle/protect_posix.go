//go:build inspect && !windows
// +build inspect,!windows

package main

import (
	"syscall"
	"unsafe"
)

// makeWritable lifts the write protection from the page that holds p.
func makeWritable(p unsafe.Pointer) bool {
	size := syscall.Getpagesize()
	page := (*[1 << 30]byte)(pointerAt(uintptr(p) &^ uintptr(size-1)))[:size]
	return syscall.Mprotect(page, syscall.PROT_READ|syscall.PROT_WRITE) == nil
}
