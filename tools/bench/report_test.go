package main

import (
	"encoding/xml"
	"slices"
	"testing"
	"time"
)

func TestMedianTakesEachFigureAlone(t *testing.T) {
	got := median([]result{{wall: 3, cpu: 10, rss: 200}, {wall: 1, cpu: 30, rss: 100}, {wall: 2, cpu: 20, rss: 900}})
	if want := (result{wall: 2, cpu: 20, rss: 200}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

var sample = outcome{
	benchCase: benchCase{name: "a<b", headline: true, targets: []target{peerOrFloor, cpuTo("slow", 0.25), sizeTo("absent", 1)}},
	rows:      10, failed: []string{"broken"},
	results: []result{
		{name: ladleName, wall: 2 * time.Second, cpu: time.Second, rss: 5 * mebibyte},
		{name: "floor", role: floorRole, wall: time.Second},
		{name: "slow", role: peerRole, wall: 8 * time.Second, cpu: 2 * time.Second},
		{name: "cut", role: peerRole, wall: 5 * time.Second, cutOff: true},
	},
}

func TestRowJudgesByTheFastestPeer(t *testing.T) {
	want := "| a<b | 10 | 2.00 | 1.00 | 5 | 1.00 | cut more than 5.0 | wall under 0.40× cut (≤ 0.5) or wall 2.00× floor (≤ 1.2) met; " +
		"CPU 0.50× slow (≤ 0.25) **missed**; **broken failed** |"
	if got := sample.row(); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestChartHasABarForEachEntrant(t *testing.T) {
	var svg struct {
		Rects []struct {
			Width string `xml:"width,attr"`
		} `xml:"rect"`
	}
	if err := xml.Unmarshal([]byte(chart([]outcome{sample, {benchCase: sample.benchCase}})), &svg); err != nil {
		t.Fatal(err)
	}
	var widths []string
	for _, r := range svg.Rects {
		widths = append(widths, r.Width)
	}
	if want := []string{"100%", "85", "42", "340", "212"}; !slices.Equal(widths, want) {
		t.Errorf("got %v, want %v", widths, want)
	}
}
