package projector

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/fabricctl/fabricctl/events"
)

// When is a moment in a log, by sequence or by time. The zero When is the latest.
type When struct {
	Seq  events.Seq `json:"seq,omitzero"`
	Time time.Time  `json:"time,omitzero"`
}

// lastEpoch is in the year 5138. A larger number is not in seconds.
const lastEpoch = 1e11

// ParseWhen reads a sequence number, an age such as 2h, or a date and time. What is left out, the day or the
// year, is the latest that has passed. A time with no offset is in now's zone.
func ParseWhen(text string, now time.Time) (When, error) {
	words := strings.Join(strings.Fields(strings.ToUpper(text)), " ")
	if seq, err := strconv.ParseUint(words, 10, 64); err == nil && seq > 0 {
		return When{Seq: events.Seq(seq)}, nil
	}
	if epoch, err := strconv.ParseInt(strings.TrimPrefix(words, "@"), 10, 64); err == nil && epoch > 0 && epoch < lastEpoch {
		return When{Time: time.Unix(epoch, 0)}, nil
	}
	if age, ok := parseAge(words); ok {
		return When{Time: now.Add(-age)}, nil
	}
	if at, ok := parseTime(words, now); ok && at.Year() > 1 { // the zero time would mean the latest
		return When{Time: at}, nil
	}
	return When{}, fmt.Errorf("%q is no moment: give a sequence from 1, an age such as 2h, or a time such as 03:12, \"yesterday 03:12\" or \"2026-05-17 03:12\"", text)
}

var (
	ageTerm = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(MS|S|SECS?|SECONDS?|M|MINS?|MINUTES?|H|HRS?|HOURS?|D|DAYS?|W|WEEKS?)( |\d.*|$)(.*)`)
	units   = map[byte]time.Duration{'S': time.Second, 'M': time.Minute, 'H': time.Hour, 'D': 24 * time.Hour, 'W': 7 * 24 * time.Hour}
)

func parseAge(words string) (age time.Duration, ok bool) {
	rest := strings.TrimSpace(strings.TrimSuffix(words, "AGO"))
	for ok = words == "NOW"; ; ok = rest == "" {
		term := ageTerm.FindStringSubmatch(rest)
		if term == nil {
			return age, ok
		}
		amount, _ := strconv.ParseFloat(term[1], 64)
		amount *= float64(units[term[2][0]])
		if term[2] == "MS" {
			amount /= 60_000
		}
		if amount+float64(age) >= math.MaxInt64 {
			return 0, false
		}
		age, rest = age+time.Duration(amount), strings.TrimSpace(term[3]+term[4])
	}
}

var (
	dayLayouts   = []string{"", "2006-01-02 ", "2006-01-02T", "2006/01/02 ", "Jan 2 2006 ", "2 Jan 2006 ", "Jan 2 ", "2 Jan "}
	clockLayouts = []string{"15:04:05", "15:04", "3:04:05PM", "3:04:05 PM", "3:04PM", "3:04 PM", "3PM", "3 PM", ""}
	zoneLayouts  = []string{"", "Z07:00", " Z07:00", "Z0700", " Z0700"}
)

func parseTime(words string, now time.Time) (time.Time, bool) {
	words = strings.NewReplacer("TODAY", now.Format(time.DateOnly), "YESTERDAY", now.AddDate(0, 0, -1).Format(time.DateOnly), "UTC", "Z").Replace(words)
	for _, day := range dayLayouts {
		for _, clock := range clockLayouts {
			for _, zone := range zoneLayouts {
				layout := strings.TrimSpace(day + clock + zone)
				if at, err := time.ParseInLocation(layout, words, now.Location()); err == nil && day+clock != "" {
					return latest(at, day, strings.HasSuffix(layout, "00"), now), true
				}
			}
		}
	}
	return time.Time{}, false
}

// latest gives a time the day or the year that its layout lacks.
func latest(at time.Time, dayLayout string, zoned bool, now time.Time) time.Time {
	if strings.Contains(dayLayout, "2006") {
		return at
	}
	if _, offset := at.Zone(); zoned {
		now = now.In(time.FixedZone("", offset))
	}
	month, day, yearsBack, daysBack := at.Month(), at.Day(), 1, 0
	if dayLayout == "" {
		month, day, yearsBack, daysBack = now.Month(), now.Day(), 0, 1
	}
	at = time.Date(now.Year(), month, day, at.Hour(), at.Minute(), at.Second(), at.Nanosecond(), now.Location())
	if at.After(now) {
		return at.AddDate(-yearsBack, 0, -daysBack)
	}
	return at
}

// Follows says whether the moment comes after an event.
func (w When) Follows(event events.Event) bool {
	return event.Seq < w.Seq || event.When().Before(w.Time)
}

// Excludes says whether an event lies behind the moment. For a time, only Seek can tell if all later ones do.
func (w When) Excludes(event events.Event) bool {
	return w.Seq != 0 && event.Seq > w.Seq || !w.Time.IsZero() && event.When().After(w.Time)
}

// Within returns an error if the moment is a sequence that a log ending at last has not reached.
func (w When) Within(last events.Seq) error {
	if w.Seq > last {
		return fmt.Errorf("the log ends at %d, before %d", last, w.Seq)
	}
	return nil
}
