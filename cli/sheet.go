package cli

import (
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"golang.org/x/term"

	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A sheet aligns the cells of consecutive lines. A line of one cell, or none, parts two tables.
type sheet struct {
	width  int // of the terminal, or 0 for a file or a pipe
	tables []textTable
	spares []string
	empty  string
}

func (s *sheet) line(cells ...string) {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	last := len(s.tables) - 1
	if last < 0 || len(cells) < 2 || len(s.tables[last][0]) < 2 {
		s.tables = append(s.tables, textTable{cells})
		return
	}
	s.tables[last] = append(s.tables[last], cells)
}

func (s *sheet) rows(rows ...row) {
	for _, row := range rows {
		if row.value != "" {
			s.line(row.label, row.value)
		}
	}
}

// spare names the columns that a narrow terminal goes without, the least needed first.
func (s *sheet) spare(headings ...string) { s.spares = headings }

// drop takes columns out of the first table.
func (s *sheet) drop(headings ...string) {
	for _, heading := range headings {
		if column := slices.Index(s.tables[0][0], heading); column >= 0 {
			s.tables[0] = s.tables[0].without(column)
		}
	}
}

// ifEmpty gives the sentence that people get in place of a heading with no rows.
func (s *sheet) ifEmpty(sentence string) { s.empty = sentence }

// print fits each table into a terminal.
func (s *sheet) print(w io.Writer) error {
	if s.empty != "" && len(s.tables[0]) == 1 {
		s.tables = []textTable{{{s.empty}}}
	}
	aligned := tabwriter.NewWriter(w, 0, 0, gap, ' ', 0)
	for _, t := range s.tables {
		if s.width > 0 {
			t = t.fit(s.width, s.spares)
		}
		for _, cells := range t {
			fmt.Fprintln(escaper{aligned}, strings.Join(cells, "\t"))
		}
	}
	return aligned.Flush()
}

var groupedNumber = regexp.MustCompile(`^\d{1,3}(,\d{3})+$`)

// printCSV prints the first table, without the marks that are only for the eye.
func (s *sheet) printCSV(w io.Writer) error {
	var records [][]string
	for _, cells := range s.tables[0] {
		record := slices.Repeat([]string{""}, len(s.tables[0][0]))
		for i, cell := range cells {
			switch {
			case groupedNumber.MatchString(cell):
				record[i] = strings.ReplaceAll(cell, ",", "")
			case cell != dash(""):
				record[i] = fabric.SpreadsheetText(cell)
			}
		}
		records = append(records, record)
	}
	return csv.NewWriter(w).WriteAll(records)
}

// terminalWidth returns 0 for a file or a pipe, where a row stays whole on one line.
func terminalWidth(w io.Writer) (width int) {
	if file, ok := w.(*os.File); ok {
		width, _, _ = term.GetSize(int(file.Fd()))
	}
	return max(width, 0)
}
