//go:build inspect
// +build inspect

package main

// What the pinned and observed oracles do beyond the plain one, for either family of map.

import (
	"errors"
	"math/bits"
	"runtime"
	"sync"
	"unsafe"
)

// The abilities that the greeting reports.
const (
	canAES = 1 << iota
	canChooseHashes
)

// The records of a dump; see src/map/inspect.rs.
const (
	recordGroup = iota + 1
	recordOverflow
	recordPart
)

// Keys and values over this size are stored behind a pointer.
const maxInlineSize = 128

type state = [6]uint64

// mapType is the runtime's descriptor of a map type.
type mapType struct {
	_               [48]byte
	key, elem, cell *struct{ size uintptr }
	hasher          func(unsafe.Pointer, uintptr) uintptr
	geometry
}

type inspector struct {
	typ       *mapType
	iterators [maxIterators]iterator
	started   uint64
	ownKeys   hashKeys
	digest    uint64
	dumping   bool
}

type hashKeys struct {
	schedule [16]uint64
	words    [4]uint64
	aes      bool
}

func typeOf(m interface{}) *mapType { return *(**mapType)(unsafe.Pointer(&m)) }

func offset(p unsafe.Pointer, by uintptr) unsafe.Pointer { return unsafe.Pointer(uintptr(p) + by) }

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

// expand is the SplitMix64 stream of src/map/random.rs.
func expand(seed, index uint64) uint64 {
	word := seed + 0x9e3779b97f4a7c15*(index+1)
	word = (word ^ word>>30) * 0xbf58476d1ce4e5b9
	word = (word ^ word>>27) * 0x94d049bb133111eb
	return word ^ word>>31
}

func prepareRuntime() (abilities uint64, err error) {
	// Sampling allocations takes random draws, and so does starting a thread.
	runtime.MemProfileRate = 0
	parkSpareThreads(3)
	if err := findGenerator(); err != nil {
		return 0, err
	}
	// Observed cases need the process's own randomness, which the check below overwrites.
	own := *generator
	defer func() { *generator = own }()
	abilities = canAES * bit(useAeshash && runtime.GOARCH == "amd64")
	return abilities | canChooseHashes*bit(chooseHashes()), checkAssumptions()
}

func parkSpareThreads(count int) {
	var locked sync.WaitGroup
	locked.Add(count)
	for i := 0; i < count; i++ {
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			locked.Wait()
		}()
	}
	locked.Wait()
}

// chooseHashes makes every map with chosen keys take each key's hash from the key itself.
func chooseHashes() bool {
	for _, maps := range variants[indexKeyChosen] {
		if maps == nil {
			continue
		}
		hasher := &typeOf(maps.boxed(0)).hasher
		if !makeWritable(unsafe.Pointer(hasher)) {
			return false
		}
		*hasher = func(key unsafe.Pointer, _ uintptr) uintptr { return uintptr((*typeKeyChosen)(key).hash) }
	}
	return true
}

// checkAssumptions runs one small case three times, and checks what the runtime's structures say of it.
func checkAssumptions() error {
	const entries = 9
	var digests [3]uint64
	for run := range digests {
		m := machine{maps: variants[indexKeyU64][indexValU64], flags: flagPinned}
		m.steps = []step{{action: actMake}}
		for key := uint64(1); key <= entries; key++ {
			m.steps = append(m.steps, step{action: actSet, key: key, value: key << 32})
		}
		m.steps = append(m.steps, step{action: actInspect, key: 1}, step{action: actStart, value: entries + 1})
		m.beginCase(uint64(run / 2))
		m.run()
		m.endCase()
		stored := 0
		for i := 1; i < len(m.dumps); i++ {
			stored += int(bit(m.dumps[i-1] != 0 && m.dumps[i] == m.dumps[i-1]<<32))
		}
		plausible := headerIsPlausible(m.maps.header(0), entries)
		m.maps.reset()
		if !plausible || stored != entries {
			return errors.New("the map's header or slots have another layout")
		}
		if len(m.reply) != 4*(len(m.steps)+entries) {
			return errors.New("the iterator has another layout")
		}
		digests[run] = m.digest
	}
	if digests[0] != digests[1] || digests[0] == digests[2] {
		return errors.New("the hash keys and the generator do not decide where entries go")
	}
	return nil
}

func (m *machine) beginCase(seed uint64) {
	m.typ = typeOf(m.maps.boxed(0))
	m.ownKeys = hashKeys{aeskeysched, hashkey, useAeshash}
	if m.flags&flagPinned == 0 {
		return
	}
	for i := range aeskeysched {
		aeskeysched[i] = expand(seed, uint64(i))
	}
	for i := range hashkey {
		hashkey[i] = expand(seed, uint64(len(aeskeysched)+i)) | 1
	}
	useAeshash = m.flags&flagAES != 0
}

// endCase restores the hash keys, on which the process's other maps depend.
func (m *machine) endCase() {
	aeskeysched, hashkey, useAeshash = m.ownKeys.schedule, m.ownKeys.words, m.ownKeys.aes
	for ; m.started != 0; m.started &= m.started - 1 {
		m.iterators[bits.TrailingZeros64(m.started)] = iterator{}
	}
}

func (m *machine) pin(entropy uint32) {
	if m.flags&flagPinned != 0 {
		pinGenerator(uint64(entropy))
	}
}

func (m *machine) advance(s *step, first bool) (key, value uint64, ok bool) {
	it := &m.iterators[s.iterator]
	if first {
		*it = iterator{}
		m.started |= 1 << s.iterator
		iteratorStart(m.typ, m.maps.header(s.slot), it)
	} else {
		iteratorNext(it)
	}
	if it.key == nil {
		return 0, 0, false
	}
	key, value = m.maps.codes(it.key, it.elem)
	return key, value, true
}

// observe digests the header and the iterator, as src/case/trace.rs does.
func (m *machine) observe(s *step, withIterator bool) uint64 {
	var words state
	if header := m.maps.header(s.slot); header != nil {
		describeHeader(&words, header)
	}
	if withIterator {
		describeIterator(&words, &m.iterators[s.iterator])
	}
	if m.flags&flagPinned != 0 {
		words[2] |= drawsTaken()
	}
	if m.flags&flagDetail != 0 {
		m.states = append(m.states, words[:]...)
	}
	return absorb(absorb(absorb(0, words[0]), words[1]), words[2]) + 3*absorb(absorb(absorb(0, words[3]), words[4]), words[5])
}

func absorb(digest, word uint64) uint64 {
	return bits.RotateLeft64((digest^word)*0x9e3779b97f4a7c15, 29)
}

// inspect digests every slot, and keeps the words too if the step asks for them.
func (m *machine) inspect(s *step) uint64 {
	m.digest, m.dumping = 0, s.key != 0
	size := len(m.dumps)
	if m.dumping {
		m.dumps = append(m.dumps, 0)
	}
	if header := m.maps.header(s.slot); header != nil {
		m.dump(header)
	}
	if m.dumping {
		m.dumps[size] = uint64(len(m.dumps) - size - 1)
	}
	return m.digest
}

func (m *machine) record(words ...uint64) {
	for _, word := range words {
		m.digest = absorb(m.digest, word)
	}
	if m.dumping {
		m.dumps = append(m.dumps, words...)
	}
}

func (m *machine) recordEntry(key, value unsafe.Pointer) {
	if m.typ.key.size > maxInlineSize {
		key = *(*unsafe.Pointer)(key)
	}
	if m.typ.elem.size > maxInlineSize {
		value = *(*unsafe.Pointer)(value)
	}
	m.record(m.maps.codes(key, value))
}

func (m *machine) hash(s *step) uint64 {
	return uint64(m.typ.hasher(m.maps.keyPointer(s.key), seedOf(m.maps.header(s.slot))))
}
