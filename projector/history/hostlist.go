package history

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const (
	mostHosts   = 1 << 18
	longestHost = 255
)

var (
	listItem  = regexp.MustCompile(`(?:[^,\[\]\r\n]|\[[^\[\]]*\])+`)
	firstSet  = regexp.MustCompile(`^([^\[]*)\[([^\]]*)\](.*)$`)
	numberRun = regexp.MustCompile(`^(\d{1,9})(?:-(\d{1,9}))?$`)
)

// ExpandHosts returns the names in a Slurm host list, such as gpu[001-064,070],rack[1-2]-io[1-4].
// Lines part names as commas do, so the output of `scontrol show hostnames` will do too.
func ExpandHosts(list string) (names []string, err error) {
	if strings.ContainsAny(listItem.ReplaceAllString(list, ""), "[]") {
		return nil, fmt.Errorf("the brackets in the host list %q do not match", list)
	}
	for _, item := range listItem.FindAllString(list, -1) {
		item = strings.TrimSpace(item)
		if item == "" {
			continue
		}
		if strings.Count(item, "[") > longestHost {
			return nil, fmt.Errorf("a name in the host list is longer than %d bytes", longestHost)
		}
		names, err = expand(names, item)
		if err != nil {
			return nil, fmt.Errorf("host list %q: %w", list, err)
		}
	}
	return names, nil
}

func expand(names []string, pattern string) (_ []string, err error) {
	parts := firstSet.FindStringSubmatch(pattern)
	if parts == nil {
		if len(names) == mostHosts {
			return nil, fmt.Errorf("it has more than %d names", mostHosts)
		}
		if len(pattern) > longestHost {
			return nil, fmt.Errorf("a name is longer than %d bytes", longestHost)
		}
		return append(names, pattern), nil
	}
	for run := range strings.SplitSeq(parts[2], ",") {
		bounds := numberRun.FindStringSubmatch(strings.TrimSpace(run))
		if bounds == nil {
			return nil, fmt.Errorf("%q is no number or range, such as 7 or 001-064", run)
		}
		low, _ := strconv.Atoi(bounds[1])
		high, single := strconv.Atoi(bounds[2])
		if single != nil {
			high = low
		}
		if high < low {
			return nil, fmt.Errorf("the range %s runs backwards", run)
		}
		for n := low; n <= high; n++ {
			names, err = expand(names, fmt.Sprintf("%s%0*d%s", parts[1], len(bounds[1]), n, parts[3]))
			if err != nil {
				return nil, err
			}
		}
	}
	return names, nil
}
