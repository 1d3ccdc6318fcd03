package engine

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// ListsDigest stands for the root, compute and I/O lists of a configuration, in whatever order they are given.
func ListsDigest(config events.Config) string {
	if len(config.Roots)+len(config.Compute)+len(config.IO) == 0 {
		return ""
	}
	hash := sha256.New()
	for _, list := range [][]events.GUID{config.Roots, config.Compute, config.IO} {
		fmt.Fprintln(hash, slices.Compact(slices.Sorted(slices.Values(list))))
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
}
