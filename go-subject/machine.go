package subject

import (
	"iter"
	"strconv"
)

// The protocol's bound on the numbers of maps and iterators.
const slots = 128

// machine hides the key and value types of a case.
type machine interface {
	// answer appends the reply to out.
	answer(r *request, out []byte) []byte
	// close ends every iteration.
	close()
}

type maps[K Key, V Value] struct {
	create     func(hint int) Map[K, V]
	exclusive  bool
	keys       codec[K]
	values     codec[V]
	maps       [slots]Map[K, V]
	iterations [slots]iteration[K, V]
}

// iteration is a call of Range that is paused between entries.
type iteration[K Key, V Value] struct {
	next func() (K, V, bool)
	stop func()
	// The length when it began, which stands in while an exclusive Range may hold a lock.
	length int
}

func (ms *maps[K, V]) answer(r *request, out []byte) []byte {
	m, it := ms.maps[r.slot], &ms.iterations[r.iter]
	out = append(out, '{')
	switch string(r.op) {
	case "make":
		m = ms.create(r.hint)
	case "clone":
		m = ms.maps[r.from].(Cloner[K, V]).Clone()
	case "set":
		m.Set(ms.keys.read(r.key), ms.values.read(r.value))
	case "get":
		if value, ok := m.Get(ms.keys.read(r.key)); ok {
			out = ms.values.field(out, `"value":`, value)
		}
	case "del":
		m.Delete(ms.keys.read(r.key))
	case "clear":
		m.(Clearer).Clear()
	case "iter":
		it.end()
		it.length = m.Len()
		it.next, it.stop = iter.Pull2(m.Range)
	case "next":
		if key, value, ok := it.next(); ok {
			out = ms.values.field(ms.keys.field(out, `"key":`, key), `"value":`, value)
		}
		if ms.exclusive {
			return append(number(out, `"len":`, it.length), '}')
		}
	case "stop":
		it.end()
	}
	ms.maps[r.slot] = m
	out = number(out, `"len":`, m.Len())
	if bucketed, ok := m.(Bucketed); ok {
		b, noverflow := bucketed.Buckets()
		if out = number(out, `,"B":`, b); noverflow >= 0 {
			out = number(out, `,"noverflow":`, noverflow)
		}
	}
	return append(out, '}')
}

func number(out []byte, name string, n int) []byte {
	return strconv.AppendInt(append(out, name...), int64(n), 10)
}

func (it *iteration[K, V]) end() {
	if it.stop != nil {
		it.stop()
	}
}

func (ms *maps[K, V]) close() {
	for i := range ms.iterations {
		ms.iterations[i].end()
	}
}
