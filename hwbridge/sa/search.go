package sa

import "github.com/fabricctl/fabricctl/hwbridge/mad"

// mostRecords bounds an answer, and the pairs of ports that one query may ask about.
const mostRecords = 1 << 17

// A search visits numbered candidates, and can pause between any two.
type search struct {
	size    int
	visit   func(candidate int)
	visited int
	found   []mad.Record
	broken  bool // the tables do not lead where a visit had to go
}

// searches set a request's size and visit, or refuse it.
var searches = map[mad.Attribute]func(*SA, *request) mad.Status{
	mad.AttrPathRecord:       (*SA).searchPaths,
	mad.AttrMCMemberRecord:   (*SA).searchMembers,
	mad.AttrNodeRecord:       (*SA).searchNodes,
	mad.AttrPortInfoRecord:   (*SA).searchPorts,
	mad.AttrLinkRecord:       (*SA).searchLinks,
	mad.AttrSMInfoRecord:     (*SA).searchManagers,
	mad.AttrInformInfoRecord: (*SA).searchSubscriptions,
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

func (a *SA) startSearch(r *request) (work int) {
	switch status := searches[r.Attribute()](a, r); {
	case status != mad.OK:
		a.answer(r, status)
	case a.advance(r):
	case len(a.long) < mostLong:
		a.long.push(r)
	default:
		a.shed++
	}
	return r.work()
}

// advance gives a search one turn, and says whether it has ended.
func (a *SA) advance(r *request) bool {
	get := r.Method() == mad.Get
	for pause := r.work() + turnWork; r.visited < r.size; r.visited++ {
		if r.work() >= pause {
			return false
		}
		r.visit(r.visited)
		switch {
		case r.broken && a.mayWait(r): // "no path" would fail a connection that will work in a moment
			r.found = nil
			a.parked.push(r)
			return true
		case get && len(r.found) > 1 || len(r.found) > mostRecords:
			a.answer(r, r.tooMany())
			return true
		}
	}
	if get && len(r.found) == 0 {
		a.answer(r, mad.NoRecords)
	} else {
		a.answer(r, mad.OK, r.found...)
	}
	return true
}

func (r *request) tooMany() mad.Status {
	if r.Method() == mad.Get {
		return mad.TooManyRecords
	}
	return mad.NoResources
}
