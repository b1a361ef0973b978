package subject

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
)

type declaration struct {
	Protocol int      `json:"protocol"`
	Name     string   `json:"name"`
	Keys     []string `json:"keys"`
	Values   []string `json:"values"`
	Features []string `json:"features"`
}

func declare(options Options, kinds []Kind) ([]byte, error) {
	d := declaration{1, options.Name, []string{}, []string{}, []string{"wide", "bytes"}}
	if d.Name == "" {
		d.Name = "the Go map"
	}
	clears, clones := true, true
	for _, kind := range kinds {
		if !slices.Contains(d.Keys, kind.keys) {
			d.Keys = append(d.Keys, kind.keys)
		}
		if !slices.Contains(d.Values, kind.values) {
			d.Values = append(d.Values, kind.values)
		}
		clears, clones = clears && kind.clears, clones && kind.clones
	}
	for _, keys := range d.Keys {
		for _, values := range d.Values {
			if find(kinds, keys, values) < 0 {
				return nil, fmt.Errorf("subject.Main needs each key type with each value type, but lacks %s with %s", keys, values)
			}
		}
	}
	features := map[string]bool{"clear": clears, "clone": clones, "cursor": !options.ExclusiveRange, "random-order": options.RandomOrder}
	for feature, has := range features {
		if has {
			d.Features = append(d.Features, feature)
		}
	}
	return json.Marshal(d)
}

func find(kinds []Kind, keys, values string) int {
	return slices.IndexFunc(kinds, func(kind Kind) bool { return kind.keys == keys && kind.values == values })
}

type server struct {
	kinds     []Kind
	hello     []byte
	exclusive bool
	// The maps of the current case.
	machine machine
	// After a panic, the maps may be in any state, so the rest of the case is not run.
	panicked []byte
}

func serve(input io.Reader, output io.Writer, options Options, kinds []Kind) error {
	hello, err := declare(options, kinds)
	if err != nil {
		return err
	}
	s := server{kinds: kinds, hello: hello, exclusive: options.ExclusiveRange}
	out := bufio.NewWriterSize(output, 1<<16)
	lines := bufio.NewScanner(flushFirst{input, out})
	lines.Buffer(make([]byte, 1<<16), 1<<24)
	var r request
	for lines.Scan() {
		if err := r.parse(lines.Bytes()); err != nil {
			return err
		}
		if _, err := out.Write(append(s.answer(&r, out.AvailableBuffer()), '\n')); err != nil {
			return err
		}
	}
	return lines.Err()
}

// flushFirst sends the replies only when there is no request left to answer.
type flushFirst struct {
	input   io.Reader
	replies *bufio.Writer
}

func (f flushFirst) Read(buffer []byte) (int, error) {
	if err := f.replies.Flush(); err != nil {
		return 0, err
	}
	return f.input.Read(buffer)
}

func (s *server) answer(r *request, out []byte) (reply []byte) {
	defer func() {
		if cause := recover(); cause != nil {
			reply, _ = json.Marshal(map[string]string{"panic": fmt.Sprint(cause)})
			if string(r.op) != "reset" {
				s.panicked = reply
			}
		}
	}()
	switch {
	case string(r.op) == "hello":
		return append(out, s.hello...)
	case string(r.op) == "reset":
		ended, sound := s.machine, s.panicked == nil
		s.machine, s.panicked = nil, nil
		if ended != nil && sound {
			ended.close()
		}
		return append(out, "{}"...)
	case s.panicked != nil:
		return append(out, s.panicked...)
	case s.machine == nil:
		s.machine = s.kinds[find(s.kinds, string(r.keys), string(r.values))].start(s.exclusive)
	}
	return s.machine.answer(r, out)
}
