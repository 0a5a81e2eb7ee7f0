// A filter as people write them: it sorts CSV rows by the length of a column, less the words in a file.
package main

import (
	"encoding/csv"
	"log"
	"os"
	"slices"
	"strings"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	time.Sleep(time.Millisecond)
	unwanted := strings.Fields(string(must(os.ReadFile("unwanted.txt"))))
	records := must(csv.NewReader(os.Stdin).ReadAll())
	column := slices.Index(records[0], os.Args[1])
	rows := slices.DeleteFunc(records[1:], func(row []string) bool { return slices.Contains(unwanted, row[column]) })
	slices.SortStableFunc(rows, func(a, b []string) int { return len(b[column]) - len(a[column]) })
	must(0, csv.NewWriter(os.Stdout).WriteAll(records[:1+len(rows)]))
}
