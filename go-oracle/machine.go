package main

import (
	"runtime"
	"unsafe"
)

// The kinds of step, numbered as Action in src/case/operation.rs.
const (
	actMake    = 0
	actSet     = 1
	actAdd     = 2
	actGet     = 3
	actIndex   = 4
	actDelete  = 5
	actStart   = 10
	actNext    = 11
	actRange   = 13
	actClear   = 14
	actClone   = 15
	actSub     = 17
	actAudit   = 128
	actInspect = 129
	actHash    = 130
)

// The forms of make, in the order of Form in src/case/operation.rs.
const (
	formPlain = iota
	formHint
	formLiteral
	formStack
	formNil
)

// The outcomes of a step, in the order of Outcome in src/case/trace.rs.
const (
	done = iota
	found
	missing
	yielded
	ended
	panicked
	inspected
)

// The flags of a case.
const (
	flagPinned = 1 << iota
	flagAES
	flagDetail
	// Each answer is also sent at once, which shows where a case hangs or crashes.
	flagStepwise
)

const (
	maxIterators = 64
	maxMaps      = maxIterators + 3
	// Roughly how many entries may become garbage between two collections.
	garbageLimit = 1 << 18
)

type step struct {
	action, slot, iterator uint8
	collects               bool
	entropy                uint32
	key, value             uint64
}

// A variant holds the maps of one key and value type. Keys and values travel as codes; see kinds.go.
type variant interface {
	// apply runs a step that has one answer.
	apply(s *step) (outcome, value uint64)
	rangeOver(m *machine, s *step)
	// onStack makes a map that lives in its own frame, and calls rest while it does.
	onStack(slot uint8, rest func())
	length(slot uint8) int
	boxed(slot uint8) interface{}
	header(slot uint8) unsafe.Pointer
	// codes reads a key and a value from the runtime's memory.
	codes(key, value unsafe.Pointer) (uint64, uint64)
	boxedCodes(key, value interface{}) (uint64, uint64)
	keyPointer(code uint64) unsafe.Pointer
	reset()
}

// variants is indexed by KeyKind and ValueKind of src/case/kind.rs.
var variants [9][4]variant

type machine struct {
	inspector
	maps          variant
	steps         []step
	at            int
	flags         uint64
	reply         []uint64
	states, dumps []uint64
	finished      [maxIterators]bool
	garbage       int
	progress      [5]uint64
}

// runCase runs the case at the front of request, and appends its trace to reply.
func (m *machine) runCase(request, reply []uint64) (rest, longer []uint64) {
	m.maps, m.flags = variants[request[0]][request[1]], request[2]
	seed, stepCount := request[3], request[4]
	rest = readLiterals(request[5:])
	m.steps = nil
	if stepCount > 0 {
		m.steps = (*[1 << 32]step)(unsafe.Pointer(&rest[0]))[:stepCount:stepCount]
	}
	sizes := len(reply)
	m.at, m.reply, m.states, m.dumps = 0, append(reply, 0, 0, 0), m.states[:0], m.dumps[:0]
	m.beginCase(seed)
	m.run()
	m.endCase()
	m.maps.reset()
	m.reply[sizes] = uint64(len(m.reply) - sizes - 3)
	m.reply[sizes+1], m.reply[sizes+2] = uint64(len(m.states)), uint64(len(m.dumps))
	return rest[3*stepCount:], append(append(m.reply, m.states...), m.dumps...)
}

func (m *machine) run() {
	for m.at < len(m.steps) {
		m.runUntilPanic()
	}
}

func (m *machine) runUntilPanic() {
	defer func() {
		if recover() != nil {
			// Panicking takes random draws of its own.
			m.pin(0)
			m.answer(&m.steps[m.at], panicked, 0, 0, false)
			m.at++
		}
	}()
	for ; m.at < len(m.steps); m.at++ {
		s := &m.steps[m.at]
		m.collectIfDue(s)
		m.pin(s.entropy)
		switch {
		case s.action == actMake && s.key == formStack:
			m.maps.onStack(s.slot, func() {
				m.answer(s, done, 0, 0, false)
				m.at++
				m.run()
			})
		case s.action == actStart || s.action == actNext:
			m.iterate(s)
		case s.action == actRange || s.action == actAudit:
			m.maps.rangeOver(m, s)
		case s.action == actInspect:
			m.answer(s, inspected, 0, m.inspect(s), false)
		case s.action == actHash:
			m.answer(s, done, 0, m.hash(s), false)
		default:
			outcome, value := m.maps.apply(s)
			m.answer(s, outcome, 0, value, false)
		}
	}
}

func (m *machine) collectIfDue(s *step) {
	m.garbage++
	if s.action == actMake {
		m.garbage += int(s.value)
	} else if s.action == actClone {
		m.garbage += m.maps.length(uint8(s.key))
	}
	if s.collects || m.garbage > garbageLimit && m.garbage > 4*m.maps.length(s.slot) {
		m.garbage = 0
		runtime.GC()
	}
}

func (m *machine) iterate(s *step) {
	first := s.action == actStart
	if first {
		m.finished[s.iterator] = false
	}
	for left := s.value; left > 0; left-- {
		if !m.finished[s.iterator] {
			if key, value, ok := m.advance(s, first); ok {
				m.answer(s, yielded, key, value, true)
				first = false
				continue
			}
		}
		m.finished[s.iterator] = true
		m.answer(s, ended, 0, 0, false)
		return
	}
}

func (m *machine) answer(s *step, outcome, key, value uint64, withIterator bool) {
	tag := uint64(m.at)<<4 | outcome
	m.reply = append(m.reply, key, value, m.observe(s, withIterator), uint64(uint32(m.maps.length(s.slot)))|tag<<32)
	if m.flags&flagStepwise != 0 {
		m.progress[0] = progressMark
		copy(m.progress[1:], m.reply[len(m.reply)-4:])
		// If the harness has gone, so will the next read.
		output.Write(bytesOf(m.progress[:]))
	}
}
