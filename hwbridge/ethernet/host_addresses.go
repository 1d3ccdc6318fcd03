package ethernet

import (
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// roceAddresses returns the routable addresses in the RoCEv2 GIDs under /sys/class/infiniband, with IPv4 first.
func roceAddresses(sysfs string) (found []netip.Addr) {
	read := func(path ...string) string {
		text, _ := os.ReadFile(filepath.Join(path...)) // Linux refuses to read the type of an empty entry
		return strings.TrimSpace(string(text))
	}
	ports, _ := filepath.Glob(filepath.Join(sysfs, "*", "ports", "*"))
	for _, port := range ports {
		if read(port, "link_layer") != "Ethernet" {
			continue
		}
		entries, _ := os.ReadDir(filepath.Join(port, "gids"))
		for _, entry := range entries {
			if read(port, "gid_attrs", "types", entry.Name()) != "RoCE v2" {
				continue
			}
			gid, err := netip.ParseAddr(read(port, "gids", entry.Name()))
			if err == nil && gid.IsGlobalUnicast() {
				found = append(found, gid.Unmap())
			}
		}
	}
	slices.SortFunc(found, netip.Addr.Compare)
	found = slices.Compact(found)
	return found[:min(len(found), MostAddresses)]
}
