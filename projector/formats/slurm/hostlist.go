package slurm

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// A numbered name is parted before its last digits.
type numbered struct {
	stem, digits string
	number       int
}

func split(name string) numbered {
	const mostDigits = 9
	stem := strings.TrimRight(name, "0123456789")
	if stem == "" || len(name)-len(stem) > mostDigits {
		return numbered{stem: name}
	}
	number, _ := strconv.Atoi(name[len(stem):]) // 0 if there are none
	return numbered{stem, name[len(stem):], number}
}

// CompareNames puts n9 before n10.
func CompareNames(one, other string) int {
	a, b := split(one), split(other)
	byWidth := cmp.Compare(len(a.digits), len(b.digits))
	return cmp.Or(cmp.Compare(a.stem, b.stem), byWidth, cmp.Compare(a.number, b.number))
}

// Hostlist writes distinct names as Slurm does, such as gpu[01-04,07],login.
func Hostlist(names []string) string {
	var items []string
	for names = slices.SortedFunc(slices.Values(names), CompareNames); len(names) > 0; {
		first, set := split(names[0]), []numbered{}
		for len(set) < len(names) && first.digits != "" && split(names[len(set)]).stem == first.stem {
			set = append(set, split(names[len(set)]))
		}
		if len(set) < 2 {
			items, names = append(items, names[0]), names[1:]
		} else {
			items, names = append(items, first.stem+"["+ranges(set)+"]"), names[len(set):]
		}
	}
	return strings.Join(items, ",")
}

func ranges(set []numbered) string {
	var runs []string
	for len(set) > 0 {
		run, n := set[0].digits, 1
		for ; n < len(set) && set[n].follows(set[n-1]); n++ {
			run = set[0].digits + "-" + set[n].digits
		}
		runs, set = append(runs, run), set[n:]
	}
	return strings.Join(runs, ",")
}

// follows minds that a range pads all its numbers to the width of the first.
func (n numbered) follows(last numbered) bool {
	return n.number == last.number+1 && (len(n.digits) == len(last.digits) || n.digits[0] != '0')
}
