// Package subject lets gomap test a Go map. Implement Map, call Main, and run
//
//	gomap check --subject ./your-program
//
// docs/subjects.md in gomap's repository is the manual.
package subject

import (
	"fmt"
	"os"
)

// Key lists the key types. As in Go's map, NaN must equal nothing and -0 must equal 0.
type Key interface {
	string | uint32 | uint64 | float64
}

// Value lists the value types.
type Value interface {
	string | uint64
}

// Map is the map under test. It may also be a Clearer, a Cloner or a Bucketed.
// A panic in any of its methods is a finding.
type Map[K Key, V Value] interface {
	Set(key K, value V)
	Get(key K) (value V, ok bool)
	Delete(key K)
	Len() int
	// Range calls yield with each entry until it returns false. While yield is paused, other
	// methods are called, other ranges among them, but never two at the same moment.
	Range(yield func(K, V) bool)
}

// Clearer is a map that can remove every entry.
type Clearer interface {
	Clear()
}

// Cloner is a map that can make an independent copy of itself.
type Cloner[K Key, V Value] interface {
	Clone() Map[K, V]
}

// Bucketed is a map that means to grow as Go's classic map does.
type Bucketed interface {
	// Buckets returns the base-2 logarithm of the buckets, and the overflow buckets or else -1.
	Buckets() (b, noverflow int)
}

// Options are what a map promises.
type Options struct {
	// Name is the map's name in reports.
	Name string
	// RandomOrder promises that successive ranges differ in order.
	RandomOrder bool
	// ExclusiveRange says that no method may be called during Range, as when it holds a lock.
	ExclusiveRange bool
}

// Of offers the maps that create makes. Its argument is the size hint of Go's make.
func Of[K Key, V Value](create func(hint int) Map[K, V]) Kind {
	sample := create(0)
	_, clears := sample.(Clearer)
	_, clones := sample.(Cloner[K, V])
	keys, values := codecOf[K](), codecOf[V]()
	return Kind{keys.name, values.name, clears, clones, func(exclusive bool) machine {
		return &maps[K, V]{create: create, exclusive: exclusive, keys: keys, values: values}
	}}
}

// Kind is a map type with one key type and one value type.
type Kind struct {
	keys, values   string
	clears, clones bool
	start          func(exclusive bool) machine
}

// Main serves gomap on standard input and output until the input ends. Each key type among
// kinds must come with each value type among them.
func Main(options Options, kinds ...Kind) {
	// Whatever the map prints must not land among the replies.
	replies := os.Stdout
	os.Stdout = os.Stderr
	if err := serve(os.Stdin, replies, options, kinds); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
