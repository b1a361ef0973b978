package main

import (
	"io"
	"syscall"
	"unsafe"
)

// pipe is a file descriptor used behind the scheduler's back. A call that it knows of wakes its
// monitor thread, which costs more than a small case does.
type pipe uintptr

var input, output = pipe(0), pipe(1)

func (p pipe) call(number uintptr, bytes []byte) (int, error) {
	for {
		count, _, errno := syscall.RawSyscall(number, uintptr(p), uintptr(unsafe.Pointer(&bytes[0])), uintptr(len(bytes)))
		switch {
		case errno == syscall.EINTR:
		case errno != 0:
			return 0, errno
		case count == 0:
			return 0, io.EOF
		default:
			return int(count), nil
		}
	}
}

func (p pipe) Read(bytes []byte) (int, error) { return p.call(syscall.SYS_READ, bytes) }

func (p pipe) Write(bytes []byte) (written int, err error) {
	for count := 0; written < len(bytes) && err == nil; written += count {
		count, err = p.call(syscall.SYS_WRITE, bytes[written:])
	}
	return written, err
}
