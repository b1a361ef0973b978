//go:build inspect && mapspkg
// +build inspect,mapspkg

package main

import _ "unsafe" // for go:linkname

//go:linkname aeskeysched internal/runtime/maps.aeskeysched
var aeskeysched [16]uint64

//go:linkname hashkey internal/runtime/maps.hashkey
var hashkey [4]uint64

//go:linkname useAeshash internal/runtime/maps.UseAeshash
var useAeshash bool
