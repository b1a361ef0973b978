// Command swiss serves github.com/cockroachdb/swiss to gomap.
package main

import (
	"flag"

	"github.com/cockroachdb/swiss"

	"gomap/subject"
)

// adapter takes Get, Delete, Len and Clear from the library as they are.
type adapter[K subject.Key, V subject.Value] struct{ *swiss.Map[K, V] }

func (a adapter[K, V]) Set(key K, value V)          { a.Put(key, value) }
func (a adapter[K, V]) Range(yield func(K, V) bool) { a.All(yield) }

// Clearing a map that was made with no capacity writes over other objects on the heap. No later
// verdict could be trusted, so that takes a flag, which must itself stay off the heap.
var zero bool

func create[K subject.Key, V subject.Value](hint int) subject.Map[K, V] {
	if !zero {
		hint = max(hint, 1)
	}
	return adapter[K, V]{swiss.New[K, V](hint)}
}

func main() {
	flag.BoolVar(&zero, "zero", false, "pass a size hint of 0 on to the library")
	flag.Parse()
	subject.Main(subject.Options{Name: "cockroachdb/swiss", RandomOrder: true},
		subject.Of(create[uint64, uint64]),
		subject.Of(create[string, uint64]))
}
