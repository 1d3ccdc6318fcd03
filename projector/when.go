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
	seq, err := strconv.ParseUint(words, 10, 64)
	if err == nil && seq > 0 {
		return When{Seq: events.Seq(seq)}, nil
	}
	for _, parse := range []func(string, time.Time) (time.Time, bool){parseEpoch, parseAge, parseTime} {
		at, ok := parse(words, now)
		if ok && at.Year() > 1 { // the zero time would mean the latest
			return When{Time: at}, nil
		}
	}
	const examples = `03:12, "yesterday 03:12" or "2026-05-17 03:12"`
	return When{}, fmt.Errorf("%q is no moment: give a sequence from 1, an age such as 2h, or a time such as %s",
		text, examples)
}

func parseEpoch(words string, _ time.Time) (time.Time, bool) {
	seconds, err := strconv.ParseInt(strings.TrimPrefix(words, "@"), 10, 64)
	return time.Unix(seconds, 0), err == nil && seconds > 0 && seconds < lastEpoch
}

const unitNames = `MS|S|SECS?|SECONDS?|M|MINS?|MINUTES?|H|HRS?|HOURS?|D|DAYS?|W|WEEKS?`

var (
	ageTerm = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(` + unitNames + `)([ \d].*|$)`)
	units   = map[byte]time.Duration{
		'S': time.Second, 'M': time.Minute, 'H': time.Hour, 'D': 24 * time.Hour, 'W': 7 * 24 * time.Hour,
	}
)

func parseAge(words string, now time.Time) (time.Time, bool) {
	var age time.Duration
	for rest := strings.TrimSpace(strings.TrimSuffix(words, "AGO")); ; {
		term := ageTerm.FindStringSubmatch(rest)
		if term == nil {
			return now, words == "NOW"
		}
		unit := units[term[2][0]]
		if term[2] == "MS" {
			unit = time.Millisecond
		}
		amount, _ := strconv.ParseFloat(term[1], 64)
		amount *= float64(unit)
		if amount+float64(age) >= math.MaxInt64 {
			return now, false
		}
		age, rest = age+time.Duration(amount), strings.TrimSpace(term[3])
		if rest == "" {
			return now.Add(-age), true
		}
	}
}

const clockPattern = `\d+:[\d:.,]+(?: ?[AP]M)?|\d+ ?[AP]M`

var (
	isoSeparator = regexp.MustCompile(`(-\d\d)T`)
	dayClockZone = regexp.MustCompile(`^(?:(.+?)(?: |$))??(` + clockPattern + `)? ?(Z|[+-]\d\d:?\d\d)?$`)
)

// parseTime reads a day, a time of day and an offset, each by itself. No layout of a day has the month and the day as
// numbers before the year, since their order differs by country.
func parseTime(words string, now time.Time) (time.Time, bool) {
	today, yesterday := now.Format(time.DateOnly), now.AddDate(0, 0, -1).Format(time.DateOnly)
	words = strings.NewReplacer("TODAY", today, "YESTERDAY", yesterday, "UTC", "Z").Replace(words)
	parts := dayClockZone.FindStringSubmatch(isoSeparator.ReplaceAllString(words, "$1 "))
	if parts == nil || parts[1]+parts[2] == "" {
		return now, false
	}
	day, dayOK := parseAny(parts[1], time.DateOnly, "2006/01/02", "Jan 2 2006", "2 Jan 2006")
	dayOfYear, yearless := parseAny(parts[1], "Jan 2", "2 Jan")
	clock, clockOK := parseAny(strings.ReplaceAll(parts[2], " ", ""), "15:04:05", "15:04", "3:04:05PM", "3:04PM", "3PM")
	zone, zoneOK := parseAny(parts[3], "Z07:00", "Z0700")
	if _, offset := zone.Zone(); parts[3] != "" {
		now = now.In(time.FixedZone("", offset))
	}
	on := func(year int, month time.Month, date int) time.Time {
		hour, minute, second := clock.Clock()
		return time.Date(year, month, date, hour, minute, second, clock.Nanosecond(), now.Location())
	}
	at := on(day.Date())
	if parts[1] == "" {
		at = on(now.Date())
		if at.After(now) {
			at = on(now.Year(), now.Month(), now.Day()-1)
		}
	} else if yearless {
		_, month, date := dayOfYear.Date()
		year := now.Year()
		for on(year, month, date).After(now) || date > daysIn(year, month) {
			year--
		}
		at = on(year, month, date)
	}
	return at, (dayOK || yearless) && clockOK && zoneOK
}

func daysIn(year int, month time.Month) int {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// parseAny tries each layout. Text that is left out is midnight of the zero day.
func parseAny(text string, layouts ...string) (time.Time, bool) {
	for _, layout := range layouts {
		at, err := time.Parse(layout, text)
		if err == nil {
			return at, true
		}
	}
	return time.Time{}, text == ""
}

// Follows says whether the moment comes after an event.
func (w When) Follows(event events.Event) bool {
	return event.Seq < w.Seq || event.When().Before(w.Time)
}

// Excludes says whether an event lies behind the moment. For a time, only Seek can tell if all later ones do.
func (w When) Excludes(event events.Event) bool {
	return w.Seq != 0 && event.Seq > w.Seq || !w.Time.IsZero() && event.When().After(w.Time)
}

// Before says whether a moment is known to be earlier than another: both have a sequence, or both a time.
func (w When) Before(other When) bool {
	return w.Excludes(events.Event{Seq: other.Seq, Header: events.Header{Time: other.Time}})
}

// NoLaterThan returns the moment that excludes all that either does.
func (w When) NoLaterThan(other When) When {
	if w.Seq == 0 || other.Seq != 0 && other.Seq < w.Seq {
		w.Seq = other.Seq
	}
	if w.Time.IsZero() || !other.Time.IsZero() && other.Time.Before(w.Time) {
		w.Time = other.Time
	}
	return w
}

// Within returns an error if the moment is a sequence that a log ending at last has not reached.
func (w When) Within(last events.Seq) error {
	if w.Seq > last {
		return fmt.Errorf("the log ends at %d, before %d", last, w.Seq)
	}
	return nil
}
