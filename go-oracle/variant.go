package main

// This file is the variant for map[uint64]uint64, and the template of all others: src/emit/oracle.rs
// copies it with other kinds in the names. Real map syntax makes the compiler choose the real fast paths.

import "unsafe"

type mapKeyU64ValU64 = map[typeKeyU64]typeValU64

type variantKeyU64ValU64 struct {
	maps [maxMaps]mapKeyU64ValU64
	key  typeKeyU64
}

func init() {
	variants[indexKeyU64][indexValU64] = new(variantKeyU64ValU64)
}

func (t *variantKeyU64ValU64) apply(s *step) (outcome, value uint64) {
	m := t.maps[s.slot]
	switch s.action {
	case actSet:
		m[toKeyU64(s.key)] = toValU64(s.value)
	case actAdd:
		m[toKeyU64(s.key)] += toValU64(s.value) // only where values are numbers
	case actSub:
		m[toKeyU64(s.key)] -= toValU64(s.value) // only where values are numbers
	case actGet:
		if v, ok := m[toKeyU64(s.key)]; ok {
			return found, fromValU64(v)
		}
		return missing, 0
	case actIndex:
		return done, fromValU64(m[toKeyU64(s.key)])
	case actDelete:
		delete(m, toKeyU64(s.key))
	case actClear:
		clearKeyU64ValU64(m)
	case actClone:
		t.maps[s.slot] = cloneKeyU64ValU64(t.maps[s.key])
	case actMake:
		t.maps[s.slot] = makeKeyU64ValU64(s.key, int(s.value))
	}
	return done, 0
}

func makeKeyU64ValU64(form uint64, hint int) mapKeyU64ValU64 {
	switch {
	case form == formNil:
		return nil
	case form == formLiteral:
		return mapKeyU64ValU64{}
	case form == formPlain:
		return make(mapKeyU64ValU64)
	case hint == 8:
		// A constant hint up to 8 compiles to another runtime call than a variable one.
		return make(mapKeyU64ValU64, 8)
	}
	return make(mapKeyU64ValU64, hint)
}

func (t *variantKeyU64ValU64) rangeOver(m *machine, s *step) {
	left := s.value
	for k, v := range t.maps[s.slot] {
		key := fromKeyU64(k)
		m.answer(s, yielded, key, fromValU64(v), false)
		if s.action == actAudit {
			outcome, value := t.apply(&step{action: actGet, slot: s.slot, key: key})
			m.answer(s, outcome, key, value, false)
		}
		if left--; left == 0 {
			return
		}
	}
	m.answer(s, ended, 0, 0, false)
}

func (t *variantKeyU64ValU64) onStack(slot uint8, rest func()) {
	m := make(mapKeyU64ValU64)
	t.maps[slot] = *(*mapKeyU64ValU64)(pointerAt(uintptr(unsafe.Pointer(&m))))
	rest()
	stayAlive = len(m)
}

func (t *variantKeyU64ValU64) length(slot uint8) int { return len(t.maps[slot]) }

func (t *variantKeyU64ValU64) boxed(slot uint8) interface{} { return t.maps[slot] }

func (t *variantKeyU64ValU64) header(slot uint8) unsafe.Pointer {
	return *(*unsafe.Pointer)(unsafe.Pointer(&t.maps[slot]))
}

func (t *variantKeyU64ValU64) codes(key, value unsafe.Pointer) (uint64, uint64) {
	return fromKeyU64(*(*typeKeyU64)(key)), fromValU64(*(*typeValU64)(value))
}

func (t *variantKeyU64ValU64) boxedCodes(key, value interface{}) (uint64, uint64) {
	// The assertion fails only for a nil interface key, and then gives that nil.
	k, _ := key.(typeKeyU64)
	return fromKeyU64(k), fromValU64(value.(typeValU64))
}

func (t *variantKeyU64ValU64) keyPointer(code uint64) unsafe.Pointer {
	t.key = toKeyU64(code)
	return unsafe.Pointer(&t.key)
}

func (t *variantKeyU64ValU64) reset() { *t = variantKeyU64ValU64{} }
