//go:build inspect && !mapspkg
// +build inspect,!mapspkg

package main

import _ "unsafe" // for go:linkname

//go:linkname aeskeysched runtime.aeskeysched
var aeskeysched [16]uint64

//go:linkname hashkey runtime.hashkey
var hashkey [4]uint64

//go:linkname useAeshash runtime.useAeshash
var useAeshash bool
