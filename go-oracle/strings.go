package main

// A string's code is 0 if it is empty, n+1 if it is the numeral of n, and otherwise its place among
// the case's literals. No Go map may help here: using one would take random draws.

import (
	"sort"
	"strconv"
)

const (
	literalFlag      = 1 << 48
	maxNumeralDigits = 12
)

var (
	literals []string
	// byText holds the indices of the literals, in the order of their text.
	byText   []int
	numerals [1 << 14]string
)

// readLiterals takes a count and that many padded strings from the front of words.
func readLiterals(words []uint64) []uint64 {
	count, words := int(words[0]), words[1:]
	literals, byText = literals[:0], byText[:0]
	for i := 0; i < count; i++ {
		size := words[0]
		end := 1 + (size+7)/8
		literals, byText = append(literals, string(bytesOf(words[1:end])[:size])), append(byText, i)
		words = words[end:]
	}
	if count > 1 {
		sort.Slice(byText, func(a, b int) bool { return literals[byText[a]] < literals[byText[b]] })
	}
	return words
}

func toKeyString(code uint64) string {
	switch {
	case code == 0:
		return ""
	case code&literalFlag != 0:
		return literals[code&^literalFlag]
	case code >= uint64(len(numerals)):
		return strconv.FormatUint(code-1, 10)
	case numerals[code] == "":
		numerals[code] = strconv.FormatUint(code-1, 10)
	}
	return numerals[code]
}

func fromKeyString(text string) uint64 {
	if text == "" {
		return 0
	}
	if number, ok := parseNumeral(text); ok {
		return number + 1
	}
	at := sort.Search(len(byText), func(i int) bool { return literals[byText[i]] >= text })
	if at == len(byText) || literals[byText[at]] != text {
		return garbled
	}
	return literalFlag | uint64(byText[at])
}

func parseNumeral(text string) (number uint64, ok bool) {
	if len(text) > maxNumeralDigits || text[0] == '0' && len(text) > 1 {
		return 0, false
	}
	for i := 0; i < len(text); i++ {
		digit := text[i] - '0'
		if digit > 9 {
			return 0, false
		}
		number = 10*number + uint64(digit)
	}
	return number, true
}
