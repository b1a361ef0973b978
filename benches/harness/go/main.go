// The obvious oracle, as a peer for the benchmark: it reads one case as JSON, answers, and exits.
package main

import (
	"encoding/json"
	"log"
	"os"
)

type step struct {
	Op         string
	Key, Value uint64
}

type answer struct {
	Key, Value uint64
	Found      bool
	Len        int
}

func main() {
	var steps []step
	if err := json.NewDecoder(os.Stdin).Decode(&steps); err != nil {
		log.Fatal(err)
	}
	var answers []answer
	m := map[uint64]uint64{}
	for _, s := range steps {
		switch s.Op {
		case "Set", "Add":
			m[s.Key] = s.Value
		case "Delete":
			delete(m, s.Key)
		case "Make", "Clear":
			clear(m)
		case "Start", "Next", "Range", "Audit":
			for key, value := range m {
				answers = append(answers, answer{key, value, true, len(m)})
				if s.Value--; s.Value == 0 {
					break
				}
			}
		}
		value, found := m[s.Key]
		answers = append(answers, answer{s.Key, value, found, len(m)})
	}
	if err := json.NewEncoder(os.Stdout).Encode(answers); err != nil {
		log.Fatal(err)
	}
}
