//go:build !linux
// +build !linux

package main

import "os"

var input, output = os.Stdin, os.Stdout
