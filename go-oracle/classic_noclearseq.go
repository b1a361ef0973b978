//go:build inspect && !clearseq
// +build inspect,!clearseq

package main

type clearSeq = [0]uint64
