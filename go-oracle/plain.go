//go:build !inspect
// +build !inspect

package main

// The plain oracle reaches into no part of the runtime, so it builds on any Go.

import "reflect"

type inspector struct {
	iterators [maxIterators]*reflect.MapIter
}

func prepareRuntime() (abilities uint64, err error) { return 0, nil }

func (m *machine) beginCase(seed uint64)      {}
func (m *machine) endCase()                   { m.inspector = inspector{} }
func (m *machine) pin(entropy uint32)         {}
func (m *machine) observe(*step, bool) uint64 { return 0 }
func (m *machine) inspect(*step) uint64       { return 0 }
func (m *machine) hash(*step) uint64          { return 0 }

func (m *machine) advance(s *step, first bool) (key, value uint64, ok bool) {
	if first {
		m.iterators[s.iterator] = reflect.ValueOf(m.maps.boxed(s.slot)).MapRange()
	}
	it := m.iterators[s.iterator]
	if !it.Next() {
		return 0, 0, false
	}
	key, value = m.maps.boxedCodes(it.Key().Interface(), it.Value().Interface())
	return key, value, true
}
