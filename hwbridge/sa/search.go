package sa

import "github.com/fabricctl/fabricctl/hwbridge/mad"

// maxRecords bounds an answer, and the pairs of ports that one query may ask about.
const maxRecords = 1 << 17

// A search visits numbered candidates in one snapshot, and can pause between any two.
type search struct {
	snapshot   *Snapshot
	size       int
	visit      func(candidate int)
	visited    int
	found      []mad.Record
	unroutable bool // the LFTs do not lead where a visit had to go
}

// among makes a search of a list, which must not change meanwhile.
func among[T any](candidates []T, visit func(T)) search {
	return search{size: len(candidates), visit: func(i int) { visit(candidates[i]) }}
}

func (s *search) add(record mad.Record) { s.found = append(s.found, record) }

func (s *search) addIf(pattern *mad.Pattern, record mad.Record) {
	if pattern.Matches(record) {
		s.add(record)
	}
}

func (s *search) work() int { return s.visited + len(s.found) }

func tooMany(r *request) mad.Status {
	if r.Method() == mad.Get {
		return mad.TooManyRecords
	}
	return mad.NoResources
}
