// The Go side of the map benchmark. It mirrors keys.rs and workloads.rs.
//
// Each input line is "kind size workload", and each answer "nanoseconds units check".
package main

import (
	"bufio"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"time"
	"unsafe"
)

const (
	steps        = 1 << 18
	batchEntries = 1 << 14
	maxSharers   = 16
)

func mix(number int) uint64 {
	word := uint64(number+1) * 0x9e3779b97f4a7c15
	word = (word ^ word>>32) * 0xd6e8feb86659fd93
	return word ^ word>>32
}

// text holds the bytes of every string key, and so keeps them alive.
var text [2][]byte

func makeText(kind string, count int) (stored, asked func(int) string) {
	least, lengths := uint64(40), uint64(61)
	if kind == "short" {
		least, lengths = 6, 11
	}
	var bytes []byte
	starts := []int{0}
	for number := range count {
		random := mix(number)
		for at := range least + random%lengths - 5 {
			bytes = append(bytes, '0'+byte(random>>(at%59))%64)
		}
		for digit := range 5 {
			bytes = append(bytes, '0'+byte(number>>(6*digit))%64)
		}
		starts = append(starts, len(bytes))
	}
	text = [2][]byte{bytes, slices.Clone(bytes)}
	from := func(bytes []byte) func(int) string {
		return func(number int) string { return unsafe.String(&bytes[starts[number]], starts[number+1]-starts[number]) }
	}
	return from(text[0]), from(text[1])
}

// list makes keys in memory that the collector does not scan, so that only the maps cost it work.
func list[K any](count int, key func(int) K) []K {
	var zero K
	words := make([]uint64, count*int(unsafe.Sizeof(zero))/8)
	keys := unsafe.Slice((*K)(unsafe.Pointer(&words[0])), count)
	for index := range keys {
		keys[index] = key(index)
	}
	return keys
}

type bench[K comparable] struct {
	size                                int
	pool, oldest, hits, misses, victims []K
	// total is not generic, so that reading a key costs no call.
	total func(map[K]uint64) uint64
	built []map[K]uint64
	// Storing here puts a map on the heap, as a map that outlives a function is.
	sink map[K]uint64
}

func newBench[K comparable](size int, stored, asked func(int) K, total func(map[K]uint64) uint64) *bench[K] {
	pick := func(step, limit int) int { return int(mix(step) % uint64(limit)) }
	shuffled := list(size, func(number int) int { return number })
	for last := 1; last < size; last++ {
		other := pick(last, last+1)
		shuffled[last], shuffled[other] = shuffled[other], shuffled[last]
	}
	return &bench[K]{
		size:    size,
		pool:    list(size+steps, stored),
		oldest:  list(steps, asked),
		hits:    list(steps, func(step int) K { return asked(pick(step, size)) }),
		misses:  list(steps, func(step int) K { return asked(size + pick(step, min(size, steps))) }),
		victims: list(min(size, steps), func(index int) K { return asked(shuffled[index]) }),
		total:   total,
	}
}

type sample struct{ nanos, units, check uint64 }

func (s *sample) time(units int, work func() uint64) {
	start := time.Now()
	s.check += work()
	s.nanos += uint64(time.Since(start))
	s.units += uint64(units)
}

func (b *bench[K]) filled(m map[K]uint64) map[K]uint64 {
	for value, key := range b.pool[:b.size] {
		m[key] = uint64(value)
	}
	return m
}

func (b *bench[K]) grown(count int) []map[K]uint64 {
	all := make([]map[K]uint64, count)
	for index := range all {
		all[index] = b.filled(map[K]uint64{})
	}
	return all
}

// copies ends with a collection, so that none that it caused runs into the timed part.
func copies[K comparable](all []map[K]uint64) []map[K]uint64 {
	all = slices.Clone(all)
	for index, m := range all {
		all[index] = maps.Clone(m)
	}
	runtime.GC()
	return all
}

func liveBytes() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func (b *bench[K]) memory() sample {
	count := max(steps/b.size, 1)
	before := liveBytes()
	all := b.grown(count)
	// The slice of maps is not part of any map.
	bytes := liveBytes() - before - uint64(8*count)
	runtime.KeepAlive(all)
	runtime.KeepAlive(b)
	return sample{bytes, uint64(count * b.size), 0}
}

func (b *bench[K]) sample(workload string) (s sample) {
	if workload == "memory" {
		return b.memory()
	}
	batch := max(batchEntries/b.size, 1)
	if b.built == nil {
		b.built = b.grown(batch)
		runtime.GC()
	}
	sharers := b.built[:min(batch, maxSharers)]
	entries, share := batch*b.size, steps/len(sharers)
	rounds := max(steps/entries, 1)
	switch workload {
	case "insert", "presized":
		s.time(rounds*entries, func() (check uint64) {
			for range rounds * batch {
				if workload == "insert" {
					b.sink = b.filled(map[K]uint64{})
				} else {
					b.sink = b.filled(make(map[K]uint64, b.size))
				}
				check += uint64(len(b.sink))
			}
			return check
		})
	case "hit", "miss":
		asked := b.hits
		if workload == "miss" {
			asked = b.misses
		}
		for index, m := range sharers {
			s.time(share, func() uint64 { return lookUp(m, asked[index*share:][:share]) })
		}
		return s
	case "delete":
		for range rounds {
			all := copies(b.built)
			s.time(batch*len(b.victims), func() (check uint64) {
				for _, m := range all {
					for _, key := range b.victims {
						delete(m, key)
					}
					check += uint64(len(m))
				}
				return check
			})
		}
	case "churn":
		for index := range sharers {
			m := copies(sharers[index : index+1])[0]
			s.time(share, func() uint64 { return churn(m, b.oldest[:share], b.pool[b.size:]) })
		}
	case "iterate":
		for range rounds {
			s.time(entries, func() (check uint64) {
				for _, m := range b.built {
					check += b.total(m)
				}
				return check
			})
		}
		return s
	case "clone":
		for range rounds {
			s.time(entries, func() (check uint64) {
				for _, m := range b.built {
					b.sink = maps.Clone(m)
					check += uint64(len(b.sink))
				}
				return check
			})
		}
	case "clear":
		for range rounds {
			all := copies(b.built)
			s.time(entries, func() (check uint64) {
				for _, m := range all {
					clear(m)
					check += uint64(len(m))
				}
				return check
			})
		}
	default:
		panic("unknown workload " + workload)
	}
	// The garbage goes now, and not while another peer is timed.
	b.sink = nil
	runtime.GC()
	return s
}

func lookUp[K comparable](m map[K]uint64, asked []K) (total uint64) {
	for _, key := range asked {
		if value, found := m[key]; found {
			total += value + 1
		}
	}
	return total
}

func churn[K comparable](m map[K]uint64, oldest, newest []K) uint64 {
	for step, old := range oldest {
		delete(m, old)
		m[newest[step]] = 0
	}
	return uint64(len(m))
}

func prepare(kind string, size int) func(string) sample {
	if kind == "u64" {
		return newBench(size, mix, mix, func(m map[uint64]uint64) (total uint64) {
			for key, value := range m {
				total += key ^ value
			}
			return total
		}).sample
	}
	stored, asked := makeText(kind, size+steps)
	return newBench(size, stored, asked, func(m map[string]uint64) (total uint64) {
		for key, value := range m {
			total += uint64(len(key)) ^ value
		}
		return total
	}).sample
}

func main() {
	var (
		run                      func(string) sample
		kind, lastKind, workload string
		size, lastSize           int
	)
	input := bufio.NewReader(os.Stdin)
	for {
		if _, err := fmt.Fscanln(input, &kind, &size, &workload); err != nil {
			return
		}
		if kind != lastKind || size != lastSize {
			// The old maps point into the old text, so they go first.
			run = nil
			runtime.GC()
			run, lastKind, lastSize = prepare(kind, size), kind, size
		}
		s := run(workload)
		fmt.Println(s.nanos, s.units, s.check)
	}
}
