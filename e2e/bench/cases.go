package main

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

const leafUplink = "leaf5-5:19"

var benchmarks = []benchmark{
	{"updn", func(folder string) []row {
		return newTrial(folder, shapes.Tree3(12, 18), events.UpDown, leafUplink).live()
	}},
	{"ftree", func(folder string) []row {
		t := newTrial(folder, shapes.Tree3(12, 18), events.FatTree, leafUplink)
		return append(t.engines(), t.live()...)
	}},
	{"lash-15x15", func(folder string) []row {
		return newTrial(folder, shapes.Torus([]int{15, 15}, 1), events.LASH, "").engines()
	}},
	{"lash-6x6x6", func(folder string) []row {
		return newTrial(folder, shapes.Torus([]int{6, 6, 6}, 1), events.LASH, "").engines()
	}},
	{"changes", changes},
	{"scale", scale},
}
