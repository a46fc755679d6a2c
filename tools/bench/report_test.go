package main

import (
	"slices"
	"testing"
)

func TestMedianTakesEachFigureAlone(t *testing.T) {
	got := median([]result{{"a", 3, 10, 200, 7}, {"a", 1, 30, 100, 7}, {"a", 2, 20, 900, 7}})
	if want := (result{"a", 2, 20, 200, 7}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRatiosLeaveOutTheFloor(t *testing.T) {
	got := ratios([]result{
		{tool: floorTool, wall: 1},
		{tool: ladleTool, wall: 2, cpu: 3, size: 90},
		{tool: clickHouseTool, wall: 8, cpu: 6, size: 10},
		{tool: sparkTool, wall: 5, cpu: 60, size: 120},
	})
	want := []ratio{
		{"Wall time to the fastest peer's (spark)", 0.4, wallTarget},
		{"CPU time to ClickHouse's", 0.5, cpuTarget},
		{"File size to Spark's", 0.75, sizeTarget},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
