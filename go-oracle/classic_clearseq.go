//go:build inspect && clearseq
// +build inspect,clearseq

package main

type clearSeq = [1]uint64
