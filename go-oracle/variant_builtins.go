//go:build go1.21
// +build go1.21

package main

import "maps"

func clearKeyU64ValU64(m mapKeyU64ValU64) { clear(m) }

func cloneKeyU64ValU64(m mapKeyU64ValU64) mapKeyU64ValU64 { return maps.Clone(m) }
