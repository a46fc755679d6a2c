package main

import "fmt"

// A target judges an outcome. Its verdict has no text if what it compares with did not run.
type target func(outcome) verdict

type verdict struct {
	text string
	met  bool
}

func (v verdict) String() string {
	if v.met {
		return v.text + " met"
	}
	return v.text + " **missed**"
}

// ratioTo limits a figure of Ladle's to a multiple of another entrant's.
func ratioTo(wanted func(result) bool, what string, figure func(result) int64, limit float64) target {
	return func(o outcome) verdict {
		other, found := o.fastest(wanted)
		if !found {
			return verdict{}
		}
		ratio, bound := float64(figure(o.results[0]))/float64(figure(other)), ""
		if other.cutOff {
			bound = "under "
		}
		return verdict{fmt.Sprintf("%s %s%.2f× %s (≤ %.3g)", what, bound, ratio, other.name, limit), ratio <= limit}
	}
}

func wallOf(r result) int64 { return int64(r.wall) }

func wallTo(name string, limit float64) target { return ratioTo(called(name), "wall", wallOf, limit) }
func wallToPeer(limit float64) target          { return ratioTo(inRole(peerRole), "wall", wallOf, limit) }

func cpuTo(name string, limit float64) target {
	return ratioTo(called(name), "CPU", func(r result) int64 { return int64(r.cpu) }, limit)
}

func sizeTo(name string, limit float64) target {
	return ratioTo(called(name), "size", func(r result) int64 { return r.size }, limit)
}

func memoryTo(name string, limit float64) target {
	return ratioTo(called(name), "memory", func(r result) int64 { return r.rss }, limit)
}

// peerOrFloor asks for half the fastest peer's time, or little more than the floor's.
func peerOrFloor(o outcome) verdict {
	peer, floor := wallToPeer(0.5)(o), ratioTo(inRole(floorRole), "wall", wallOf, 1.2)(o)
	if peer.text == "" {
		return floor
	}
	if floor.text == "" {
		return peer
	}
	return verdict{peer.text + " or " + floor.text, peer.met || floor.met}
}

func wallUnder(seconds float64) target {
	return func(o outcome) verdict {
		return verdict{fmt.Sprintf("wall ≤ %g s", seconds), o.results[0].wall.Seconds() <= seconds}
	}
}

func memoryUnder(mebibytes int64) target {
	return func(o outcome) verdict {
		return verdict{fmt.Sprintf("memory ≤ %d MiB", mebibytes), o.results[0].rss <= mebibytes*mebibyte}
	}
}

func rowsPerCPUSecond(least float64) target {
	return func(o outcome) verdict {
		rate := float64(o.rows) / o.results[0].cpu.Seconds()
		return verdict{fmt.Sprintf("%.2fM rows per CPU-second (≥ %gM)", rate/1e6, least/1e6), rate >= least}
	}
}
