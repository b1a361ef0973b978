// The oracle runs batches of steps on real Go maps and reports what happened. It judges nothing.
//
// Every message is a count of little-endian 64-bit words followed by those words.
// src/subject/oracle.rs is the other end, and docs/architecture.md gives the format.
package main

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"time"
	"unsafe"
)

const greeting = 0x31307061_6d6f67 // "gomap01"

// progressMark stands in place of a count, before one answer of a case that is still running.
const progressMark = 1 << 63

func init() {
	// The generator that gets pinned belongs to the first thread.
	runtime.LockOSThread()
}

func main() {
	// Collections happen only between steps, where their random draws disturb nothing.
	debug.SetGCPercent(-1)
	go exitWithParent(os.Getppid())
	growStack(6)
	abilities, err := prepareRuntime()
	if err != nil {
		fmt.Fprintln(os.Stderr, "this Go's runtime is not as the oracle assumes:", err)
		os.Exit(3)
	}
	reply := []uint64{0, greeting, abilities}
	var request []uint64
	var m machine
	for send(reply) && receive(&request) {
		reply = reply[:1]
		for rest := request; len(rest) > 0; {
			rest, reply = m.runCase(rest, reply)
		}
	}
}

func send(message []uint64) bool {
	message[0] = uint64(len(message) - 1)
	_, err := output.Write(bytesOf(message))
	return err == nil
}

func receive(message *[]uint64) bool {
	var size [1]uint64
	if _, err := io.ReadFull(input, bytesOf(size[:])); err != nil {
		return false
	}
	if uint64(cap(*message)) < size[0] {
		*message = make([]uint64, size[0], 2*size[0])
	}
	*message = (*message)[:size[0]]
	_, err := io.ReadFull(input, bytesOf(*message))
	return err == nil
}

func bytesOf(words []uint64) []byte {
	if len(words) == 0 {
		return nil
	}
	return (*[1 << 40]byte)(unsafe.Pointer(&words[0]))[: 8*len(words) : 8*len(words)]
}

// exitWithParent ends an oracle that is stuck in a case and so cannot see its input close.
func exitWithParent(parent int) {
	for os.Getppid() == parent {
		time.Sleep(time.Second)
	}
	os.Exit(3)
}

// growStack makes room in advance: growing the stack takes random draws and moves maps that live on it.
// It takes several frames, because some compilers move a larger variable to the heap.
//
//go:noinline
func growStack(frames int) {
	var room [32 << 10]byte
	if frames > 1 {
		growStack(frames - 1)
	}
	keep(room[:])
}

//go:noinline
func keep([]byte) {}
